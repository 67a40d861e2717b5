#include "vp-dwarf-unit.h"

#include "vp-libdw.h"
#include "vp-ranges.h"

#include <dwarf.h>

/* Bounds on damaged files, far above what compilers write. */
enum {
    MAX_NESTING = 512,
    MAX_REFERENCES = 16,
};

/* One address range of an inlined call. A function lists them so that each call's ranges are
 * followed by those of the calls inside it. */
typedef struct {
    guint64 start;
    guint64 end;
    void *die;
    guint first_inner;
    guint after_inner;
} Inlined;

typedef struct {
    Dwarf_Die die;
    GArray *inlined; /* of Inlined; NULL until the function is hit */
} Function;

typedef enum {
    INDEXED_NOTHING,
    INDEXED_NAMESPACES, /* where nearly all functions are */
    INDEXED_EVERYTHING, /* also inside types and functions, for lambdas and Rust's methods */
} Indexed;

struct VpDwarfUnit {
    Dwarf_Die die;
    Dwarf_Die tree;
    const VpElfFile *layout;
    VpLineTable *lines;
    Indexed indexed;
    GHashTable *functions; /* of Function, by the DIE's address */
    VpRanges *ranges;      /* the data is a Function */
    GHashTable *copies;    /* a GArray of entries, by the origin's address */
    GArray *homeless;      /* of Dwarf_Die */
};

static void function_free(gpointer data)
{
    Function *function = data;
    g_clear_pointer(&function->inlined, g_array_unref);
    g_free(function);
}

VpDwarfUnit *vp_dwarf_unit_new(Dwarf_Die *die, Dwarf_Die *tree, const VpElfFile *layout)
{
    VpDwarfUnit *unit = g_new0(VpDwarfUnit, 1);
    unit->die = *die;
    unit->tree = *tree;
    unit->layout = layout;
    unit->functions = g_hash_table_new_full(NULL, NULL, NULL, function_free);
    unit->ranges = vp_ranges_new(NULL);
    unit->copies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    unit->homeless = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    return unit;
}

void vp_dwarf_unit_free(VpDwarfUnit *unit)
{
    g_clear_pointer(&unit->lines, vp_line_table_free);
    g_hash_table_unref(unit->functions);
    vp_ranges_free(unit->ranges);
    g_hash_table_unref(unit->copies);
    g_array_unref(unit->homeless);
    g_free(unit);
}

VpLineTable *vp_dwarf_unit_lines(VpDwarfUnit *unit)
{
    if (unit->lines)
        return unit->lines;
    Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->die.cu));
    VpLineSections sections = {vp_elf_section_bytes(elf, ".debug_line"),
                               vp_elf_section_bytes(elf, ".debug_line_str"),
                               vp_elf_section_bytes(elf, ".debug_str")};
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) != 0)
        offset = G_MAXUINT64;
    const char *compile_dir = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    return unit->lines = vp_line_table_new(&sections, offset, compile_dir);
}

Dwarf_Die vp_dwarf_origin(Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    Dwarf_Die next;
    Dwarf_Attribute attribute;
    for (int i = 0;
         i < MAX_REFERENCES &&
         dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next);
         i++)
        origin = next;
    return origin;
}

guint64 vp_dwarf_entry(Dwarf_Die *function)
{
    /* Of a function in a hot and a cold part, compilers list the part with the entry first. */
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    return dwarf_ranges(function, 0, &base, &start, &end) > 0 ? start : 0;
}

static void add_copy(VpDwarfUnit *unit, Dwarf_Die *die, guint64 entry)
{
    void *origin = vp_dwarf_origin(die).addr;
    GArray *entries = g_hash_table_lookup(unit->copies, origin);
    if (!entries) {
        entries = g_array_new(FALSE, FALSE, sizeof(guint64));
        g_hash_table_insert(unit->copies, origin, entries);
    }
    g_array_append_val(entries, entry);
}

