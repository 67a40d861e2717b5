/* Qualified names, such as ns::Type::method, for functions that have no linkage name. DWARF leads
 * only from parents to children, so the children of each scope on the way are listed once. */
#include "vp-bisect.h"
#include "vp-dwarf-private.h"

#include <dwarf.h>

/* A bound on damaged files, whose references may form loops. */
enum {
    MAX_STEPS = 64
};

static const GPtrArray *children_of(VpDwarf *dwarf, Dwarf_Die *parent)
{
    GPtrArray *children = g_hash_table_lookup(dwarf->children, parent->addr);
    if (children)
        return children;
    children = g_ptr_array_new();
    g_hash_table_insert(dwarf->children, parent->addr, children);
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die))
        g_ptr_array_add(children, die.addr);
    return children;
}

/* The child that is `die` or holds it: the last that does not lie behind it. */
static void *child_towards(const GPtrArray *children, const Dwarf_Die *die)
{
    guint behind = VP_BISECT(i, 0, children->len, children->pdata[i] <= die->addr);
    return behind ? children->pdata[behind - 1] : NULL;
}

/* False at the top of the unit. */
static gboolean step_to_parent(VpDwarf *dwarf, Dwarf_Die *die)
{
    Dwarf_Die parent;
    if (!dwarf_diecu(die, &parent, NULL, NULL))
        return FALSE;
    for (guint depth = 0;; depth++) {
        void *child = child_towards(children_of(dwarf, &parent), die);
        if (!child)
            return FALSE;
        if (child == die->addr) {
            *die = parent;
            return depth > 0;
        }
        parent = (Dwarf_Die){.addr = child, .cu = die->cu};
    }
}

/* A definition may stand anywhere; the declaration stands in its scope. */
static gboolean step_to_declaration(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declaration;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &attribute) &&
        !dwarf_attr(die, DW_AT_specification, &attribute))
        return FALSE;
    if (!dwarf_formref_die(&attribute, &declaration))
        return FALSE;
    *die = declaration;
    return TRUE;
}

static void prepend_scope(GString *name, Dwarf_Die *scope)
{
    int tag = dwarf_tag(scope);
    const char *own = dwarf_diename(scope);
    if (tag == DW_TAG_lexical_block)
        return;
    g_autofree char *made_up = NULL;
    if (!own && tag == DW_TAG_namespace) {
        own = "(anonymous namespace)";
    } else if (!own) {
        /* The line keeps the lambdas of one function apart. */
        int line = 0;
        dwarf_decl_line(scope, &line);
        const char *kind = g_str_has_prefix(name->str, "operator()") ? "lambda" : "unnamed type";
        own = made_up =
            line ? g_strdup_printf("{%s:%d}", kind, line) : g_strdup_printf("{%s}", kind);
    }
    g_string_prepend(name, "::");
    g_string_prepend(name, own);
}

char *vp_dwarf_qualified_name(VpDwarf *dwarf, Dwarf_Die *function)
{
    GString *name = g_string_new(dwarf_diename(function));
    Dwarf_Die die = *function;
    for (int step = 0; name->len && step < MAX_STEPS; step++) {
        if (step_to_declaration(&die))
            continue;
        if (!step_to_parent(dwarf, &die))
            break;
        prepend_scope(name, &die);
    }
    return g_string_free(name, FALSE);
}
