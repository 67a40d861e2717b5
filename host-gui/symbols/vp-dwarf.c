/* An address lies in a function and in a chain of calls inlined into it, and each is a frame. The
 * line table tells only the innermost frame's line. Each other has that of the call inside it:
 *
 *     subprogram main                                main   line 40
 *       inlined_subroutine step, call_line 40        step   line 12
 *         inlined_subroutine clamp, call_line 12     clamp  the table's line */
#include "vp-alias.h"
#include "vp-dwarf-private.h"
#include "vp-libdw.h"

#include <dwarf.h>

static void free_fold(gpointer fold)
{
    if (fold)
        g_array_unref(fold);
}

VpDwarf *vp_dwarf_new(const VpElfFile *code, VpElfFile *debug, VpElfFile *shared,
                      VpElfSymbols *symbols)
{
    VpDwarf *dwarf = g_new0(VpDwarf, 1);
    dwarf->debug = debug;
    dwarf->shift = vp_elf_file_shift(debug, code);
    dwarf->shared = shared;
    dwarf->symbols = symbols;
    dwarf->symbol_functions = vp_symbol_functions_new(symbols);
    dwarf->linker_folds = vp_linker_may_fold(debug) || vp_linker_may_fold(code);
    dwarf->folds = g_hash_table_new_full(NULL, NULL, NULL, free_fold);
    dwarf->extents =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    dwarf->thinned = g_ptr_array_new();
    dwarf->units = g_ptr_array_new_with_free_func((GDestroyNotify)vp_dwarf_unit_free);
    dwarf->unit_by_cu = g_hash_table_new(NULL, NULL);
    dwarf->declarations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    dwarf->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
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
    g_hash_table_unref(dwarf->extents);
    g_hash_table_unref(dwarf->folds);
    g_ptr_array_unref(dwarf->thinned);
    g_clear_pointer(&dwarf->homeless, g_hash_table_unref);
    vp_symbol_functions_free(dwarf->symbol_functions);
    g_hash_table_unref(dwarf->children);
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
        gboolean is_thinned = FALSE;
        for (ptrdiff_t at = 0;
             die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
            if (start && vp_elf_file_code_at(dwarf->debug, start))
                vp_ranges_add(dwarf->unit_ranges, start, end, cu);
            else
                is_thinned = TRUE;
        }
        if (is_thinned)
            g_ptr_array_add(dwarf->thinned, cu);
    }
}

gboolean vp_dwarf_is_usable(VpDwarf *dwarf)
{
    if (!dwarf->unit_ranges)
        index_units(dwarf);
    return vp_ranges_next(dwarf->unit_ranges, 0) != NULL;
}

VpDwarfUnit *vp_dwarf_unit_of(VpDwarf *dwarf, Dwarf_CU *cu)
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

VpDwarfUnit *vp_dwarf_unit_at(VpDwarf *dwarf, guint64 elf_vaddr)
{
    const VpRange *range = vp_dwarf_is_usable(dwarf)
                               ? vp_ranges_find(dwarf->unit_ranges, elf_vaddr - dwarf->shift)
                               : NULL;
    return range ? vp_dwarf_unit_of(dwarf, range->data) : NULL;
}

static guint64 number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

/* A file's number counts in the unit that holds the attribute. */
static const char *path_of(VpDwarf *dwarf, Dwarf_Attribute *attribute)
{
    VpDwarfUnit *unit = attribute ? vp_dwarf_unit_of(dwarf, attribute->cu) : NULL;
    return unit ? vp_line_table_path(vp_dwarf_unit_lines(unit), number_of(attribute)) : "";
}

void vp_dwarf_locate_call(VpDwarf *dwarf, Dwarf_Die *call, VpImageFrame *frame)
{
    Dwarf_Attribute attribute;
    frame->file = path_of(dwarf, dwarf_attr(call, DW_AT_call_file, &attribute));
    frame->line = number_of(dwarf_attr(call, DW_AT_call_line, &attribute));
}

const char *vp_dwarf_linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

gboolean vp_dwarf_is_declared_alike(VpDwarf *dwarf, Dwarf_Die *a, Dwarf_Die *b)
{
    Dwarf_Attribute of_a, of_b;
    return number_of(dwarf_attr_integrate(a, DW_AT_decl_line, &of_a)) ==
               number_of(dwarf_attr_integrate(b, DW_AT_decl_line, &of_b)) &&
           g_str_equal(path_of(dwarf, dwarf_attr_integrate(a, DW_AT_decl_file, &of_a)),
                       path_of(dwarf, dwarf_attr_integrate(b, DW_AT_decl_file, &of_b)));
}

