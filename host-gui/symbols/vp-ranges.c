#include "vp-ranges.h"

#include "vp-bisect.h"

typedef struct {
    VpRange range;
    guint64 reach; /* the highest end so far, which tells a backward search when to stop */
} Entry;

struct VpRanges {
    GArray *entries;
    GCompareFunc compare;
    gboolean sorted;
};

VpRanges *vp_ranges_new(GCompareFunc compare)
{
    VpRanges *ranges = g_new0(VpRanges, 1);
    ranges->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    ranges->compare = compare;
    return ranges;
}

void vp_ranges_free(VpRanges *ranges)
{
    g_array_unref(ranges->entries);
    g_free(ranges);
}

void vp_ranges_add(VpRanges *ranges, guint64 start, guint64 end, gpointer data)
{
    Entry entry = {{start, end, data}, 0};
    g_array_append_val(ranges->entries, entry);
    ranges->sorted = FALSE;
}

static int compare_entries(gconstpointer left, gconstpointer right, gpointer data)
{
    const VpRange *a = left;
    const VpRange *b = right;
    const VpRanges *ranges = data;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return ranges->compare ? ranges->compare(a->data, b->data) : 0;
}

static Entry *entry_at(const VpRanges *ranges, guint index)
{
    return &g_array_index(ranges->entries, Entry, index);
}

static void sort(VpRanges *ranges)
{
    g_array_sort_with_data(ranges->entries, compare_entries, ranges);
    guint64 reach = 0;
    for (guint i = 0; i < ranges->entries->len; i++) {
        reach = MAX(reach, entry_at(ranges, i)->range.end);
        entry_at(ranges, i)->reach = reach;
    }
    ranges->sorted = TRUE;
}

/* How many ranges start at or before `address`. */
static guint count_until(VpRanges *ranges, guint64 address)
{
    if (!ranges->sorted)
        sort(ranges);
    return VP_BISECT(i, 0, ranges->entries->len, entry_at(ranges, i)->range.start <= address);
}

const VpRange *vp_ranges_find(VpRanges *ranges, guint64 address)
{
    for (guint i = count_until(ranges, address); i-- && entry_at(ranges, i)->reach > address;) {
        if (entry_at(ranges, i)->range.end > address)
            return &entry_at(ranges, i)->range;
    }
    return NULL;
}

GPtrArray *vp_ranges_find_all(VpRanges *ranges, guint64 address)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = count_until(ranges, address); i-- && entry_at(ranges, i)->reach > address;) {
        if (entry_at(ranges, i)->range.end > address)
            g_ptr_array_add(found, entry_at(ranges, i)->range.data);
    }
    return found;
}

const VpRange *vp_ranges_floor(VpRanges *ranges, guint64 address)
{
    guint count = count_until(ranges, address);
    return count ? &entry_at(ranges, count - 1)->range : NULL;
}

const VpRange *vp_ranges_next(VpRanges *ranges, guint64 address)
{
    guint count = count_until(ranges, address);
    return count < ranges->entries->len ? &entry_at(ranges, count)->range : NULL;
}
