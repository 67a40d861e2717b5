/* Sorted by name, and then by path from its end, each namesake lies beside those whose paths are
 * most like its own. Its tag has one part more than it shares with either neighbour:
 *
 *   src/audio.c  a/left/util.c  a/right/util.c   ->   [audio.c]  [left/util.c]  [right/util.c]
 *
 * Between builds, two are paired where each is the other's likeliest; see likeness(). */
#include "vp-namesakes.h"

enum {
    /* Matching compares each with each. Larger groups go by their tags alone. */
    MAX_PAIRS = 1 << 20,
};

typedef struct {
    VpFunction *function;
    const char *file; /* what its tag is made from */
    gboolean in_kernel;
    guint rank, count; /* among the origins of its name in its file */
} Namesake;

static gboolean has_origin(const VpFunction *function)
{
    return *function->origin_file || function->origin_order;
}

static const char *file_of(const VpProfile *profile, const VpFunction *function)
{
    if (*function->origin_file)
        return function->origin_file;
    return *function->file ? function->file : profile->binaries.at[function->binary].name;
}

/* From their ends, so that paths with the same last parts are neighbours. */
static int compare_paths(const char *a, const char *b)
{
    gsize left_a = strlen(a), left_b = strlen(b);
    while (left_a && left_b && a[left_a - 1] == b[left_b - 1]) {
        left_a--;
        left_b--;
    }
    int next_a = !left_a ? 0 : a[left_a - 1] == '/' ? 1 : (guchar)a[left_a - 1] + 1;
    int next_b = !left_b ? 0 : b[left_b - 1] == '/' ? 1 : (guchar)b[left_b - 1] + 1;
    return VP_COMPARE(next_a, next_b);
}

/* How many parts two paths have in common at their ends. */
static guint common_parts(const char *a, const char *b)
{
    gsize left_a = strlen(a), left_b = strlen(b);
    guint parts = 0;
    for (; left_a && left_b && a[left_a - 1] == b[left_b - 1]; left_a--, left_b--)
        parts += a[left_a - 1] == '/';
    gboolean whole = (!left_a || a[left_a - 1] == '/') && (!left_b || b[left_b - 1] == '/');
    return parts + (whole && a[left_a] != '/');
}

static const char *last_parts(const char *path, guint parts)
{
    for (const char *at = path + strlen(path); at > path; at--)
        if (at[-1] == '/' && --parts == 0)
            return at;
    return path;
}

/* The kernel's functions are told from programs' anyway, in every view. */
static int compare_names(const Namesake *a, const Namesake *b)
{
    return VP_COMPARE(a->in_kernel, b->in_kernel)
               ?: strcmp(a->function->plain_name, b->function->plain_name);
}

static int compare_namesakes(gconstpointer left, gconstpointer right)
{
    const Namesake *a = left, *b = right;
    return compare_names(a, b)
               ?: compare_paths(a->file, b->file)
               ?: VP_COMPARE(a->function->origin_order, b->function->origin_order);
}

/* The namesakes of one name. */
typedef struct {
    Namesake *at;
    guint len;
} Group;

static Group group_at(const GArray *all, guint first)
{
    Group group = {&g_array_index(all, Namesake, first), 1};
    while (first + group.len < all->len && compare_names(group.at, group.at + group.len) == 0)
        group.len++;
    return group;
}

static void rank_origins(Group group)
{
    for (guint first = 0, end = 0; first < group.len; first = end) {
        for (end = first + 1; end < group.len && group.at[end].file == group.at[first].file; end++)
            group.at[end].rank =
                group.at[end - 1].rank +
                (group.at[end].function->origin_order != group.at[end - 1].function->origin_order);
        for (guint i = first; i < end; i++)
            group.at[i].count = group.at[end - 1].rank + 1;
    }
}