/* Where its code is also that of others, the best symbol there may be one of theirs. */
static const VpFolded *find_folded(VpDwarf *dwarf, guint64 entry, Dwarf_Die *origin)
{
    const GArray *fold = vp_dwarf_fold_at(dwarf, entry);
    for (guint i = 0; fold && i < fold->len; i++) {
        VpFolded *folded = &g_array_index(fold, VpFolded, i);
        if (folded->die.addr && vp_dwarf_origin(&folded->die).addr == origin->addr)
            return folded;
    }
    return NULL;
}

static gboolean best_symbol_of_copies(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *origin,
                                      VpElfSymbol *best)
{
    const GArray *entries = vp_dwarf_unit_copies(unit, origin);
    best->name = NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        guint64 entry = g_array_index(entries, guint64, i) + dwarf->shift;
        VpElfSymbol symbol;
        if (!vp_elf_symbols_lookup(dwarf->symbols, entry, &symbol) || symbol.start != entry)
            continue;
        const VpFolded *folded = find_folded(dwarf, entry, origin);
        if (folded && !folded->symbol)
            continue;
        if (folded)
            symbol = *folded->symbol;
        if (!best->name || vp_alias_compare(symbol.name, best->name) > 0)
            *best = symbol;
    }
    return best->name != NULL;
}

/* Where DWARF has no mangled name, a copy's symbol is the best: gcc leaves the linkage name of a
 * static C++ function out, and a C library calls its functions by internal names. Returns whether
 * the symbol table has that name for other code too, as for a function's older version. */
static gboolean name_declaration(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *origin,
                                 VpImageFrame *declaration)
{
    const char *linkage = vp_dwarf_linkage_name(origin);
    VpElfSymbol symbol;
    VpImageFrame listed = {0};
    if (linkage && vp_alias_is_mangled(linkage)) {
        declaration->raw_name = linkage;
    } else if (best_symbol_of_copies(dwarf, unit, origin, &symbol)) {
        vp_symbol_functions_describe(dwarf->symbol_functions, &symbol, &listed);
        declaration->raw_name = g_string_chunk_insert_len(
            dwarf->strings, symbol.name, (gssize)vp_alias_origin_length(symbol.name));
    } else {
        g_autofree char *qualified = vp_dwarf_qualified_name(dwarf, origin);
        declaration->raw_name = g_string_chunk_insert(dwarf->strings, qualified);
    }
    return listed.origin_order != 0;
}

/* Relative paths are kept as the compiler wrote them, but "a/../x.h" and "b/../x.h" are one file.
 */
static void set_origin(VpDwarf *dwarf, VpImageFrame *frame, const char *path, guint line)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    frame->origin_file = g_string_chunk_insert_const(dwarf->strings, plain + (*path != '/'));
    frame->origin_order = line;
}

/* What all copies of a function share. Its origin is NULL where the DIE tells none. */
static VpImageFrame *declaration_of(VpDwarf *dwarf, VpDwarfUnit *unit, Dwarf_Die *scope)
{
    Dwarf_Die origin = vp_dwarf_origin(scope);
    VpImageFrame *declaration = g_hash_table_lookup(dwarf->declarations, origin.addr);
    if (declaration)
        return declaration;
    Dwarf_Attribute attribute;
    declaration = g_new(VpImageFrame, 1);
    *declaration = (VpImageFrame){
        .function_file = path_of(dwarf, dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute)),
        .function_line = number_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute)),
        .file = "",
    };
    gboolean has_twin = name_declaration(dwarf, unit, &origin, declaration);
    gboolean is_public =
        dwarf_hasattr_integrate(&origin, DW_AT_external) ||
        (!*declaration->function_file && vp_alias_is_mangled(declaration->raw_name));
    if (is_public && !has_twin && !vp_alias_is_internal(declaration->raw_name))
        declaration->origin_file = "";
    else if (*declaration->function_file)
        set_origin(dwarf, declaration, declaration->function_file, declaration->function_line);
    g_hash_table_insert(dwarf->declarations, origin.addr, declaration);
    return declaration;
}

/* The least debug information has only a short name for an inlined function, without its class.
 * The file and the lines of its code then tell it from its namesakes. */
