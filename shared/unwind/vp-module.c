#include "vp-module.h"

#include "vp-arm-rules.h"
#include "vp-arm-stubs.h"
#include "vp-exidx.h"

#include <stdlib.h>

enum {
    PAGE_SIZE = 4096,
    LARGEST_FUNCTION = 64 * 1024,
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
    if (module)
        vp_rule_cache_clear(&module->cache);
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

/* A request for the rule at one address. For a caller's frame that lies inside its call. */
struct query {
    struct vp_module *module;
    struct vp_site site;
    size_t file_offset;
    bool after_call;
};

static bool query_init(struct query *query, struct vp_module *module, size_t file_offset,
                       unsigned flags)
{
    bool after_call = flags & VP_WALK_AFTER_CALL;
    *query = (struct query){
        .module = module,
        .site = {.elf = &module->elf, .thumb = flags & VP_WALK_THUMB},
        .file_offset = file_offset - after_call,
        .after_call = after_call,
    };
    return vp_elf_vaddr_of(&module->elf, query->file_offset, &query->site.elf_vaddr);
}

static bool ask_source(const struct query *query, struct vp_rule *rule)
{
    const struct vp_rule_source *source = &query->module->source;
    *rule = (struct vp_rule){0};
    return source->find && source->find(source->data, query->site.elf_vaddr, rule);
}

static bool in_arm_entry(const struct vp_module *module, uint32_t elf_vaddr)
{
    return elf_vaddr - (module->elf.entry & ~1U) < module->entry_size;
}

/* Analysis yields the rules of a whole function at once. */
static void keep_arm_rule(void *data, uint32_t elf_vaddr, uint32_t size, const struct vp_rule *rule)
{
    const struct query *query = data;
    if (rule->kind == VP_RULE_FRAME && !in_arm_entry(query->module, elf_vaddr))
        vp_rule_cache_put(&query->module->cache,
                          query->file_offset + (size_t)(elf_vaddr - query->site.elf_vaddr), size,
                          rule, rule->flags & VP_RULE_GUESS ? 0 : VP_RULE_MARK_FINAL);
}

static void forget_arm_rule(void *data, uint32_t addr, uint32_t size, const struct vp_rule *rule)
{
}

static bool analyse_arm_into(struct vp_arm_sink sink, const struct query *query,
                             struct vp_rule *rule)
{
    struct vp_arm_query arm = {
        .elf = query->site.elf,
        .addr = query->site.elf_vaddr & ~1U,
        .after_call = query->after_call,
        .thumb = query->site.thumb,
        .sink = sink,
    };
    return vp_arm_find_rule(&arm, rule);
}

static bool analyse_arm(struct query *query, struct vp_rule *rule)
{
    return analyse_arm_into((struct vp_arm_sink){keep_arm_rule, query}, query, rule);
}

static bool arm_table_rule(const struct query *query, struct vp_rule *rule)
{
    struct vp_exidx_entry entry = vp_exidx_find(query->site.elf, query->site.elf_vaddr);
    return vp_exidx_rule(query->site.elf, &entry, rule);
}

static bool arm_stub_rule(struct query *query, struct vp_rule *rule)
{
    const struct vp_module *module = query->module;
    uint32_t addr = query->site.elf_vaddr;
    if (in_arm_entry(module, addr)) {
        *rule = (struct vp_rule){VP_RULE_ROOT, module->elf.entry & 1 ? VP_RULE_THUMB : 0};
        return true;
    }
    struct vp_arm_code code = vp_arm_code_around(&module->elf, addr);
    bool thumb;
    enum vp_arm_clone_part part = vp_arm_clone_part(&code, addr, &thumb);
    if (part == VP_ARM_CLONE_CHILD) {
        *rule = (struct vp_rule){VP_RULE_ROOT, thumb ? VP_RULE_THUMB : 0};
    } else if (part == VP_ARM_CLONE_BOTH) {
        /* Rules that were kept on the way would lack the flag. */
        analyse_arm_into((struct vp_arm_sink){forget_arm_rule}, query, rule);
        rule->flags |= VP_RULE_AFTER_CLONE;
    }
    return part != VP_ARM_NOT_CLONE;
}

/* Tables are right at calls, and cheaper than analysis. Elsewhere exidx knows nothing of prologues
 * and epilogues, nor clang's CFI of epilogues, so there the code comes first. */
static unsigned resolve_arm(struct query *query, struct vp_rule *rule)
{
    struct vp_rule table;
    bool has_cfi = ask_source(query, &table);
    bool exact = has_cfi && (table.kind != VP_RULE_FRAME || (table.flags & VP_RULE_EXACT));
    if (!exact && arm_stub_rule(query, rule))
        return VP_RULE_MARK_FINAL;

    bool has_table = has_cfi || arm_table_rule(query, &table);
    if (has_table && query->site.thumb)
        table.flags |= VP_RULE_THUMB;
    if (exact || (has_table && query->after_call)) {
        *rule = table;
        return exact ? VP_RULE_MARK_FINAL : 0;
    }

    bool unsure = !analyse_arm(query, rule) || (rule->flags & VP_RULE_GUESS);
    if (unsure && (has_cfi || (has_table && rule->kind == VP_RULE_NONE))) {
        table.flags |= (rule->flags & VP_RULE_THUMB) | (has_cfi ? 0 : VP_RULE_GUESS);
        *rule = table;
    }
    return VP_RULE_MARK_FINAL;
}

/* Returns the marks that the rule deserves. */
static unsigned resolve(struct query *query, struct vp_rule *rule)
{
    const struct vp_machine *machine = query->module->machine;
    if (!query->after_call && machine->signal_rule(&query->site, rule))
        return VP_RULE_MARK_FINAL;
    if (machine == &vp_machine_arm)
        return resolve_arm(query, rule);
    if (!ask_source(query, rule))
        *rule = machine->fallback_rule(&query->site, query->after_call);
    return VP_RULE_MARK_FINAL;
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

    struct query query;
    *rule = (struct vp_rule){0};
    if (query_init(&query, module, file_offset, flags)) {
        unsigned marks = resolve(&query, rule);
        vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, marks);
    }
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
        struct query query;
        if (!query_init(&query, module, file_offset, flags) || !ask_source(&query, rule) ||
            !(rule->flags & VP_RULE_EXACT))
            return false;
        vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, VP_RULE_MARK_FINAL);
    }

    uint16_t *entry = vp_rule_cache_entry(&module->cache, file_offset - 1);
    if (entry && *entry)
        *entry |= VP_RULE_MARK_CALL;
    return true;
}

