/* Tells apart inlined functions that have one short name and one file, such as A::Update and
 * B::Update. Copies of a function have code from overlapping lines, and two functions never do. */
#include "vp-dwarf-private.h"

enum {
    MAX_PROBES = 128, /* of each address range of a copy */
    MAX_RANGES = 64,
};

typedef struct {
    guint first, last;
    guint telling; /* the first line of the first copy that was seen */
} Extent;

/* Widens the extent by the line that the scope at `depth` is at, in its own code or at a call. */
static void probe(VpDwarf *dwarf, VpDwarfUnit *unit, guint64 debug_vaddr, guint depth,
                  const char *file, Extent *extent)
{
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    vp_dwarf_unit_scopes(unit, debug_vaddr, NULL, chain);
    if (chain->len <= depth || g_array_index(chain, Dwarf_Die, depth).addr !=
                                   g_array_index(dwarf->chain, Dwarf_Die, depth).addr)
        return;
    VpImageFrame at = {.file = ""};
    if (chain->len > depth + 1)
        vp_dwarf_locate_call(dwarf, &g_array_index(chain, Dwarf_Die, depth + 1), &at);
    else
        vp_line_table_lookup(vp_dwarf_unit_lines(unit), dwarf->debug, debug_vaddr, NULL, &at);
    if (at.line && g_str_equal(at.file, file)) {
        extent->first = MIN(extent->first, at.line);
        extent->last = MAX(extent->last, at.line);
    }
}

static Extent measure(VpDwarf *dwarf, VpDwarfUnit *unit, guint depth, const VpImageFrame *frame)
{
    Extent extent = {frame->line ? frame->line : G_MAXUINT, frame->line};
    Dwarf_Die *scope = &g_array_index(dwarf->chain, Dwarf_Die, depth);
    Dwarf_Addr base = 0, start = 0, end = 0;
    ptrdiff_t at = 0;
    for (guint i = 0; i < MAX_RANGES && (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;
         i++) {
        guint64 size = end - MIN(start, end), step = MAX(size / MAX_PROBES, 2);
        for (guint64 count = 0; count < (size + 1) / step; count++)
            probe(dwarf, unit, start + count * step, depth, frame->file, &extent);
    }
    extent.telling = extent.first;
    return extent;
}

guint vp_dwarf_telling_line(VpDwarf *dwarf, VpDwarfUnit *unit, guint depth,
                            const VpImageFrame *frame)
{
    Extent extent = measure(dwarf, unit, depth, frame);
    if (!extent.last)
        return 0;
    g_autofree char *key = g_strconcat(frame->raw_name, "\n", frame->file, NULL);
    GArray *known = g_hash_table_lookup(dwarf->extents, key);
    if (!known) {
        known = g_array_new(FALSE, FALSE, sizeof(Extent));
        g_hash_table_insert(dwarf->extents, g_steal_pointer(&key), known);
    }
    for (guint i = 0; i < known->len; i++) {
        Extent *other = &g_array_index(known, Extent, i);
        if (other->first <= extent.last && extent.first <= other->last) {
            *other = (Extent){MIN(other->first, extent.first), MAX(other->last, extent.last),
                              other->telling};
            return other->telling;
        }
    }
    g_array_append_val(known, extent);
    return extent.telling;
}
