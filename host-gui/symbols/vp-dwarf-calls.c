/* Which of several folded functions a call meant. Optimising compilers note for each direct call
 * the address that it returns to and the function that the source names (DWARF 5, section 3.4). */
#include "vp-dwarf-private.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 512
};

static void list_calls(Dwarf_Die *scope, guint depth, GArray *calls)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            g_array_append_val(calls, die);
        else if (tag != DW_TAG_subprogram)
            list_calls(&die, depth + 1, calls);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Of Dwarf_Die. */
static GArray *calls_of(Dwarf_Die *function)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    list_calls(function, 0, calls);
    return calls;
}

/* The index of the call whose last byte lies at an address, or the number of calls. */
static guint index_of_call(const VpDwarf *dwarf, const GArray *calls, guint64 call_vaddr)
{
    for (guint i = 0; i < calls->len; i++) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        Dwarf_Attribute attribute;
        Dwarf_Addr returns_to = 0;
        if ((dwarf_attr(call, DW_AT_call_return_pc, &attribute) ||
             dwarf_attr(call, DW_AT_low_pc, &attribute)) &&
            dwarf_formaddr(&attribute, &returns_to) == 0 &&
            returns_to + dwarf->shift == call_vaddr + 1)
            return i;
    }
    return calls->len;
}

static gboolean find_callee(VpDwarf *dwarf, guint64 call_vaddr, guint32 variant, Dwarf_Die *callee)
{
    VpDwarfUnit *unit = vp_dwarf_unit_at(dwarf, call_vaddr);
    g_array_set_size(dwarf->chain, 0);
    if (unit)
        vp_dwarf_unit_scopes(unit, call_vaddr - dwarf->shift, NULL, dwarf->chain);
    if (!dwarf->chain->len)
        return FALSE;
    g_autoptr(GArray) calls = calls_of(&g_array_index(dwarf->chain, Dwarf_Die, 0));
    guint index = index_of_call(dwarf, calls, call_vaddr);
    if (index == calls->len)
        return FALSE;

    /* A caller that is folded itself may have lost its addresses, but makes as many calls. */
    const GArray *fold = vp_dwarf_fold_at(dwarf, call_vaddr);
    VpFolded *folded = vp_fold_find(fold, variant);
    g_autoptr(GArray) own = folded && folded->die.addr ? calls_of(&folded->die) : NULL;
    if (fold && (!own || own->len != calls->len))
        return FALSE;
    if (own && index_of_call(dwarf, own, call_vaddr) < own->len)
        index = index_of_call(dwarf, own, call_vaddr);

    Dwarf_Die *call = &g_array_index(own ? own : calls, Dwarf_Die, index);
    Dwarf_Attribute attribute;
    return (dwarf_attr(call, DW_AT_call_origin, &attribute) ||
            dwarf_attr(call, DW_AT_abstract_origin, &attribute)) &&
           dwarf_formref_die(&attribute, callee);
}

/* 0 if it is another function; the higher, the surer that it is no namesake. */
static guint rate(VpDwarf *dwarf, VpFolded *folded, VpDwarf *caller, Dwarf_Die *callee)
{
    if (!vp_dwarf_is_named(caller, callee, folded->raw_name, folded->name))
        return 0;
    if (dwarf == caller && folded->die.addr &&
        vp_dwarf_is_declared_alike(dwarf, &folded->die, callee))
        return 3;
    if (dwarf_hasattr_integrate(callee, DW_AT_external))
        return folded->symbol && !folded->symbol->unit ? 2 : 1;
    return folded->symbol && vp_dwarf_is_in_file_of(callee, folded->symbol) ? 2 : 1;
}

guint32 vp_dwarf_choose_variant(VpDwarf *dwarf, guint64 elf_vaddr, VpDwarf *caller,
                                guint64 call_vaddr, guint32 caller_variant)
{
    const GArray *fold = vp_dwarf_fold_at(dwarf, elf_vaddr);
    Dwarf_Die callee;
    if (!fold || !find_callee(caller, call_vaddr, caller_variant, &callee))
        return 0;
    guint32 variant = 0;
    for (guint i = 0, best = 0; i < fold->len; i++) {
        VpFolded *folded = &g_array_index(fold, VpFolded, i);
        guint rating = rate(dwarf, folded, caller, &callee);
        if (rating >= best)
            variant = rating > best ? folded->variant : 0;
        best = MAX(best, rating);
    }
    return variant;
}
