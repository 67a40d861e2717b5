/* The verdicts of `check`, as text and as JSON. */
#pragma once

#include "vp-limit.h"

/* A table for each kind of limit. */
void vp_check_append_text(GString *out, const VpVerdicts *verdicts);
void vp_check_append_json(GString *out, const VpVerdicts *verdicts);
/* Sums up those that are not ok, in a sentence without its full stop. NULL if all are. */
char *vp_check_word_failure(const VpVerdicts *verdicts);