bool vp_module_reconsider(struct vp_module *module, size_t file_offset, unsigned flags,
                          struct vp_rule *rule)
{
    struct query query;
    if (module->machine != &vp_machine_arm || !query_init(&query, module, file_offset, flags))
        return false;
    const uint16_t *entry = vp_rule_cache_entry(&module->cache, query.file_offset);
    if (!entry || (*entry & VP_RULE_MARK_FINAL))
        return false;

    struct vp_rule found;
    bool better = analyse_arm(&query, &found) && !(found.flags & VP_RULE_GUESS) &&
                  !vp_rule_equal(&found, rule);
    if (better)
        *rule = found;
    vp_rule_cache_put(&module->cache, query.file_offset, 1, rule, VP_RULE_MARK_FINAL);
    return better;
}

bool vp_module_call_reaches(const struct vp_module *module, size_t file_offset, unsigned flags,
                            const struct vp_module *callee, size_t callee_offset)
{
    struct vp_site site;
    uint64_t target, target_offset;
    if (!site_at(module, file_offset, flags, &site) ||
        !module->machine->follows_call(&site, &target) || !target ||
        module->machine->is_jump_stub(&module->elf, target))
        return true;
    return callee == module && vp_elf_offset_of(&module->elf, target & ~1ULL, &target_offset) &&
           callee_offset - target_offset < LARGEST_FUNCTION;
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
