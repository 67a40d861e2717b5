#include "vp-dwarf.h"

#include "vp-alias.h"
#include "vp-dwarf-names.h"
#include "vp-dwarf-unit.h"
#include "vp-libdw.h"
#include "vp-ranges.h"

#include <dwarf.h>

/* What all copies of a function share. */
typedef struct {
    const char *raw_name;
    const char *file;
    guint line;
} Declaration;

struct VpDwarf {
    VpElfFile *debug;
    VpElfFile *shared;
    VpElfSymbols *symbols;
    guint64 shift; /* from the debug file's addresses to the code file's */
    gboolean opened;
    Dwarf *handle;
    Dwarf *shared_handle;
    char *failure;
    VpRanges *unit_ranges;    /* the data is a Dwarf_CU; NULL until the first lookup */
    GPtrArray *units;         /* those that were hit */
    GHashTable *unit_by_cu;   /* a split unit is here under both of its halves */
    GHashTable *declarations; /* by the address of the origin's DIE */
    VpDwarfNames *names;
    GStringChunk *strings;
    GArray *chain; /* of Dwarf_Die, for one lookup */
    guint missing_dwo_count;
    const char *missing_dwo;
};

VpDwarf *vp_dwarf_new(const VpElfFile *code, VpElfFile *debug, VpElfFile *shared,
                      VpElfSymbols *symbols)
{
    VpDwarf *dwarf = g_new0(VpDwarf, 1);
    dwarf->debug = debug;
    dwarf->shift = vp_elf_file_shift(debug, code);
    dwarf->shared = shared;
    dwarf->symbols = symbols;
    dwarf->units = g_ptr_array_new_with_free_func((GDestroyNotify)vp_dwarf_unit_free);
    dwarf->unit_by_cu = g_hash_table_new(NULL, NULL);
    dwarf->declarations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    dwarf->names = vp_dwarf_names_new();
    dwarf->strings = g_string_chunk_new(4096);
    dwarf->chain = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    return dwarf;
}

void vp_dwarf_free(VpDwarf *dwarf)
{
    g_clear_pointer(&dwarf->unit_ranges, vp_ranges_free);
    g_ptr_array_unref(dwarf->units);
    g_hash_table_unref(dwarf->unit_by_cu);
    g_hash_table_unref(dwarf->declarations);
    vp_dwarf_names_free(dwarf->names);
    g_string_chunk_free(dwarf->strings);
    g_array_unref(dwarf->chain);
    dwarf_end(dwarf->handle);
    dwarf_end(dwarf->shared_handle);
    g_free(dwarf->failure);
    g_free(dwarf);
}

static char *describe_failure(const VpElfFile *file)
{
    GElf_Shdr header;
    if (vp_elf_section(file->elf, ".debug_info", &header) && (header.sh_flags & SHF_COMPRESSED))
        return g_strdup("this libdw cannot uncompress it; use objcopy --decompress-debug-sections");
    return g_strdup(dwarf_errmsg(-1));
}

Dwarf *vp_dwarf_handle(VpDwarf *dwarf)
{
    if (dwarf->opened)
        return dwarf->handle;
    dwarf->opened = TRUE;
    dwarf->handle = vp_libdw_begin(dwarf->debug);
    if (!dwarf->handle && dwarf->debug->quality == VP_IMAGE_DEBUG)
        dwarf->failure = describe_failure(dwarf->debug);
    if (dwarf->handle && dwarf->shared)
        dwarf->shared_handle = vp_libdw_begin(dwarf->shared);
    if (dwarf->shared_handle)
        dwarf_setalt(dwarf->handle, dwarf->shared_handle);
    return dwarf->handle;
}

/* Not from .debug_aranges, which clang omits. */
static void index_units(VpDwarf *dwarf)
{
    dwarf->unit_ranges = vp_ranges_new(NULL);
    if (dwarf->debug->quality != VP_IMAGE_DEBUG || !vp_dwarf_handle(dwarf))
        return;
    /* libdw would take any file at the link's path, whatever its build id. */
    g_autofree char *shared_id = NULL;
    const char *shared_path = vp_elf_file_altlink(dwarf->debug, &shared_id);
    if (shared_path && !dwarf->shared_handle) {
        dwarf->failure = g_strdup_printf(
            "it needs %s with build id %s; put that in a symbol folder", shared_path, shared_id);
        return;
    }
    Dwarf_Die die;
    Dwarf_CU *cu = NULL;
    while (dwarf_get_units(dwarf->handle, cu, &cu, NULL, NULL, &die, NULL) == 0) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t at = 0;
             die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
            if (start && vp_elf_file_code_at(dwarf->debug, start))
                vp_ranges_add(dwarf->unit_ranges, start, end, cu);
        }
    }
}

gboolean vp_dwarf_is_usable(VpDwarf *dwarf)
{
    if (!dwarf->unit_ranges)
        index_units(dwarf);
    return vp_ranges_next(dwarf->unit_ranges, 0) != NULL;
}

static VpDwarfUnit *unit_of(VpDwarf *dwarf, Dwarf_CU *cu)
{
    VpDwarfUnit *unit = g_hash_table_lookup(dwarf->unit_by_cu, cu);
    guint8 type = 0;
    Dwarf_Die die;
    Dwarf_Die split;
    if (unit || dwarf_cu_info(cu, NULL, &type, &die, &split, NULL, NULL, NULL) != 0 || !die.addr)
        return unit;
    const char *dwo = vp_libdw_dwo_name(&die);
    gboolean has_dwo = type == DW_UT_skeleton && split.addr;
    if (dwo && !has_dwo) {
        dwarf->missing_dwo_count++;
        dwarf->missing_dwo = dwo;
    }
    /* Without its .dwo, a skeleton from clang may still tell what was inlined. */
    unit = vp_dwarf_unit_new(&die, has_dwo ? &split : &die, dwarf->debug);
    g_ptr_array_add(dwarf->units, unit);
    g_hash_table_insert(dwarf->unit_by_cu, cu, unit);
    if (has_dwo)
        g_hash_table_insert(dwarf->unit_by_cu, split.cu, unit);
    return unit;
}

