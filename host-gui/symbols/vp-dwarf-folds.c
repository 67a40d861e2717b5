/* Tells functions that were folded into one piece of code from the aliases of one function. Both
 * are several symbols at one address, but only a function has a definition of its own in DWARF:
 *
 *     gold           leaves each definition at the shared address, and may drop local symbols
 *     lld            moves all definitions but one to address 0
 *     gcc itself     leaves a static function's definition without any address
 *
 * Without definitions the symbols must tell: libraries write aliases as weak, versioned or
 * underscored names, and GNU ld folds no C functions. */
#include "vp-alias.h"
#include "vp-demangle.h"
#include "vp-dwarf-private.h"

#include <dwarf.h>

enum {
    NAMES_IN_LABEL = 3,
    /* Comparing them takes quadratic time. Only the likes of "return 0" have more. */
    MAX_FOLDED = 1024,
};

gboolean vp_linker_may_fold(const VpElfFile *file)
{
    struct vp_reader comment = vp_elf_section_bytes(file->elf, ".comment");
    while (vp_reader_left(&comment)) {
        const char *tool = vp_reader_cstr(&comment);
        if (strstr(tool, "LLD") || g_str_has_prefix(tool, "mold"))
            return TRUE;
    }
    return vp_elf_section(file->elf, ".note.gnu.gold-version", NULL) != NULL;
}

gboolean vp_dwarf_is_named(VpDwarf *dwarf, Dwarf_Die *die, const char *raw_name, const char *name)
{
    const char *linkage = vp_dwarf_linkage_name(die);
    if (linkage && g_str_equal(linkage, raw_name))
        return TRUE;
    /* The variants of a constructor differ only in their raw names. */
    g_autofree char *own = linkage && vp_alias_is_mangled(linkage)
                               ? vp_demangle(linkage)
                               : vp_dwarf_qualified_name(dwarf, die);
    return *own && g_str_has_prefix(name, own) && strchr("(", name[strlen(own)]);
}

gboolean vp_dwarf_is_in_file_of(Dwarf_Die *die, const VpElfSymbol *symbol)
{
    Dwarf_Die unit;
    const char *path = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_diename(&unit) : NULL;
    g_autofree char *compiled = g_path_get_basename(path ? path : "");
    g_autofree char *listed = g_path_get_basename(symbol->file);
    return symbol->unit && g_str_equal(compiled, listed);
}

static VpFolded folded_make(VpDwarf *dwarf, const char *raw_name, const VpElfSymbol *symbol)
{
    g_autofree char *stem = g_strndup(raw_name, vp_alias_origin_length(raw_name));
    g_autofree char *name = vp_demangle(stem);
    return (VpFolded){g_string_chunk_insert_const(dwarf->strings, stem),
                      g_string_chunk_insert_const(dwarf->strings, name), symbol};
}

static const char *own_name_of(Dwarf_Die *die)
{
    const char *linkage = vp_dwarf_linkage_name(die);
    return linkage ? linkage : dwarf_diename(die);
}

static GArray *definitions_at(VpDwarf *dwarf, guint64 entry)
{
    GArray *definitions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    if (!vp_dwarf_is_usable(dwarf))
        return definitions;
    g_autoptr(GPtrArray) units = vp_ranges_find_all(dwarf->unit_ranges, entry - dwarf->shift);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < units->len && definitions->len < MAX_FOLDED; i++) {
        VpDwarfUnit *unit = vp_dwarf_unit_of(dwarf, units->pdata[i]);
        if (unit && g_hash_table_add(seen, unit))
            vp_dwarf_unit_functions_at(unit, entry - dwarf->shift, definitions);
    }
    g_array_set_size(definitions, MIN(definitions->len, MAX_FOLDED));
    return definitions;
}

static void index_homeless(VpDwarf *dwarf)
{
    dwarf->homeless =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < dwarf->thinned->len; i++) {
        VpDwarfUnit *unit = vp_dwarf_unit_of(dwarf, dwarf->thinned->pdata[i]);
        const GArray *dies = unit ? vp_dwarf_unit_homeless(unit) : NULL;
        for (guint j = 0; dies && j < dies->len; j++) {
            Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, j);
            const char *name = own_name_of(die);
            if (!name)
                continue;
            if (!g_hash_table_contains(dwarf->homeless, name))
                g_hash_table_insert(dwarf->homeless, (gpointer)name,
                                    g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)));
            g_array_append_val(g_hash_table_lookup(dwarf->homeless, name), *die);
        }
    }
}

