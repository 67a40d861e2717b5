/* What a profile holds, and the trust report. `all` selects every event that is to be counted;
 * `trust` is of the one event whose shares are shown. */
#pragma once

#include "vp-trust.h"

void vp_info_append_text(GString *out, const VpSelection *all, const VpTrust *trust);
/* docs/commands.md lists the keys. */
void vp_info_append_json(GString *out, const VpSelection *all, const VpTrust *trust);

/* The file on this computer that gave it its names; may be empty. */
const char *vp_info_binary_file(const VpBinary *binary);
