/* The walker's side of a module: which source's rule holds at an address. */
#pragma once

#include "vp-machine.h"
#include "vp-rule-cache.h"
#include "vp-walk.h"

struct vp_module {
    const struct vp_machine *machine; /* NULL if the architecture cannot be walked */
    struct vp_rule_cache cache;
    struct vp_rule_cache analysed; /* from x86-64 or AArch64 code alone; tables come before it */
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

/* Whether an address that follows no call is what makecontext() gives a function to return to. */
bool vp_module_starts_context(const struct vp_module *module, size_t file_offset, unsigned flags);
/* Whether it starts a function that has a table, or a stub that cannot return. Other makers of
 * stacks give those. */
bool vp_module_is_entry(struct vp_module *module, size_t file_offset, unsigned flags);
bool vp_module_has_table(struct vp_module *module, size_t file_offset);

/* After a table's rule led nowhere: replaces it and returns true if the code proves one. */
bool vp_module_reconsider(struct vp_module *module, size_t file_offset, unsigned flags,
                          struct vp_rule *rule);

/* Turns a conditional rule into that for a condition that holds. */
void vp_module_meet_condition(const struct vp_module *module, size_t file_offset,
                              struct vp_rule *rule);

enum vp_call {
    VP_CALL_NONE,
    VP_CALL_INDIRECT, /* or of a stub, so that it may lead anywhere */
    VP_CALL_DIRECT,
};

/* The call before a return address. `target` gets a direct one's elf_vaddr, with the Thumb bit. */
enum vp_call vp_module_call_before(const struct vp_module *module, size_t file_offset,
                                   unsigned flags, uint64_t *target);
/* Whether an offset lies less than `distance` after such a target. */
bool vp_module_lies_after(const struct vp_module *module, uint64_t entry, size_t file_offset,
                          size_t distance);
/* Whether the ARM function there runs the instruction at an offset. Slow. */
bool vp_module_function_reaches(const struct vp_module *module, uint64_t entry, size_t file_offset);