static VpDwarfUnit *unit_at(VpDwarf *dwarf, guint64 elf_vaddr)
{
    const VpRange *range = vp_dwarf_is_usable(dwarf)
                               ? vp_ranges_find(dwarf->unit_ranges, elf_vaddr - dwarf->shift)
                               : NULL;
    return range ? unit_of(dwarf, range->data) : NULL;
}

static guint64 number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

/* A file's number counts in the unit that holds the attribute. */
static const char *path_of(VpDwarf *dwarf, Dwarf_Attribute *attribute)
{
    VpDwarfUnit *unit = attribute ? unit_of(dwarf, attribute->cu) : NULL;
    return unit ? vp_line_table_path(vp_dwarf_unit_lines(unit), number_of(attribute)) : "";
}

static const char *linkage_name_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

static const char *best_symbol_of_copies(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *origin)
{
    const GArray *entries = vp_dwarf_unit_copies(unit, origin);
    const char *best = NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        guint64 entry = g_array_index(entries, guint64, i) + dwarf->shift;
        VpElfSymbol symbol;
        if (vp_elf_symbols_lookup(dwarf->symbols, entry, &symbol) && symbol.start == entry &&
            (!best || vp_alias_compare(symbol.name, best) > 0))
            best = symbol.name;
    }
    return best;
}

/* Where DWARF has no mangled name, a copy's symbol is the best: gcc leaves the linkage name of a
 * static C++ function out, and a C library calls its functions by internal names. */
static const char *raw_name_of(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *origin)
{
    const char *linkage = linkage_name_of(origin);
    if (linkage && (g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
        return linkage;
    const char *symbol = best_symbol_of_copies(dwarf, unit, origin);
    if (symbol)
        return g_string_chunk_insert_len(dwarf->strings, symbol,
                                         (gssize)vp_alias_origin_length(symbol));
    g_autofree char *qualified = vp_dwarf_names_qualify(dwarf->names, origin);
    return g_string_chunk_insert(dwarf->strings, qualified);
}

static const Declaration *declaration_of(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *scope)
{
    Dwarf_Die origin = vp_dwarf_origin(scope);
    Declaration *declaration = g_hash_table_lookup(dwarf->declarations, origin.addr);
    if (declaration)
        return declaration;
    Dwarf_Attribute attribute;
    declaration = g_new(Declaration, 1);
    declaration->raw_name = raw_name_of(dwarf, unit, &origin);
    declaration->file = path_of(dwarf, dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute));
    declaration->line = number_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute));
    g_hash_table_insert(dwarf->declarations, origin.addr, declaration);
    return declaration;
}

void vp_dwarf_lookup(VpDwarf *dwarf, guint64 elf_vaddr, GArray *frames)
{
    VpDwarfUnit *unit = unit_at(dwarf, elf_vaddr);
    if (!unit)
        return;
    g_array_set_size(dwarf->chain, 0);
    vp_dwarf_unit_scopes(unit, elf_vaddr - dwarf->shift, dwarf->chain);

    VpImageFrame frame = {.raw_name = "", .function_file = "", .file = ""};
    for (guint i = 0; i < dwarf->chain->len; i++) {
        Dwarf_Die *scope = &g_array_index(dwarf->chain, Dwarf_Die, i);
        const Declaration *declaration = declaration_of(dwarf, unit, scope);
        if (i > 0 && !*declaration->raw_name)
            continue;
        if (i > 0) {
            Dwarf_Attribute attribute;
            frame.file = path_of(dwarf, dwarf_attr(scope, DW_AT_call_file, &attribute));
            frame.line = number_of(dwarf_attr(scope, DW_AT_call_line, &attribute));
            g_array_append_val(frames, frame);
        }
        frame = (VpImageFrame){.raw_name = declaration->raw_name,
                               .function_offset = i == 0 ? vp_dwarf_entry(scope) + dwarf->shift : 0,
                               .function_file = declaration->file,
                               .function_line = declaration->line,
                               .file = ""};
    }
    vp_line_table_lookup(vp_dwarf_unit_lines(unit), dwarf->debug, elf_vaddr - dwarf->shift,
                         &frame.file, &frame.line);
    g_array_append_val(frames, frame);
}

const guint8 *vp_dwarf_source_md5(VpDwarf *dwarf, guint64 elf_vaddr, const char *path)
{
    VpDwarfUnit *unit = unit_at(dwarf, elf_vaddr);
    return unit ? vp_line_table_md5(vp_dwarf_unit_lines(unit), path) : NULL;
}

void vp_dwarf_append_remarks(const VpDwarf *dwarf, GString *remarks)
{
    if (dwarf->failure)
        g_string_append_printf(remarks, "The debug information in %s cannot be read: %s\n",
                               dwarf->debug->path, dwarf->failure);
    if (dwarf->missing_dwo_count)
        g_string_append_printf(
            remarks,
            "%u .dwo %s missing or from another build, such as %s, so inlined "
            "functions may count as their callers; put %s beside or above %s\n",
            dwarf->missing_dwo_count, dwarf->missing_dwo_count == 1 ? "file is" : "files are",
            dwarf->missing_dwo, dwarf->missing_dwo_count == 1 ? "it" : "them", dwarf->debug->path);
}
