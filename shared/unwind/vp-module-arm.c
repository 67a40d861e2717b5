/* Which source's rule holds at an address of ARM code. */
#include "vp-arm-condition.h"
#include "vp-arm-contexts.h"
#include "vp-arm-rules.h"
#include "vp-arm-stubs.h"
#include "vp-arm-switch.h"
#include "vp-exidx-owner.h"
#include "vp-module-private.h"

static bool in_entry(const struct vp_module *module, uint32_t elf_vaddr)
{
    return elf_vaddr - (module->elf.entry & ~1U) < module->entry_size;
}

static void mark_proven(struct vp_rule *rule)
{
    if (rule->kind == VP_RULE_FRAME && !(rule->flags & VP_RULE_GUESS))
        rule->flags |= VP_RULE_PROVEN;
}

static size_t offset_of(const struct vp_query *query, uint32_t elf_vaddr)
{
    return query->file_offset + (size_t)(elf_vaddr - query->site.elf_vaddr);
}

/* A guess, or a table's rule, may yet yield to a better one. */
static void keep(void *data, uint32_t elf_vaddr, uint32_t size, const struct vp_rule *rule)
{
    const struct vp_query *query = data;
    if (rule->kind == VP_RULE_FRAME && !in_entry(query->module, elf_vaddr))
        vp_rule_cache_put(&query->module->cache, offset_of(query, elf_vaddr), size, rule,
                          rule->flags & VP_RULE_PROVEN ? VP_RULE_MARK_FINAL : 0);
}

/* Analysis yields the rules of a whole function at once. */
static void keep_rule(void *data, uint32_t elf_vaddr, uint32_t size, const struct vp_rule *found)
{
    struct vp_rule rule = *found;
    mark_proven(&rule);
    keep(data, elf_vaddr, size, &rule);
}

static void keep_call(void *data, uint32_t elf_vaddr, uint32_t size, const struct vp_rule *rule)
{
    const struct vp_query *query = data;
    keep(data, elf_vaddr, size, rule);
    vp_rule_cache_mark_return(&query->module->cache, offset_of(query, elf_vaddr) + size);
}

static void forget_rule(void *data, uint32_t addr, uint32_t size, const struct vp_rule *rule)
{
}

static struct vp_arm_query arm_query(const struct vp_query *query, struct vp_arm_sink sink)
{
    return (struct vp_arm_query){
        .elf = query->site.elf,
        .addr = query->site.elf_vaddr & ~1U,
        .after_call = query->after_call,
        .thumb = query->site.thumb,
        .sink = sink,
    };
}

static bool analyse_into(struct vp_arm_sink sink, const struct vp_query *query,
                         struct vp_rule *rule)
{
    struct vp_arm_query arm = arm_query(query, sink);
    bool found = vp_arm_find_rule(&arm, rule);
    mark_proven(rule);
    return found;
}

bool vp_module_analyse_arm(struct vp_query *query, struct vp_rule *rule)
{
    return analyse_into((struct vp_arm_sink){keep_rule, query}, query, rule);
}

/* For rules that get a flag, which those kept on the way would lack. */
static bool analyse_alone(const struct vp_query *query, struct vp_rule *rule)
{
    return analyse_into((struct vp_arm_sink){forget_rule}, query, rule);
}

static bool stub_rule(const struct vp_query *query, const struct vp_arm_code *code,
                      struct vp_rule *rule)
{
    const struct vp_module *module = query->module;
    uint32_t addr = query->site.elf_vaddr;
    if (in_entry(module, addr)) {
        *rule = (struct vp_rule){VP_RULE_ROOT, module->elf.entry & 1 ? VP_RULE_THUMB : 0};
        return true;
    }
    bool thumb;
    enum vp_arm_clone_part part = vp_arm_clone_part(code, addr, &thumb);
    if (part == VP_ARM_CLONE_CHILD) {
        *rule = (struct vp_rule){VP_RULE_ROOT, thumb ? VP_RULE_THUMB : 0};
    } else if (part == VP_ARM_CLONE_BOTH) {
        analyse_alone(query, rule);
        rule->flags |= VP_RULE_AFTER_CLONE;
    }
    return part != VP_ARM_NOT_CLONE || vp_arm_switch_helper_rule(code, addr & ~1U, rule) ||
           vp_arm_context_rule(code, (addr + query->after_call) & ~1U, rule);
}

