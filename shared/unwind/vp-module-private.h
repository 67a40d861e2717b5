/* Within a module: the choice among the sources of rules, for ARM and for the other machines. */
#pragma once

#include "vp-module.h"

/* A request for the rule at one address. For a caller's frame that lies inside its call. */
struct vp_query {
    struct vp_module *module;
    struct vp_site site;
    size_t file_offset;
    bool after_call;
};

static inline bool vp_query_source(const struct vp_query *query, struct vp_rule *rule)
{
    const struct vp_rule_source *source = &query->module->source;
    *rule = (struct vp_rule){0};
    return source->find && source->find(source->data, query->site.elf_vaddr, rule);
}

/* These return the marks that the rule deserves. */
unsigned vp_module_resolve_arm(struct vp_query *query, struct vp_rule *rule);
unsigned vp_module_resolve_flat(struct vp_query *query, struct vp_rule *rule);

/* These read the machine code alone. */
bool vp_module_analyse_arm(struct vp_query *query, struct vp_rule *rule);
bool vp_module_analyse_flat(struct vp_query *query, struct vp_rule *rule);
