/* The walker's side of a module: which source's rule holds at an address. */
#pragma once

#include "vp-machine.h"
#include "vp-rule-cache.h"
#include "vp-walk.h"

struct vp_module {
    const struct vp_machine *machine; /* NULL if the architecture cannot be walked */
    struct vp_rule_cache cache;
    struct vp_rule_source source;
    struct vp_elf elf;
    uint32_t entry_size; /* of ARM code that starts a program */
};

/* The rule of a frame at `file_offset`, whose `flags` are enum vp_walk_flag. */
void vp_module_rule(struct vp_module *module, size_t file_offset, unsigned flags,
                    struct vp_rule *rule);

/* Likewise for an address that is said to be returned to; false if nothing returns there. */
bool vp_module_return_rule(struct vp_module *module, size_t file_offset, unsigned flags,
                           struct vp_rule *rule);

/* After a rule led nowhere: replaces it and returns true if another source knows better. */
bool vp_module_reconsider(struct vp_module *module, size_t file_offset, unsigned flags,
                          struct vp_rule *rule);

/* Whether the call before a return address can have led to `callee_offset` of `callee` without a
 * tail call. */
bool vp_module_call_reaches(const struct vp_module *module, size_t file_offset, unsigned flags,
                            const struct vp_module *callee, size_t callee_offset);
