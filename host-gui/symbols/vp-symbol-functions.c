/* A symbol table lists each source file's local symbols behind the file's name:
 *
 *     FILE audio.c     update  update.cold
 *     FILE vision.c    update.isra.0  plan.part.0
 *     global           plan
 *
 * That is three functions: an update of each file, and plan with its part. */
#include "vp-symbol-functions.h"

#include "vp-alias.h"

enum {
    /* How many functions may lie between a global one and the copies that gcc puts before it. */
    FARTHEST_ORIGINAL = 64,
    /* Comparing namesakes takes quadratic time. No real program has more. */
    MAX_NAMESAKES = 4096,
};

typedef struct {
    const VpElfSymbol *symbol;
    gboolean is_part;
    const VpElfSymbol *owner; /* the symbol that stands for its function; NULL until needed */
} Namesake;

struct VpSymbolFunctions {
    VpElfSymbols *symbols;
    GHashTable *by_stem; /* a GArray of Namesake; NULL until needed */
    GStringChunk *strings;
};

VpSymbolFunctions *vp_symbol_functions_new(VpElfSymbols *symbols)
{
    VpSymbolFunctions *functions = g_new0(VpSymbolFunctions, 1);
    functions->symbols = symbols;
    functions->strings = g_string_chunk_new(4096);
    return functions;
}

void vp_symbol_functions_free(VpSymbolFunctions *functions)
{
    g_clear_pointer(&functions->by_stem, g_hash_table_unref);
    g_string_chunk_free(functions->strings);
    g_free(functions);
}

static const char *stem_of(VpSymbolFunctions *functions, const char *name)
{
    if (!strchr(name, '.') || g_str_has_suffix(name, "@plt"))
        return name;
    g_autofree char *stem = vp_alias_stem(name);
    return g_str_equal(stem, name) ? name : g_string_chunk_insert_const(functions->strings, stem);
}

/* By the one-definition rule, a C++ name that other files can use means one function. */
static gboolean may_have_namesakes(const char *name)
{
    return !g_str_has_suffix(name, "@plt") &&
           (!vp_alias_is_mangled(name) || vp_alias_is_internal(name));
}

static void index_symbols(VpSymbolFunctions *functions)
{
    functions->by_stem =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    const GPtrArray *all = vp_elf_symbols_all(functions->symbols);
    for (guint i = 0; i < all->len; i++) {
        const VpElfSymbol *symbol = all->pdata[i];
        if (!may_have_namesakes(symbol->name))
            continue;
        const char *stem = stem_of(functions, symbol->name);
        GArray *namesakes = g_hash_table_lookup(functions->by_stem, stem);
        if (!namesakes) {
            namesakes = g_array_new(FALSE, FALSE, sizeof(Namesake));
            g_hash_table_insert(functions->by_stem, (gpointer)stem, namesakes);
        }
        Namesake namesake = {symbol, stem != symbol->name};
        if (namesakes->len < MAX_NAMESAKES)
            g_array_append_val(namesakes, namesake);
    }
}

static gboolean is_cold(const VpElfSymbol *symbol)
{
    return strstr(symbol->name, ".cold") != NULL;
}

/* Whether no other file's code is known to lie between the two. */
static gboolean leads_up_to(VpElfSymbols *symbols, const VpElfSymbol *part,
                            const VpElfSymbol *global)
{
    const VpElfSymbol *next = part;
    for (guint step = 0; step < FARTHEST_ORIGINAL; step++) {
        next = vp_elf_symbols_next(symbols, next->start);
        if (!next || next->start >= global->start || (next->unit && next->unit != part->unit))
            break;
    }
    return next && next->start == global->start;
}

static const VpElfSymbol *owner_of_part(VpElfSymbols *symbols, const GArray *namesakes,
                                        const VpElfSymbol *part)
{
    const VpElfSymbol *first = NULL, *first_copy = NULL, *global = NULL;
    for (guint i = 0; i < namesakes->len; i++) {
        const Namesake *other = &g_array_index(namesakes, Namesake, i);
        gboolean same_file = other->symbol->unit == part->unit;
        if (same_file && !other->is_part)
            return other->symbol;
        if (same_file && !first)
            first = other->symbol;
        if (same_file && !first_copy && !is_cold(other->symbol))
            first_copy = other->symbol;
        if (!other->symbol->unit && !other->is_part)
            global = other->symbol;
    }
    if (global && (!first_copy || leads_up_to(symbols, first_copy, global)))
        return global;
    return first_copy ? first_copy : first ? first : part;
}

static void find_owners(VpElfSymbols *symbols, GArray *namesakes)
{
    for (guint i = 0; i < namesakes->len && !g_array_index(namesakes, Namesake, i).owner; i++) {
        Namesake *namesake = &g_array_index(namesakes, Namesake, i);
        namesake->owner = namesake->is_part ? owner_of_part(symbols, namesakes, namesake->symbol)
                                            : namesake->symbol;
    }
}

static const VpElfSymbol *owner_of(const GArray *namesakes, const VpElfSymbol *symbol)
{
    for (guint i = 0; i < namesakes->len; i++) {
        const Namesake *namesake = &g_array_index(namesakes, Namesake, i);
        if (namesake->symbol->start == symbol->start && namesake->symbol->unit == symbol->unit)
            return namesake->owner;
    }
    return symbol;
}

/* Its number, from 1, among the functions that its file's name does not tell apart; 0 if alone. */
static guint rank_of(const GArray *namesakes, const VpElfSymbol *owner)
{
    guint before = 0, others = 0;
    for (guint i = 0; i < namesakes->len; i++) {
        const Namesake *other = &g_array_index(namesakes, Namesake, i);
        if (other->owner == other->symbol && other->symbol->start != owner->start &&
            g_str_equal(other->symbol->file, owner->file)) {
            others++;
            before += other->symbol->start < owner->start;
        }
    }
    return others ? before + 1 : 0;
}

void vp_symbol_functions_describe(VpSymbolFunctions *functions, const VpElfSymbol *symbol,
                                  VpImageFrame *frame)
{
    frame->raw_name = stem_of(functions, symbol->name);
    frame->function_offset = symbol->start;
    frame->origin_file = "";
    frame->origin_order = 0;
    if (!may_have_namesakes(symbol->name))
        return;
    if (!functions->by_stem)
        index_symbols(functions);
    GArray *namesakes = g_hash_table_lookup(functions->by_stem, frame->raw_name);
    if (!namesakes)
        return;
    find_owners(functions->symbols, namesakes);
    const VpElfSymbol *owner = owner_of(namesakes, symbol);
    frame->origin_file = owner->file;
    frame->origin_order = rank_of(namesakes, owner);
    if (is_cold(symbol))
        frame->function_offset = owner->start;
}
