/* Gives the functions of both sides the names by which they are compared. Copies and parts of a
 * function take its name. Functions whose names differ only in what a build numbers are a family,
 * within which vp-pairing.c finds each again; the old one then takes the new one's name. */
#include "vp-diff-private.h"
#include "vp-namesakes.h"
#include "vp-pairing.h"
#include "vp-stable-name.h"

#include <stdlib.h>

typedef struct {
    VpSibling sibling;
    guint64 dearest_period;
} Member;

typedef struct {
    GPtrArray *sides[2]; /* of Member */
} Family;

typedef struct {
    VpDiff *diff;
    gboolean is_after;
    const VpSelection *selection;
    const VpProfile *other;
    const char **names;
    GHashTable *members; /* by name */
    Member **member_of;  /* by function; NULL where the name is steady */
} Side;

static void side_clear(Side *side)
{
    g_hash_table_unref(side->members);
    g_free(side->member_of);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static void family_free(gpointer data)
{
    Family *family = data;
    g_ptr_array_unref(family->sides[0]);
    g_ptr_array_unref(family->sides[1]);
    g_free(family);
}

/* Takes the text. */
static const char *keep(VpDiff *diff, char *text)
{
    g_autofree char *taken = text;
    return g_string_chunk_insert(diff->strings, taken);
}

static void strip_names(VpDiff *diff, const char **names, guint32 count)
{
    for (guint32 i = 0; i < count; i++) {
        char *stripped = vp_stable_name_strip(names[i]);
        names[i] = stripped ? keep(diff, stripped) : names[i];
    }
}

/* What the other side has of a binary. */
typedef struct {
    const char *build;  /* an identity, if it has the same build; else NULL */
    const char *family; /* for its unnamed code; empty where it has no binary of that name */
} Kin;

static char *identity_of(const VpBinary *binary)
{
    return *binary->build_id ? g_strdup(binary->build_id)
           : binary->crc ? g_strdup_printf("%" G_GUINT64_FORMAT "-%x", binary->size, binary->crc)
                         : NULL;
}

static Kin *find_kin(const Side *side)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint32 i = 0; i < side->other->binaries.len; i++) {
        const VpBinary *binary = &side->other->binaries.at[i];
        g_hash_table_add(known, vp_stable_name_of_binary(binary->name));
        g_hash_table_add(known, identity_of(binary) ?: g_strdup(""));
    }
    const VpProfile *profile = side->selection->profile;
    Kin *kin = g_new0(Kin, profile->binaries.len);
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        g_autofree char *build = identity_of(&profile->binaries.at[i]);
        g_autofree char *name = vp_stable_name_of_binary(profile->binaries.at[i].name);
        kin[i].build = build && g_hash_table_contains(known, build)
                           ? keep(side->diff, g_steal_pointer(&build))
                           : NULL;
        kin[i].family =
            g_hash_table_contains(known, name) ? keep(side->diff, g_steal_pointer(&name)) : "";
    }
    return kin;
}

/* The address in "libc.so+0x1234", or in simpleperf's "libc.so[+1234]"; NULL for other names. */
static const char *address_in(const VpFunction *function)
{
    const char *plus = strrchr(function->plain_name, '+');
    return plus && function->flags & VP_FUNCTION_UNNAMED ? plus + 1 : NULL;
}

/* NULL for a steady name. */
static char *name_family(const VpFunction *function, const char *name, const Kin *kin)
{
    const char *address = address_in(function);
    if (!address)
        return kin->build ? NULL : vp_stable_name_blank(name);
    return kin->build ? g_strconcat(kin->build, "+", address, NULL)
                      : g_strconcat(kin->family, "+#", NULL);
}

/* With its numbers padded, so that 9 sorts before 10. */
static char *make_order(const VpFunction *function)
{
    const char *address = address_in(function);
    if (address)
        return g_strdup_printf("%016llx", strtoull(address, NULL, 16));
    GString *order = g_string_new(NULL);
    for (const char *at = function->name; *at;) {
        gsize digits = strspn(at, "0123456789");
        if (digits)
            g_string_append_c(order, (char)('0' + MIN(digits, 9)));
        g_string_append_len(order, at, (gssize)MAX(digits, 1));
        at += MAX(digits, 1);
    }
    return g_string_free(order, FALSE);
}

static Member *add_member(Side *side, GHashTable *families, const char *family_name, guint32 id)
{
    Family *family = g_hash_table_lookup(families, family_name);
    if (!family) {
        family = g_memdup2(&(Family){{g_ptr_array_new(), g_ptr_array_new()}}, sizeof *family);
        g_hash_table_insert(families, g_strdup(family_name), family);
    }
    Member *member = g_new0(Member, 1);
    member->sibling.name = side->names[id];
    member->sibling.order =
        keep(side->diff, make_order(&side->selection->profile->functions.at[id]));
    g_hash_table_insert(side->members, (gpointer)side->names[id], member);
    g_ptr_array_add(family->sides[side->is_after], member);
    return member;
}