static void append_frame(VpDwarf *dwarf, VpDwarfUnit *unit, guint depth, VpImageFrame frame,
                         GArray *frames)
{
    VpImageFrame *declaration =
        dwarf->chain->len
            ? declaration_of(dwarf, unit, &g_array_index(dwarf->chain, Dwarf_Die, depth))
            : NULL;
    if (declaration && !declaration->origin_file && *frame.file) {
        set_origin(dwarf, declaration, frame.file, 0);
        Dwarf_Die origin = vp_dwarf_origin(&g_array_index(dwarf->chain, Dwarf_Die, depth));
        if (!vp_dwarf_unit_copies(unit, &origin) && !vp_alias_is_mangled(frame.raw_name))
            declaration->origin_order = vp_dwarf_telling_line(dwarf, unit, depth, &frame);
    }
    frame.origin_file = declaration && declaration->origin_file ? declaration->origin_file : "";
    frame.origin_order = declaration ? declaration->origin_order : 0;
    if (!frame.function_line && frame.origin_order) {
        frame.function_file = frame.origin_file;
        frame.function_line = (guint)frame.origin_order;
    }
    g_array_append_val(frames, frame);
}

/* For the scopes in `dwarf->chain`. */
static void append_frames(VpDwarf *dwarf, VpDwarfUnit *unit, guint64 elf_vaddr, gboolean is_folded,
                          GArray *frames)
{
    VpImageFrame frame = {.raw_name = "", .function_file = "", .file = ""};
    guint depth = 0;
    const VpImageFrame *outermost = NULL;
    for (guint i = 0; i < dwarf->chain->len; i++) {
        Dwarf_Die *scope = &g_array_index(dwarf->chain, Dwarf_Die, i);
        VpImageFrame *declaration = declaration_of(dwarf, unit, scope);
        if (i > 0 && !*declaration->raw_name)
            continue;
        if (i > 0) {
            vp_dwarf_locate_call(dwarf, scope, &frame);
            append_frame(dwarf, unit, depth, frame, frames);
        }
        depth = i;
        frame = *declaration;
        if (i == 0) {
            outermost = declaration;
            frame.function_offset = vp_dwarf_entry(scope) + dwarf->shift;
        }
    }
    vp_line_table_lookup(vp_dwarf_unit_lines(unit), dwarf->debug, elf_vaddr - dwarf->shift,
                         is_folded ? outermost : NULL, &frame);
    append_frame(dwarf, unit, depth, frame, frames);
}

void vp_dwarf_lookup(VpDwarf *dwarf, guint64 elf_vaddr, GArray *frames)
{
    VpDwarfUnit *unit = vp_dwarf_unit_at(dwarf, elf_vaddr);
    if (!unit)
        return;
    g_array_set_size(dwarf->chain, 0);
    vp_dwarf_unit_scopes(unit, elf_vaddr - dwarf->shift, NULL, dwarf->chain);
    append_frames(dwarf, unit, elf_vaddr, FALSE, frames);
}

void vp_dwarf_describe_symbol(VpDwarf *dwarf, const VpElfSymbol *symbol, VpImageFrame *frame)
{
    vp_symbol_functions_describe(dwarf->symbol_functions, symbol, frame);
    VpDwarfUnit *unit =
        *frame->origin_file ? vp_dwarf_unit_at(dwarf, frame->function_offset) : NULL;
    const char *path = unit ? vp_line_table_opening_path(vp_dwarf_unit_lines(unit), dwarf->debug,
                                                         frame->function_offset - dwarf->shift)
                            : "";
    if (*path)
        set_origin(dwarf, frame, path, 0);
}

void vp_dwarf_lookup_folded(VpDwarf *dwarf, guint64 elf_vaddr, VpFolded *folded, GArray *frames)
{
    VpDwarfUnit *unit = folded->die.addr ? vp_dwarf_unit_of(dwarf, folded->die.cu) : NULL;
    VpImageFrame frame = {.raw_name = "", .function_file = "", .file = "", .origin_file = ""};
    guint first = frames->len;
    if (unit) {
        g_array_set_size(dwarf->chain, 0);
        vp_dwarf_unit_scopes(unit, elf_vaddr - dwarf->shift, &folded->die, dwarf->chain);
        if (!dwarf->chain->len)
            g_array_append_val(dwarf->chain, folded->die);
        append_frames(dwarf, unit, elf_vaddr, TRUE, frames);
    } else {
        if (folded->symbol)
            vp_symbol_functions_describe(dwarf->symbol_functions, folded->symbol, &frame);
        g_array_append_val(frames, frame);
    }
    g_array_index(frames, VpImageFrame, first).raw_name = folded->raw_name;
}

char *vp_dwarf_source_md5(VpDwarf *dwarf, guint64 elf_vaddr, const char *path)
{
    VpDwarfUnit *unit = vp_dwarf_unit_at(dwarf, elf_vaddr);
    const guint8 *md5 = unit ? vp_line_table_md5(vp_dwarf_unit_lines(unit), path) : NULL;
    return md5 ? vp_hex(md5, VP_MD5_SIZE) : NULL;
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