/* Takes the definition of a symbol's function from among `dies`, which may be NULL. */
static gboolean take_definition(VpDwarf *dwarf, VpFolded *folded, const GArray *dies)
{
    gboolean is_local = folded->symbol->unit && (!vp_alias_is_mangled(folded->raw_name) ||
                                                 vp_alias_is_internal(folded->raw_name));
    for (guint i = 0; dies && i < dies->len; i++) {
        Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
        /* A version script makes symbols local that were not. */
        if ((!is_local || dwarf_hasattr_integrate(die, DW_AT_external) ||
             vp_dwarf_is_in_file_of(die, folded->symbol)) &&
            vp_dwarf_is_named(dwarf, die, folded->raw_name, folded->name)) {
            folded->die = *die;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean take_homeless(VpDwarf *dwarf, VpFolded *folded, guint64 entry)
{
    if (dwarf->linker_folds && !dwarf->homeless)
        index_homeless(dwarf);
    if (dwarf->homeless &&
        take_definition(dwarf, folded, g_hash_table_lookup(dwarf->homeless, folded->raw_name)))
        return TRUE;
    VpDwarfUnit *unit = vp_dwarf_unit_at(dwarf, entry);
    return unit && take_definition(dwarf, folded, vp_dwarf_unit_homeless(unit));
}

static gboolean seems_a_function(const VpDwarf *dwarf, const VpFolded *folded,
                                 gboolean has_definitions)
{
    const VpElfSymbol *symbol = folded->symbol;
    /* gcc folds methods itself, and defines static C++ functions without a name to find them by. */
    if (vp_alias_is_mangled(symbol->name))
        return !has_definitions || vp_alias_is_internal(symbol->name);
    return !has_definitions && (dwarf->linker_folds || symbol->unit) && !symbol->secondary &&
           symbol->name[0] != '_' && !strstr(symbol->name, ".localalias");
}

static gboolean is_same_function(VpDwarf *dwarf, VpFolded *a, VpFolded *b)
{
    if (a->die.addr && a->die.addr == b->die.addr)
        return TRUE;
    if (a->name != b->name)
        return FALSE;
    if (vp_alias_is_mangled(a->raw_name) && !vp_alias_is_internal(a->raw_name))
        return TRUE;
    if (!a->die.addr || !b->die.addr)
        return !a->symbol || !b->symbol || a->symbol->unit == b->symbol->unit;
    /* Copies of one function, from a header or by the optimiser. */
    return vp_dwarf_is_declared_alike(dwarf, &a->die, &b->die);
}

static void add_function(VpDwarf *dwarf, GArray *fold, VpFolded folded)
{
    for (guint i = 0; i < fold->len; i++)
        if (is_same_function(dwarf, &g_array_index(fold, VpFolded, i), &folded))
            return;
    g_array_append_val(fold, folded);
}

static void add_definition(VpDwarf *dwarf, GArray *fold, Dwarf_Die *die)
{
    const char *linkage = vp_dwarf_linkage_name(die);
    g_autofree char *qualified = vp_dwarf_qualified_name(dwarf, die);
    VpFolded folded = folded_make(dwarf, linkage ? linkage : qualified, NULL);
    folded.die = *die;
    if (*folded.name)
        add_function(dwarf, fold, folded);
}

static int compare_folded(gconstpointer a, gconstpointer b)
{
    return strcmp(((const VpFolded *)a)->name, ((const VpFolded *)b)->name);
}

/* By name, so that a stored variant means the same function when a better file is found. */
static void number_variants(GArray *fold)
{
    for (guint i = 0; i < fold->len; i++) {
        guint32 variant = g_str_hash(g_array_index(fold, VpFolded, i).name) % VP_MAX_VARIANT + 1;
        while (vp_fold_find(fold, variant))
            variant = variant % VP_MAX_VARIANT + 1;
        g_array_index(fold, VpFolded, i).variant = variant;
    }
}

static GArray *find_fold(VpDwarf *dwarf, guint64 entry)
{
    g_autoptr(GPtrArray) symbols = vp_elf_symbols_at(dwarf->symbols, entry);
    if (symbols->len < 2 && !dwarf->linker_folds)
        return NULL;
    g_autoptr(GArray) definitions = definitions_at(dwarf, entry);
    if (symbols->len < 2 && definitions->len < 2)
        return NULL;
    /* Without its lines, DWARF lists only the functions that something was inlined into. */
    gboolean has_definitions =
        definitions->len &&
        dwarf_hasattr_integrate(&g_array_index(definitions, Dwarf_Die, 0), DW_AT_decl_line);

    g_autoptr(GArray) fold = g_array_new(FALSE, FALSE, sizeof(VpFolded));
    for (guint i = 0; i < MIN(symbols->len, MAX_FOLDED); i++) {
        const VpElfSymbol *symbol = symbols->pdata[i];
        VpFolded folded = folded_make(dwarf, symbol->name, symbol);
        if (take_definition(dwarf, &folded, definitions) ||
            (definitions->len && take_homeless(dwarf, &folded, entry)) ||
            seems_a_function(dwarf, &folded, has_definitions))
            add_function(dwarf, fold, folded);
    }
    for (guint i = 0; i < definitions->len && has_definitions && dwarf->linker_folds; i++)
        add_definition(dwarf, fold, &g_array_index(definitions, Dwarf_Die, i));
    if (fold->len < 2)
        return NULL;
    g_array_sort(fold, compare_folded);
    number_variants(fold);
    return g_steal_pointer(&fold);
}

static gboolean is_assembly(VpDwarf *dwarf, guint64 elf_vaddr)
{
    const VpRange *range = vp_dwarf_is_usable(dwarf)
                               ? vp_ranges_find(dwarf->unit_ranges, elf_vaddr - dwarf->shift)
                               : NULL;
    Dwarf_Die unit;
    return range && dwarf_cu_info(range->data, NULL, NULL, &unit, NULL, NULL, NULL, NULL) == 0 &&
           unit.addr && dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
}

const GArray *vp_dwarf_fold_at(VpDwarf *dwarf, guint64 elf_vaddr)
{
    VpElfSymbol symbol;
    if (!vp_elf_symbols_lookup(dwarf->symbols, elf_vaddr, &symbol))
        return NULL;
    gpointer fold = NULL;
    if (!g_hash_table_lookup_extended(dwarf->folds, GSIZE_TO_POINTER(symbol.start), NULL, &fold)) {
        /* The assembler gives each alias of a routine a definition. */
        fold = is_assembly(dwarf, symbol.start) ? NULL : find_fold(dwarf, symbol.start);
        g_hash_table_insert(dwarf->folds, GSIZE_TO_POINTER(symbol.start), fold);
    }
    return fold;
}

VpFolded *vp_fold_find(const GArray *fold, guint32 variant)
{
    for (guint i = 0; fold && i < fold->len; i++)
        if (g_array_index(fold, VpFolded, i).variant == variant)
            return &g_array_index(fold, VpFolded, i);
    return NULL;
}

/* "a [folded with b and c]", or "a [folded with b and 7 more]". */
static const char *label_of(VpDwarf *dwarf, const GArray *fold, gboolean raw)
{
    const VpFolded *all = &g_array_index(fold, VpFolded, 0);
    g_autoptr(GString) label = g_string_new(raw ? all[0].raw_name : all[0].name);
    g_string_append_printf(label, " [folded with %s", all[1].name);
    if (fold->len == NAMES_IN_LABEL)
        g_string_append_printf(label, " and %s", all[2].name);
    else if (fold->len > NAMES_IN_LABEL)
        g_string_append_printf(label, " and %u more", fold->len - 2);
    g_string_append_c(label, ']');
    return g_string_chunk_insert_const(dwarf->strings, label->str);
}

gboolean vp_dwarf_lookup_variant(VpDwarf *dwarf, guint64 elf_vaddr, guint32 variant, GArray *frames)
{
    const GArray *fold = vp_dwarf_fold_at(dwarf, elf_vaddr);
    VpFolded *folded = vp_fold_find(fold, variant);
    guint first = frames->len;
    vp_dwarf_lookup_folded(dwarf, elf_vaddr, folded ? folded : &g_array_index(fold, VpFolded, 0),
                           frames);
    VpImageFrame *frame = &g_array_index(frames, VpImageFrame, first);
    VpElfSymbol symbol;
    vp_elf_symbols_lookup(dwarf->symbols, elf_vaddr, &symbol);
    frame->function_offset = symbol.start;
    if (folded)
        return TRUE;
    frame->name = label_of(dwarf, fold, FALSE);
    frame->raw_name = label_of(dwarf, fold, TRUE);
    g_array_set_size(frames, first + 1);
    return FALSE;
}
