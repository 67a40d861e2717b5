#include "vp-arm-condition.h"
#include "vp-arm-rules.h"
#include "vp-arm-stubs.h"
#include "vp-exidx.h"
#include "vp-module-private.h"

#include <stdlib.h>

enum {
    PAGE_SIZE = 4096,
};

static struct vp_module *module_new(const struct vp_elf *elf)
{
    struct vp_module *module = calloc(1, sizeof *module);
    if (!module)
        return NULL;
    module->elf = *elf;
    module->machine = vp_machine_of(elf->arch);

    size_t loaded_end = 0;
    for (size_t i = 0; i < elf->segment_count; i++)
        if (loaded_end < elf->segments[i].file_offset + elf->segments[i].size)
            loaded_end = elf->segments[i].file_offset + elf->segments[i].size;
    vp_rule_cache_init(&module->cache, loaded_end,
                       module->machine ? module->machine->alignment_shift : 0,
                       module->machine ? module->machine->word_size : 8);
    module->analysed = module->cache;

    if (elf->arch == VP_ARCH_ARM && elf->entry) {
        struct vp_arm_code code = vp_arm_code_around(elf, elf->entry);
        module->entry_size = vp_arm_entry_size(&code, elf->entry);
    }
    return module;
}

struct vp_module *vp_module_new(const void *elf, size_t size)
{
    struct vp_elf view;
    return vp_elf_parse(&view, elf, size) ? module_new(&view) : NULL;
}

struct vp_module *vp_module_new_bare(enum vp_arch arch, const void *code, size_t size)
{
    return module_new(&(struct vp_elf){
        .file = vp_reader_make(code, size),
        .arch = arch,
        .segment_count = 1,
        .segments = {{.size = code ? size : 0, .executable = true}},
    });
}

void vp_module_free(struct vp_module *module)
{
    if (module) {
        vp_rule_cache_clear(&module->cache);
        vp_rule_cache_clear(&module->analysed);
    }
    free(module);
}

/* The table is searched in place, so all there is to do is to bring it in from the flash. */
void vp_module_prepare(struct vp_module *module)
{
    const struct vp_elf_segment *table = &module->elf.exidx;
    for (uint64_t offset = 0; offset < table->size; offset += PAGE_SIZE)
        (void)*(const volatile uint8_t *)(module->elf.file.at + table->file_offset + offset);
}

void vp_module_set_source(struct vp_module *module, struct vp_rule_source source)
{
    module->source = source;
    vp_rule_cache_clear(&module->cache);
}

static bool query_init(struct vp_query *query, struct vp_module *module, size_t file_offset,
                       unsigned flags)
{
    bool after_call = flags & VP_WALK_AFTER_CALL;
    *query = (struct vp_query){
        .module = module,
        .site = {.elf = &module->elf, .thumb = flags & VP_WALK_THUMB},
        .file_offset = file_offset - after_call,
        .after_call = after_call,
    };
    return vp_elf_vaddr_of(&module->elf, query->file_offset, &query->site.elf_vaddr);
}

void vp_module_rule(struct vp_module *module, size_t file_offset, unsigned flags,
                    struct vp_rule *rule)
{
    const uint16_t *entry =
        vp_rule_cache_entry(&module->cache, file_offset - (flags & VP_WALK_AFTER_CALL));
    if (entry && *entry) {
        *rule = vp_rule_cache_rule(&module->cache, *entry)->rule;
        /* A guess that came with its neighbours' may yet yield to a table. */
        if ((*entry & VP_RULE_MARK_FINAL) || !(rule->flags & VP_RULE_GUESS))
            return;
    }

    struct vp_query query;
    *rule = (struct vp_rule){0};
    if (!query_init(&query, module, file_offset, flags))
        return;
    unsigned marks = VP_RULE_MARK_FINAL;
    if (query.after_call || !module->machine->signal_rule(&query.site, rule))
        marks = module->machine == &vp_machine_arm ? vp_module_resolve_arm(&query, rule)
                                                   : vp_module_resolve_flat(&query, rule);
    vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, marks);
}

static bool site_at(const struct vp_module *module, size_t file_offset, unsigned flags,
                    struct vp_site *site)
{
    /* A call that never returns may be its segment's last instruction. */
    size_t back = file_offset ? 1 : 0;
    *site = (struct vp_site){.elf = &module->elf, .thumb = flags & VP_WALK_THUMB};
    bool loaded = vp_elf_vaddr_of(&module->elf, file_offset - back, &site->elf_vaddr);
    site->elf_vaddr += back;
    return loaded;
}

bool vp_module_return_rule(struct vp_module *module, size_t file_offset, unsigned flags,
                           struct vp_rule *rule)
{
    const struct vp_cached_rule *known =
        vp_rule_cache_known_return(&module->cache, file_offset, flags & VP_WALK_THUMB);
    if (known) {
        *rule = known->rule;
        return true;
    }
    struct vp_site site;
    uint64_t target;
    if (!site_at(module, file_offset, flags, &site))
        return false;
    if (module->machine->signal_rule(&site, rule))
        return true;
    if (module->machine->follows_call(&site, &target)) {
        vp_module_rule(module, file_offset, flags, rule);
    } else {
        struct vp_query query;
        if (!query_init(&query, module, file_offset, flags) || !vp_query_source(&query, rule) ||
            !(rule->flags & VP_RULE_EXACT))
            return false;
        vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, VP_RULE_MARK_FINAL);
    }

    vp_rule_cache_mark_return(&module->cache, file_offset);
    return true;
}

