#include "vp-rule.h"

enum {
    OFFSET_LIMIT = 1 << 18
};

void vp_rule_place(struct vp_rule *rule, unsigned reg, enum vp_place_kind kind, unsigned base,
                   int64_t offset)
{
    struct vp_place place = {.reg = reg};
    if (base < VP_RULE_RETURN && offset >= -OFFSET_LIMIT && offset < OFFSET_LIMIT)
        place = (struct vp_place){reg, kind, base, (int)offset};

    if (reg == VP_RULE_RETURN)
        rule->return_address = place;
    else if (reg < VP_RULE_RETURN && rule->place_count < VP_RULE_MAX_PLACES)
        rule->places[rule->place_count++] = place;
}

struct vp_rule vp_rule_leaf(unsigned sp, int32_t size, unsigned link_reg)
{
    struct vp_rule rule = vp_rule_frame(sp, size);
    vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, link_reg, 0);
    return rule;
}

bool vp_rule_equal(const struct vp_rule *a, const struct vp_rule *b)
{
    bool equal = a->kind == b->kind && a->flags == b->flags && a->cfa_reg == b->cfa_reg &&
                 a->place_count == b->place_count && a->cfa_offset == b->cfa_offset &&
                 vp_place_equal(a->return_address, b->return_address);
    for (unsigned i = 0; equal && i < a->place_count; i++)
        equal = vp_place_equal(a->places[i], b->places[i]);
    return equal;
}
