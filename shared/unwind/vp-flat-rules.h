/* Rules from x86-64 and AArch64 machine code alone. */
#pragma once

#include "vp-machine.h"

struct vp_flat_sink {
    void (*put)(void *data, uint64_t elf_vaddr, const struct vp_rule *rule);
    void *data;
};

struct vp_flat_query {
    const struct vp_machine *machine;
    const struct vp_elf *elf;
    uint64_t addr;   /* of an instruction, or of a call's last byte */
    bool after_call; /* the latter */
    /* Gets the rules of other such addresses that were found on the way. */
    struct vp_flat_sink sink;
};

/* It guesses nothing: on failure the rule is of kind NONE. */
bool vp_flat_find_rule(const struct vp_flat_query *query, struct vp_rule *rule);
