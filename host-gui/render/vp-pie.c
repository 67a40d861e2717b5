#include "vp-pie.h"

#include "vp-id-index.h"
#include "vp-text.h"

/* A function in a thread, with what it belongs to at each level. */
typedef struct {
    guint32 ids[VP_PIE_FUNCTION + 1];
    VpCost cost;
} Entry;

/* A slice while the pie is made, with its run of the sorted entries. */
typedef struct {
    VpPieSlice slice;
    guint32 first_entry;
    guint32 end_entry;
} Part;

static int compare_entries(const void *a, const void *b)
{
    const Entry *first = a, *second = b;
    for (int level = VP_PIE_PROCESS; level <= VP_PIE_FUNCTION; level++)
        if (first->ids[level] != second->ids[level])
            return first->ids[level] < second->ids[level] ? -1 : 1;
    return 0;
}

static int compare_parts(const void *a, const void *b)
{
    const VpPieSlice *first = a, *second = b;
    return VP_COMPARE(second->cost.period, first->cost.period) ?: VP_COMPARE(first->id, second->id);
}

/* By thread: the first thread of the same process. */
static guint32 *find_leaders(const VpProfile *profile)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint32 *leaders = g_new(guint32, profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        const VpThread *thread = &profile->threads.at[i];
        char *key = g_strdup_printf("%d %s", thread->pid, thread->process_name);
        gpointer leader = NULL;
        if (!g_hash_table_lookup_extended(known, key, NULL, &leader))
            leader = GUINT_TO_POINTER(i);
        g_hash_table_insert(known, key, leader);
        leaders[i] = GPOINTER_TO_UINT(leader);
    }
    return leaders;
}

static gboolean same_entry(gconstpointer entries, guint32 id, gconstpointer wanted)
{
    return compare_entries((const Entry *)entries + id, wanted) == 0;
}

static GArray *sort_entries(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree guint32 *leaders = find_leaders(profile);
    g_auto(VpIdIndex) index = {0};
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        guint32 function = profile->calls[bucket->stack].function;
        Entry entry = {{0, leaders[bucket->thread], bucket->thread,
                        profile->functions.at[function].binary, function}};
        guint32 id = vp_id_index_intern(&index, vp_id_hash(bucket->thread, function), same_entry,
                                        entries->data, &entry, entries->len);
        if (id == entries->len)
            g_array_append_val(entries, entry);
        vp_cost_add(&g_array_index(entries, Entry, id).cost, bucket->cost);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static const char *name_of(const VpProfile *profile, VpPieLevel level, guint32 id)
{
    const char *name = level == VP_PIE_PROCESS  ? profile->threads.at[id].process_name
                       : level == VP_PIE_THREAD ? profile->threads.at[id].name
                       : level == VP_PIE_BINARY ? profile->binaries.at[id].name
                                                : profile->functions.at[id].name;
    return *name ? name : VP_UNKNOWN_NAME;
}

static void add_children(GArray *parts, guint32 parent, const Entry *entries,
                         const VpProfile *profile)
{
    Part whole = g_array_index(parts, Part, parent);
    VpPieLevel level = whole.slice.level + 1;
    guint32 first_child = parts->len;
    for (guint32 i = whole.first_entry; i < whole.end_entry;) {
        guint32 id = entries[i].ids[level];
        Part part = {{level, id, parent, .name = name_of(profile, level, id)}, i};
        for (; i < whole.end_entry && entries[i].ids[level] == id; i++)
            vp_cost_add(&part.slice.cost, entries[i].cost);
        part.end_entry = i;
        g_array_append_val(parts, part);
    }
    VpPieSlice *slice = &g_array_index(parts, Part, parent).slice;
    slice->first_child = first_child;
    slice->child_count = parts->len - first_child;
    qsort(&g_array_index(parts, Part, first_child), slice->child_count, sizeof(Part),
          compare_parts);
}

VpPie *vp_pie_new(const VpSelection *selection)
{
    g_autoptr(GArray) entries = sort_entries(selection);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    Part all = {
        {VP_PIE_ALL, VP_NONE, VP_NONE, .name = "All", .cost = selection->total}, 0, entries->len};
    g_array_append_val(parts, all);
    for (guint32 i = 0; i < parts->len; i++)
        if (g_array_index(parts, Part, i).slice.level != VP_PIE_FUNCTION)
            add_children(parts, i, (const Entry *)entries->data, selection->profile);

    VpPie *pie = g_new(VpPie, 1);
    *pie = (VpPie){vp_selection_ref(selection), g_new(VpPieSlice, parts->len), parts->len};
    for (guint32 i = 0; i < parts->len; i++)
        pie->slices[i] = g_array_index(parts, Part, i).slice;
    return pie;
}

void vp_pie_free(VpPie *pie)
{
    vp_selection_unref(pie->selection);
    g_free(pie->slices);
    g_free(pie);
}

guint32 vp_pie_match(const VpPie *pie, const VpPie *other, guint32 slice)
{
    if (slice == 0)
        return 0;
    guint32 parent = vp_pie_match(pie, other, other->slices[slice].parent);
    if (pie->slices[parent].level + 1 != other->slices[slice].level)
        return parent;
    g_autofree char *wanted = vp_pie_label(other, slice);
    for (guint32 i = 0; i < pie->slices[parent].child_count; i++) {
        guint32 child = pie->slices[parent].first_child + i;
        g_autofree char *label = vp_pie_label(pie, child);
        if (g_str_equal(label, wanted))
            return child;
    }
    return parent;
}

const char *vp_pie_parts_name(const VpPie *pie, guint32 slice)
{
    static const char *const names[] = {"Processes", "Threads", "Binaries", "Functions", ""};
    return names[pie->slices[slice].level];
}

char *vp_pie_label(const VpPie *pie, guint32 slice)
{
    const VpPieSlice *at = &pie->slices[slice];
    if (at->level == VP_PIE_FUNCTION)
        return vp_text_short_name(at->name);
    gint32 tid = at->level == VP_PIE_THREAD ? pie->selection->profile->threads.at[at->id].tid : -1;
    /* Threads often share a name. */
    g_autofree char *numbered = tid < 0 ? NULL : g_strdup_printf("%s (%d)", at->name, tid);
    return vp_text_printable(numbered ? numbered : at->name);
}
