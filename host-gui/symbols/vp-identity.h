/* Whether a file is the binary that a recording means. */
#pragma once

#include "vp-elf-file.h"
#include "vp-finder.h"

/* False also for an id that is not hex, or all zeros. */
gboolean vp_identity_has_build_id(const VpIdentity *identity);

/* An id padded or cut to perf's 20 bytes, under which all its spellings meet. */
char *vp_build_id_key(const char *build_id);
/* An id without the padding that perf gives the 8 and 16 bytes of lld's and MD5 ids. */
char *vp_build_id_unpad(const char *build_id);

/* Why the file is another one, or NULL. With no identity, only the architecture can differ. */
char *vp_identity_mismatch(const VpIdentity *identity, const VpElfFile *file);