bool vp_module_starts_context(const struct vp_module *module, size_t file_offset, unsigned flags)
{
    struct vp_site site;
    return site_at(module, file_offset, flags, &site) && module->machine->starts_context(&site);
}

bool vp_module_has_table(struct vp_module *module, size_t file_offset)
{
    struct vp_query query;
    struct vp_rule rule;
    if (!query_init(&query, module, file_offset, 0))
        return false;
    struct vp_exidx_entry entry = vp_exidx_find(&module->elf, query.site.elf_vaddr);
    return vp_exidx_rule(&module->elf, &entry, &rule) || vp_query_source(&query, &rule);
}

bool vp_module_is_entry(struct vp_module *module, size_t file_offset, unsigned flags)
{
    const struct vp_machine *machine = module->machine;
    struct vp_site site;
    struct vp_rule rule;
    if (!site_at(module, file_offset, flags, &site))
        return false;
    vp_module_rule(module, file_offset, flags & VP_WALK_THUMB, &rule);
    if (rule.kind == VP_RULE_ROOT)
        return true;
    if (!machine->follows_end(&site))
        return false;
    int32_t pushed = machine->link == VP_RULE_RETURN ? (int32_t)machine->word_size : 0;
    if (rule.kind != VP_RULE_FRAME || rule.flags & VP_RULE_GUESS)
        return machine->calls_without_frame(&site);
    return rule.cfa_reg == machine->sp && rule.cfa_offset == pushed &&
           vp_module_has_table(module, file_offset);
}

bool vp_module_reconsider(struct vp_module *module, size_t file_offset, unsigned flags,
                          struct vp_rule *rule)
{
    struct vp_query query;
    if (!query_init(&query, module, file_offset, flags))
        return false;
    const uint16_t *entry = vp_rule_cache_entry(&module->cache, query.file_offset);
    if (!entry || (*entry & VP_RULE_MARK_FINAL))
        return false;

    struct vp_rule found;
    bool better = (module->machine == &vp_machine_arm ? vp_module_analyse_arm
                                                      : vp_module_analyse_flat)(&query, &found) &&
                  (found.flags & VP_RULE_PROVEN);
    if (better)
        *rule = found;
    vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, VP_RULE_MARK_FINAL);
    return better;
}

void vp_module_meet_condition(const struct vp_module *module, size_t file_offset,
                              struct vp_rule *rule)
{
    uint64_t elf_vaddr = 0;
    vp_elf_vaddr_of(&module->elf, file_offset, &elf_vaddr);
    struct vp_arm_code code = vp_arm_code_around(&module->elf, elf_vaddr);
    struct vp_arm_condition condition;
    if (vp_arm_find_condition(&code, elf_vaddr, rule->flags & VP_RULE_THUMB, &condition))
        vp_arm_condition_apply(&condition, rule);
}

enum vp_call vp_module_call_before(const struct vp_module *module, size_t file_offset,
                                   unsigned flags, uint64_t *target)
{
    struct vp_site site;
    if (!site_at(module, file_offset, flags, &site) ||
        !module->machine->follows_call(&site, target))
        return VP_CALL_NONE;
    return !*target || module->machine->is_jump_stub(&module->elf, *target) ? VP_CALL_INDIRECT
                                                                            : VP_CALL_DIRECT;
}

bool vp_module_lies_after(const struct vp_module *module, uint64_t entry, size_t file_offset,
                          size_t distance)
{
    uint64_t elf_vaddr;
    entry &= module->machine == &vp_machine_arm ? ~1ULL : ~0ULL;
    return vp_elf_vaddr_of(&module->elf, file_offset, &elf_vaddr) && elf_vaddr - entry < distance;
}

bool vp_module_function_reaches(const struct vp_module *module, uint64_t entry, size_t file_offset)
{
    uint64_t elf_vaddr;
    return vp_elf_vaddr_of(&module->elf, file_offset, &elf_vaddr) &&
           vp_arm_function_reaches(&module->elf, entry, elf_vaddr);
}

bool vp_module_find_function(struct vp_module *module, uint64_t file_offset,
                             struct vp_function_span *span)
{
    uint64_t elf_vaddr;
    struct vp_arm_span found;
    if (module->machine != &vp_machine_arm ||
        !vp_elf_vaddr_of(&module->elf, file_offset, &elf_vaddr) ||
        !vp_arm_find_span(&module->elf, elf_vaddr, &found))
        return false;
    *span = (struct vp_function_span){
        .start = file_offset - (elf_vaddr - found.start),
        .end = file_offset + (found.end - elf_vaddr),
        .thumb = found.thumb,
    };
    return true;
}
