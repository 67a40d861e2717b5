/* Debian's C library for the two ARM ports: "armhf" is Thumb code, "armel" ARM code. */
#pragma once

#include <glib.h>

/* The folder of the unpacked libc6 and libc6-dbg. */
char *vp_debian_root(const char *port);
/* The libraries' folder within it. */
const char *vp_debian_library_folder(const char *port);
/* The debug file of one of its libraries. */
char *vp_debian_debug_file(const char *root, const char *library);
