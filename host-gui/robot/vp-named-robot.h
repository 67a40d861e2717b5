/* The robot that the owner's set-up names for Anki's scripts. Each call gives a valid address, or
 * NULL with an error, or NULL without one if that place names none. */
#pragma once

#include <glib.h>

#define VP_ADDRESS_VARIABLE "ANKI_ROBOT_HOST"
#define VP_ADDRESS_FILE "robot_ip.txt"

char *vp_named_robot_in_environment(GError **error);

/* Its first line that is neither blank nor a comment. A file without one gives
 * G_IO_ERROR_NOT_FOUND. */
char *vp_named_robot_in_file(GError **error);
