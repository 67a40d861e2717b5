/* Quick judgements of bytes that may be ARM code, Thumb code or neither. */
#pragma once

#include "vp-arm-insn.h"

/* Whether the words around `addr` look like ARM instructions, most of which have the condition
 * "always". Thumb's short branches and some wide instructions start with the same four bits, so
 * `strictly` counts only plain data processing, loads and stores. */
bool vp_arm_looks_like_arm(const struct vp_arm_code *code, uint32_t addr, bool strictly);

/* Strictly so both before and after `addr`, which rules out a border between the modes. */
bool vp_arm_amid_arm(const struct vp_arm_code *code, uint32_t addr);

/* Moves `addr` down to the nearest instruction, no lower than `floor`, that may be the first to
 * build a frame. False if there is none. */
bool vp_arm_find_prologue(const struct vp_arm_code *code, uint32_t floor, uint32_t *addr,
                          bool *thumb);