/* Of a stack and all that grow from it. */
typedef struct {
    VpCost cost;
    guint32 caller; /* the nearest function with a steady name towards the root */
    guint32 callee; /* and along the dearest way from it */
    guint64 callee_period;
} Branch;

static Branch *measure_branches(const Side *side)
{
    const VpProfile *profile = side->selection->profile;
    Branch *branches = g_new(Branch, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        guint32 caller = parent == VP_NONE ? VP_NONE : profile->calls[parent].function;
        branches[id] = (Branch){.caller = caller != VP_NONE && side->member_of[caller]
                                              ? branches[parent].caller
                                              : caller,
                                .callee = VP_NONE};
    }
    for (guint32 i = 0; i < side->selection->bucket_count; i++) {
        const VpBucket *bucket = &side->selection->buckets[i];
        vp_cost_add(&branches[bucket->stack].cost, bucket->cost);
    }
    for (guint32 id = profile->stacks.len; id-- > 0;) {
        guint32 parent = profile->stacks.at[id].parent, function = profile->calls[id].function;
        if (parent == VP_NONE)
            continue;
        vp_cost_add(&branches[parent].cost, branches[id].cost);
        if (branches[id].cost.period > branches[parent].callee_period) {
            branches[parent].callee_period = branches[id].cost.period;
            branches[parent].callee = side->member_of[function] ? branches[id].callee : function;
        }
    }
    return branches;
}

static guint hash_name(const Side *side, guint32 function)
{
    return function == VP_NONE ? 0 : g_str_hash(side->names[function]);
}

static void measure_members(const Side *side)
{
    const VpProfile *profile = side->selection->profile;
    g_autofree Branch *branches = measure_branches(side);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        Member *member = side->member_of[profile->calls[id].function];
        const Branch *branch = &branches[id];
        if (!member || !branch->cost.period)
            continue;
        member->sibling.share += vp_cost_share(branch->cost, side->selection->total);
        member->sibling.samples += (double)branch->cost.samples;
        if (branch->cost.period <= member->dearest_period)
            continue;
        member->dearest_period = branch->cost.period;
        /* A stray sample in an interrupt makes no callee. */
        guint32 callee = branch->callee_period > branch->cost.period / 4 ? branch->callee : VP_NONE;
        member->sibling.surroundings =
            31 * hash_name(side, branch->caller) + hash_name(side, callee);
    }
}

static Side side_make(VpDiff *diff, gboolean is_after, GHashTable *families)
{
    const VpSelection *selection = is_after ? diff->after : diff->before;
    const VpProfile *profile = selection->profile;
    Side side = {diff,
                 is_after,
                 selection,
                 (is_after ? diff->before : diff->after)->profile,
                 is_after ? diff->after_names : diff->before_names,
                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                 g_new0(Member *, profile->functions.len)};
    g_autofree Kin *kin = find_kin(&side);
    for (guint32 id = 0; id < profile->functions.len; id++) {
        const VpFunction *function = &profile->functions.at[id];
        g_autofree char *family = name_family(function, side.names[id], &kin[function->binary]);
        if (family)
            side.member_of[id] = g_hash_table_lookup(side.members, side.names[id])
                                     ?: add_member(&side, families, family, id);
    }
    if (g_hash_table_size(side.members))
        measure_members(&side);
    return side;
}

static void pair_family(gpointer name, gpointer value, gpointer unused)
{
    Family *family = value;
    for (int side = 0; side < 2; side++)
        for (guint i = family->sides[side]->len; i-- > 0;)
            if (((Member *)family->sides[side]->pdata[i])->sibling.share <= 0)
                g_ptr_array_remove_index_fast(family->sides[side], i);
    vp_pair_siblings(family->sides[0], family->sides[1]);
}

static void pair_families(VpDiff *diff)
{
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free);
    g_auto(Side) old = side_make(diff, FALSE, families);
    g_auto(Side) new = side_make(diff, TRUE, families);
    g_hash_table_foreach(families, pair_family, NULL);
    for (guint32 id = 0; id < diff->before->profile->functions.len; id++) {
        const Member *member = old.member_of[id];
        const Member *heir = member ? g_hash_table_lookup(new.members, old.names[id]) : NULL;
        if (member && member->sibling.partner)
            old.names[id] = member->sibling.partner->name;
        else if (heir && heir->sibling.partner)
            old.names[id] = keep(diff, g_strconcat(old.names[id], " [old]", NULL));
    }
}

void vp_diff_match_names(VpDiff *diff)
{
    const VpProfile *before = diff->before->profile, *after = diff->after->profile;
    diff->before_names = vp_namesakes_match(before, after, diff->strings);
    diff->after_names = g_new(const char *, after->functions.len);
    for (guint32 id = 0; id < after->functions.len; id++)
        diff->after_names[id] = after->functions.at[id].name;
    if (before == after)
        return;
    strip_names(diff, diff->before_names, before->functions.len);
    strip_names(diff, diff->after_names, after->functions.len);
    pair_families(diff);
}
