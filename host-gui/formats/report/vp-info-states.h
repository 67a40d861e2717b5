/* The part of `vicprof info` on thread states. For vp-info-report.c. */
#pragma once

#include "vp-trust.h"

#include <json-glib/json-glib.h>

void vp_info_append_states(GString *out, const VpTrust *trust);
void vp_info_add_states(JsonObject *root, const VpTrust *trust);
