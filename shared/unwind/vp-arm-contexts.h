/* glibc's longjmp, getcontext, setcontext and the stub under makecontext's function, known by their
 * looks. They exchange one stack for another, so their returns say nothing of their callers. */
#pragma once

#include "vp-arm-insn.h"
#include "vp-rule.h"

/* Gives a rule if `addr` lies in one of them. */
bool vp_arm_context_rule(const struct vp_arm_code *code, uint32_t addr, struct vp_rule *rule);

/* Whether that stub starts at `addr`. It is always ARM code. */
bool vp_arm_starts_context(const struct vp_arm_code *code, uint32_t addr);
