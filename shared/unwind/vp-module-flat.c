/* Which source's rule holds at an address of x86-64 or AArch64 code. */
#include "vp-flat-rules.h"
#include "vp-module-private.h"

static void keep_rule(void *data, uint64_t elf_vaddr, const struct vp_rule *rule)
{
    const struct vp_query *query = data;
    vp_rule_cache_put(&query->module->analysed,
                      query->file_offset + (size_t)(elf_vaddr - query->site.elf_vaddr), 1, rule,
                      VP_RULE_MARK_FINAL);
}

bool vp_module_analyse_flat(struct vp_query *query, struct vp_rule *rule)
{
    const struct vp_rule_cache *analysed = &query->module->analysed;
    const uint16_t *entry = vp_rule_cache_entry(analysed, query->file_offset);
    if (entry && *entry) {
        *rule = vp_rule_cache_rule(analysed, *entry)->rule;
        return true;
    }
    struct vp_flat_query flat = {
        .machine = query->module->machine,
        .elf = query->site.elf,
        .addr = query->site.elf_vaddr,
        .after_call = query->after_call,
        .sink = {keep_rule, query},
    };
    return vp_flat_find_rule(&flat, rule);
}

unsigned vp_module_resolve_flat(struct vp_query *query, struct vp_rule *rule)
{
    const struct vp_machine *machine = query->module->machine;
    bool has_table = vp_query_source(query, rule);
    struct vp_rule stub;
    /* glibc's CFI makes an ordinary function of the stub under a coroutine. */
    if (machine->stub_rule(&query->site, query->after_call, &stub) &&
        (!has_table || stub.kind == VP_RULE_ROOT))
        *rule = stub;
    else if (!has_table)
        vp_module_analyse_flat(query, rule);
    if (!query->after_call && machine->follows_clone(&query->site))
        rule->flags |= VP_RULE_AFTER_CLONE;
    bool final = !has_table || (rule->flags & (VP_RULE_EXACT | VP_RULE_AFTER_CLONE));
    return final ? VP_RULE_MARK_FINAL : 0;
}