/* Of Namesake, sorted: the functions whose plain name is in `names`. */
static GArray *list_namesakes(const VpProfile *profile, GHashTable *names)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Namesake));
    for (guint32 id = 0; id < profile->functions.len && g_hash_table_size(names); id++) {
        VpFunction *function = &profile->functions.at[id];
        Namesake namesake = {function, file_of(profile, function),
                             vp_profile_function_is_kernel(profile, id)};
        if (g_hash_table_contains(names, function->plain_name))
            g_array_append_val(all, namesake);
    }
    g_array_sort(all, compare_namesakes);
    for (guint first = 0; first < all->len; first += group_at(all, first).len)
        rank_origins(group_at(all, first));
    return all;
}

static gboolean is_same_origin(const VpFunction *a, const VpFunction *b)
{
    return g_str_equal(a->origin_file, b->origin_file) && a->origin_order == b->origin_order;
}

static gboolean has_several_origins(Group group)
{
    for (guint i = 1; i < group.len; i++)
        if (!is_same_origin(group.at[0].function, group.at[i].function))
            return TRUE;
    return FALSE;
}

static char *make_tag(const Namesake *namesake, guint parts, gboolean with_order)
{
    const VpFunction *function = namesake->function;
    const char *file = last_parts(namesake->file, parts);
    if (!with_order || !function->origin_order)
        return g_strdup(file);
    if (namesake->in_kernel && !*function->origin_file)
        return g_strdup_printf("0x%" G_GINT64_MODIFIER "x", function->origin_order);
    return g_strdup_printf("%s%s%" G_GUINT64_FORMAT, file,
                           function->origin_order == function->line ? ":" : " #",
                           function->origin_order);
}

static const char *intern_tagged(VpProfile *profile, const char *name, const char *tag)
{
    g_autofree char *tagged = g_strdup_printf("%s [%s]", name, tag);
    return vp_profile_intern(profile, tagged);
}

static void tag_group(VpProfile *profile, Group group)
{
    for (guint first = 0, end = 0; first < group.len; first = end) {
        const char *file = group.at[first].file;
        while (end < group.len && group.at[end].file == file)
            end++;
        guint shared = MAX(first > 0 ? common_parts(file, group.at[first - 1].file) : 0,
                           end < group.len ? common_parts(file, group.at[end].file) : 0);
        for (const Namesake *namesake = group.at + first; namesake < group.at + end; namesake++) {
            VpFunction *function = namesake->function;
            g_autofree char *tag = make_tag(namesake, shared + 1, namesake->count > 1);
            function->name = intern_tagged(profile, function->plain_name, tag);
            function->raw_name = intern_tagged(profile, function->plain_raw_name, tag);
        }
    }
}

void vp_namesakes_tag(VpProfile *profile)
{
    g_autoptr(GHashTable) first_by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    for (guint32 id = 0; id < profile->functions.len; id++) {
        VpFunction *function = &profile->functions.at[id];
        const VpFunction *first = g_hash_table_lookup(first_by_name, function->plain_name);
        if (!first)
            g_hash_table_insert(first_by_name, (gpointer)function->plain_name, function);
        else if (!is_same_origin(first, function))
            g_hash_table_add(shared, (gpointer)function->plain_name);
    }
    g_autoptr(GArray) all = list_namesakes(profile, shared);
    for (guint first = 0; first < all->len; first += group_at(all, first).len)
        if (has_several_origins(group_at(all, first)))
            tag_group(profile, group_at(all, first));
}

gboolean vp_namesakes_fits_tag(const VpFunction *function, const char *tag)
{
    Namesake namesake = {(VpFunction *)function,
                         *function->origin_file ? function->origin_file : function->file};
    guint parts = common_parts(tag, tag);
    g_autofree char *brief = make_tag(&namesake, parts, FALSE);
    g_autofree char *whole = make_tag(&namesake, parts, TRUE);
    return g_str_equal(tag, brief) || g_str_equal(tag, whole);
}

/* 0 for two functions of different files. Otherwise the more of their paths agrees the higher, and
 * then the nearer they are: in rank where the file has as many on both sides, else in lines. */