static bool conditional_rule(const struct vp_query *query, const struct vp_arm_code *code,
                             struct vp_rule *rule)
{
    for (int thumb = query->site.thumb; thumb <= 1; thumb++) {
        struct vp_arm_condition condition;
        if (!vp_arm_find_condition(code, query->site.elf_vaddr, thumb, &condition))
            continue;
        struct vp_query start = *query;
        start.site.elf_vaddr = condition.start;
        if (analyse_alone(&start, rule) && !(rule->flags & VP_RULE_THUMB) == !thumb) {
            rule->flags |= VP_RULE_CONDITIONAL;
            return true;
        }
    }
    return false;
}

static bool have_same_frame(const struct vp_rule *a, const struct vp_rule *b)
{
    return a->kind == b->kind && a->cfa_reg == b->cfa_reg && a->cfa_offset == b->cfa_offset &&
           a->return_address.kind == b->return_address.kind &&
           a->return_address.offset == b->return_address.offset;
}

/* Without unwind tables, clang saves nothing in a function that cannot return. */
static bool saves_no_return(const struct vp_query *query)
{
    struct vp_arm_span span;
    struct vp_arm_code code = vp_arm_code_around(query->site.elf, query->site.elf_vaddr);
    return vp_arm_find_span(query->site.elf, query->site.elf_vaddr, &span) &&
           vp_arm_entry_size(&code, span.start | query->site.thumb);
}

/* The cheapest way, which serves most calls, and their functions with them. */
static bool fitting_table_rule(struct vp_query *query, struct vp_rule *rule)
{
    struct vp_exidx_entry entry = vp_exidx_find(query->site.elf, query->site.elf_vaddr);
    if (in_entry(query->module, query->site.elf_vaddr) ||
        !vp_exidx_rule(query->site.elf, &entry, rule))
        return false;
    rule->flags |= query->site.thumb ? VP_RULE_THUMB : 0;
    struct vp_arm_query call = arm_query(query, (struct vp_arm_sink){keep, query});
    return vp_exidx_fits_function(rule, &call, &(struct vp_arm_sink){keep_call, query});
}

/* A table that is known to be the function's is right at calls, and cheaper than analysis.
 * Elsewhere exidx knows nothing of prologues and epilogues, nor clang's CFI of epilogues, so there
 * the code comes first. */
static unsigned choose(struct vp_query *query, struct vp_rule *table, bool has_cfi,
                       struct vp_rule *rule)
{
    const struct vp_elf *elf = query->site.elf;
    struct vp_exidx_entry entry = vp_exidx_find(elf, query->site.elf_vaddr);
    bool has_table = has_cfi || ((query->after_call || vp_exidx_has_handlers(elf, &entry)) &&
                                 vp_exidx_rule(elf, &entry, table));
    table->flags |= query->site.thumb ? VP_RULE_THUMB : 0;
    bool own = has_cfi;
    if (has_table && !has_cfi && query->after_call)
        own = vp_exidx_is_own(elf, &entry, query->site.elf_vaddr, query->site.thumb);
    if (own && query->after_call) {
        *rule = *table;
        return 0;
    }

    vp_module_analyse_arm(query, rule);
    if (!has_table && query->after_call && rule->kind == VP_RULE_NONE && saves_no_return(query))
        rule->kind = VP_RULE_DROPPED;
    if (!has_table || (rule->flags & VP_RULE_PROVEN))
        return VP_RULE_MARK_FINAL;
    /* No path of the code leads to a landing pad. */
    if (!has_cfi && !query->after_call)
        own = vp_exidx_is_own(elf, &entry, query->site.elf_vaddr, rule->flags & VP_RULE_THUMB);
    if (has_cfi || have_same_frame(rule, table) || (own && rule->kind == VP_RULE_NONE)) {
        table->flags |= rule->flags & VP_RULE_THUMB;
        *rule = *table;
    }
    return VP_RULE_MARK_FINAL;
}

unsigned vp_module_resolve_arm(struct vp_query *query, struct vp_rule *rule)
{
    struct vp_rule table;
    bool has_cfi = vp_query_source(query, &table);
    if (has_cfi && (table.kind != VP_RULE_FRAME || (table.flags & VP_RULE_EXACT))) {
        *rule = table;
        rule->flags |= query->site.thumb ? VP_RULE_THUMB : 0;
        return VP_RULE_MARK_FINAL;
    }
    if (!has_cfi && query->after_call && fitting_table_rule(query, rule))
        return 0;
    struct vp_arm_code code = vp_arm_code_around(query->site.elf, query->site.elf_vaddr);
    if (stub_rule(query, &code, rule) ||
        (!query->after_call && conditional_rule(query, &code, rule)))
        return VP_RULE_MARK_FINAL;
    return choose(query, &table, has_cfi, rule);
}