static void add_function(VpDwarfUnit *unit, Dwarf_Die *die)
{
    guint64 entry = vp_dwarf_entry(die);
    gboolean has_code = entry && vp_elf_file_code_at(unit->layout, entry);
    if (!has_code && unit->indexed == INDEXED_NAMESPACES &&
        !dwarf_hasattr(die, DW_AT_declaration) && !dwarf_hasattr(die, DW_AT_inline))
        g_array_append_val(unit->homeless, *die);
    if (!has_code || g_hash_table_contains(unit->functions, die->addr))
        return;
    Function *function = g_new0(Function, 1);
    function->die = *die;
    g_hash_table_insert(unit->functions, die->addr, function);
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        vp_ranges_add(unit->ranges, start, end, function);
    add_copy(unit, die, entry);
}

static void index_functions(VpDwarfUnit *unit, Dwarf_Die *parent, guint depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || !vp_libdw_first_child(parent, &die))
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_function(unit, &die);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
            (unit->indexed == INDEXED_EVERYTHING && tag != DW_TAG_inlined_subroutine))
            index_functions(unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static gboolean index_further(VpDwarfUnit *unit)
{
    if (unit->indexed == INDEXED_EVERYTHING)
        return FALSE;
    unit->indexed++;
    index_functions(unit, &unit->tree, 0);
    return TRUE;
}

const GArray *vp_dwarf_unit_copies(VpDwarfUnit *unit, Dwarf_Die *origin)
{
    while (!g_hash_table_contains(unit->copies, origin->addr) && index_further(unit))
        continue;
    return g_hash_table_lookup(unit->copies, origin->addr);
}

void vp_dwarf_unit_functions_at(VpDwarfUnit *unit, guint64 elf_vaddr, GArray *functions)
{
    while (!vp_ranges_find(unit->ranges, elf_vaddr) && index_further(unit))
        continue;
    g_autoptr(GPtrArray) there = vp_ranges_find_all(unit->ranges, elf_vaddr);
    for (guint i = 0; i < there->len; i++) {
        Function *function = there->pdata[i];
        if (vp_dwarf_entry(&function->die) == elf_vaddr)
            g_array_append_val(functions, function->die);
    }
}

const GArray *vp_dwarf_unit_homeless(VpDwarfUnit *unit)
{
    if (unit->indexed == INDEXED_NOTHING)
        index_further(unit);
    return unit->homeless;
}

static void list_inlined(GArray *list, Dwarf_Die *parent, guint depth);

static void list_call(GArray *list, Dwarf_Die *call, guint depth)
{
    guint first = list->len;
    Inlined range = {.die = call->addr};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(call, at, &base, &range.start, &range.end)) > 0;)
        g_array_append_val(list, range);
    guint first_inner = list->len;
    list_inlined(list, call, depth + 1);
    for (guint i = first; i < first_inner; i++) {
        g_array_index(list, Inlined, i).first_inner = first_inner;
        g_array_index(list, Inlined, i).after_inner = list->len;
    }
}

static void list_inlined(GArray *list, Dwarf_Die *parent, guint depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            list_call(list, &die, depth);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            list_inlined(list, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void append_inlined(const Function *function, guint64 elf_vaddr, GArray *chain)
{
    for (guint i = 0, end = function->inlined->len; i < end;) {
        const Inlined *range = &g_array_index(function->inlined, Inlined, i);
        if (range->start <= elf_vaddr && elf_vaddr < range->end) {
            Dwarf_Die call = {.addr = range->die, .cu = function->die.cu};
            g_array_append_val(chain, call);
            i = range->first_inner;
            end = range->after_inner;
        } else {
            i = i + 1 < range->first_inner ? i + 1 : range->after_inner;
        }
    }
}

void vp_dwarf_unit_scopes(VpDwarfUnit *unit, guint64 elf_vaddr, const Dwarf_Die *wanted,
                          GArray *chain)
{
    const VpRange *range = NULL;
    while (!(range = vp_ranges_find(unit->ranges, elf_vaddr))) {
        if (!index_further(unit))
            return;
    }
    Function *function = wanted ? g_hash_table_lookup(unit->functions, wanted->addr) : range->data;
    if (!function)
        return;
    if (!function->inlined) {
        function->inlined = g_array_new(FALSE, FALSE, sizeof(Inlined));
        list_inlined(function->inlined, &function->die, 0);
    }
    g_array_append_val(chain, function->die);
    append_inlined(function, elf_vaddr, chain);
}