static guint64 likeness(const Namesake *a, const Namesake *b)
{
    guint64 parts = common_parts(a->file, b->file);
    if (!has_origin(a->function) && !has_origin(b->function))
        parts++;
    guint64 first = a->count == b->count ? a->rank : a->function->origin_order;
    guint64 second = a->count == b->count ? b->rank : b->function->origin_order;
    guint64 distance = MIN(MAX(first, second) - MIN(first, second), G_MAXUINT32);
    return parts ? parts << 32 | (G_MAXUINT32 - distance) : 0;
}

typedef struct {
    const VpProfile *before, *after;
    const char **names;
    GStringChunk *strings;
} Matching;

static gboolean is_one_build(const Matching *matching, const Namesake *old, const Namesake *new)
{
    const char *build_id = matching->before->binaries.at[old->function->binary].build_id;
    return *build_id && *old->function->origin_file &&
           *new->function->origin_file &&g_str_equal(
               build_id, matching->after->binaries.at[new->function->binary].build_id) &&
           !old->function->line == !new->function->line;
}

/* Alone on both sides, it may have been moved to another file; but not within one build. */
static void match_lone(const Matching *matching, const Namesake *old, const Namesake *new)
{
    if (!is_one_build(matching, old, new) || is_same_origin(old->function, new->function))
        return;
    g_autofree char *tag =
        make_tag(old, common_parts(old->file, new->file) + 1, g_str_equal(old->file, new->file));
    g_autofree char *name = g_strdup_printf("%s [%s]", old->function->plain_name, tag);
    matching->names[old->function - matching->before->functions.at] =
        g_string_chunk_insert(matching->strings, name);
}

/* Pairs those that are each other's likeliest. */
static void match_groups(const Matching *matching, Group old, Group new)
{
    if (!has_several_origins(old) && !has_several_origins(new)) {
        match_lone(matching, old.at, new.at);
        return;
    }
    if ((guint64)old.len * new.len > MAX_PAIRS)
        return;
    g_autofree guint64 *best_of_new = g_new0(guint64, new.len);
    for (guint j = 0; j < new.len; j++)
        for (guint i = 0; i < old.len; i++)
            best_of_new[j] = MAX(best_of_new[j], likeness(&old.at[i], &new.at[j]));
    for (guint i = 0; i < old.len; i++) {
        guint64 best = 0;
        for (guint j = 0; j < new.len; j++) {
            guint64 like = likeness(&old.at[i], &new.at[j]);
            if (like > best && like == best_of_new[j]) {
                best = like;
                matching->names[old.at[i].function - matching->before->functions.at] =
                    new.at[j].function->name;
            }
        }
    }
}

static void add_names_with_origins(GHashTable *names, const VpProfile *profile)
{
    for (guint32 id = 0; id < profile->functions.len; id++)
        if (has_origin(&profile->functions.at[id]))
            g_hash_table_add(names, (gpointer)profile->functions.at[id].plain_name);
}

const char **vp_namesakes_match(const VpProfile *before, const VpProfile *after,
                                GStringChunk *strings)
{
    Matching matching = {before, after, g_new(const char *, before->functions.len), strings};
    for (guint32 id = 0; id < before->functions.len; id++)
        matching.names[id] = before->functions.at[id].name;
    if (before == after)
        return matching.names;

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    add_names_with_origins(names, before);
    add_names_with_origins(names, after);
    g_autoptr(GArray) olds = list_namesakes(before, names);
    g_autoptr(GArray) news = list_namesakes(after, names);
    for (guint i = 0, j = 0; i < olds->len && j < news->len;) {
        int order =
            compare_names(&g_array_index(olds, Namesake, i), &g_array_index(news, Namesake, j));
        if (order == 0)
            match_groups(&matching, group_at(olds, i), group_at(news, j));
        i += order <= 0 ? group_at(olds, i).len : 0;
        j += order >= 0 ? group_at(news, j).len : 0;
    }
    return matching.names;
}
