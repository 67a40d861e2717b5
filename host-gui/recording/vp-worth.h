/* What a saved recording is worth, so that a poor one never takes the place of a good one. */
#pragma once

#include "vp-profile.h"

typedef enum {
    VP_WORTH_EMPTY,  /* it has neither samples nor zones */
    VP_WORTH_FAILED, /* it was cut short, or its command failed */
    VP_WORTH_GOOD,
} VpWorth;

/* Whether a notice means that the recording is not what was asked for. */
gboolean vp_notice_is_failure(const VpNotice *notice);

VpWorth vp_worth_of_profile(const VpProfile *profile);
/* Without decoding its samples. A file that is no .vprof, or cannot be read, counts as good. */
VpWorth vp_worth_of_file(const char *path);
