#include "vp-spaces.h"

#include "vp-bisect.h"
#include "vp-table.h"

typedef struct Space {
    VpLife life;           /* first, so that a life's address is its space's */
    struct Space *earlier; /* of the same pid */
    VP_TABLE(VpMapping) history;
    GArray *current; /* of VpMapping: what is left of the history, sorted and disjoint */
} Space;

struct VpSpaces {
    GPtrArray *all;
    GHashTable *latest; /* by pid */
};

static void space_free(gpointer data)
{
    Space *space = data;
    g_free(space->history.at);
    g_array_unref(space->current);
    g_free(space);
}

VpSpaces *vp_spaces_new(void)
{
    VpSpaces *spaces = g_new(VpSpaces, 1);
    spaces->all = g_ptr_array_new_with_free_func(space_free);
    spaces->latest = g_hash_table_new(NULL, NULL);
    return spaces;
}

void vp_spaces_free(VpSpaces *spaces)
{
    g_ptr_array_unref(spaces->all);
    g_hash_table_unref(spaces->latest);
    g_free(spaces);
}

static Space *latest_space(VpSpaces *spaces, gint32 pid)
{
    return g_hash_table_lookup(spaces->latest, GINT_TO_POINTER(pid));
}

static Space *space_at(VpSpaces *spaces, gint32 pid, guint64 time_ns)
{
    Space *space = latest_space(spaces, pid);
    while (space && space->life.start_ns > time_ns)
        space = space->earlier;
    return space;
}

static Space *begin_space(VpSpaces *spaces, gint32 pid, guint64 time_ns, Space *parent)
{
    Space *space = g_new0(Space, 1);
    space->life = (VpLife){pid, time_ns, G_MAXUINT64, (const VpLife *)parent};
    space->earlier = latest_space(spaces, pid);
    if (space->earlier)
        space->earlier->life.end_ns = time_ns;
    space->current = g_array_new(FALSE, FALSE, sizeof(VpMapping));
    g_ptr_array_add(spaces->all, space);
    g_hash_table_insert(spaces->latest, GINT_TO_POINTER(pid), space);
    return space;
}

void vp_spaces_fork(VpSpaces *spaces, gint32 pid, guint64 time_ns, gint32 parent_pid)
{
    if (pid != parent_pid)
        begin_space(spaces, pid, time_ns, space_at(spaces, parent_pid, time_ns));
}

void vp_spaces_exec(VpSpaces *spaces, gint32 pid, guint64 time_ns)
{
    begin_space(spaces, pid, time_ns, NULL);
}

VpLife vp_spaces_life(VpSpaces *spaces, gint32 pid, guint64 time_ns)
{
    const Space *space = space_at(spaces, pid, time_ns);
    return space ? space->life : (VpLife){pid, 0, G_MAXUINT64};
}

static VpMapping *piece(const Space *space, guint index)
{
    return &g_array_index(space->current, VpMapping, index);
}

static guint first_ending_after(const Space *space, guint64 runtime_addr)
{
    return VP_BISECT(i, 0, space->current->len, piece(space, i)->runtime_end <= runtime_addr);
}

static VpMapping clip(VpMapping mapping, guint64 runtime_start, guint64 runtime_end)
{
    if (runtime_start > mapping.runtime_start) {
        mapping.file_offset += runtime_start - mapping.runtime_start;
        mapping.runtime_start = runtime_start;
    }
    mapping.runtime_end = MIN(mapping.runtime_end, runtime_end);
    return mapping;
}

void vp_spaces_map(VpSpaces *spaces, gint32 pid, const VpMapping *mapping)
{
    if (mapping->runtime_end <= mapping->runtime_start)
        return;
    Space *space = latest_space(spaces, pid);
    if (!space)
        space = begin_space(spaces, pid, 0, NULL);
    vp_table_add(space->history, *mapping);

    guint first = first_ending_after(space, mapping->runtime_start), end = first;
    while (end < space->current->len && piece(space, end)->runtime_start < mapping->runtime_end)
        end++;
    VpMapping pieces[3];
    guint count = 0;
    if (first < end && piece(space, first)->runtime_start < mapping->runtime_start)
        pieces[count++] = clip(*piece(space, first), 0, mapping->runtime_start);
    pieces[count++] = *mapping;
    if (first < end && piece(space, end - 1)->runtime_end > mapping->runtime_end)
        pieces[count++] = clip(*piece(space, end - 1), mapping->runtime_end, G_MAXUINT64);
    if (first < end)
        g_array_remove_range(space->current, first, end - first);
    g_array_insert_vals(space->current, first, pieces, count);
}

/* The stretch around an address that newer mappings leave free. */
typedef struct {
    guint64 start;
    guint64 end;
} Gap;

static const VpMapping *find_in_history(const Space *space, guint64 time_ns, guint64 runtime_addr,
                                        Gap *gap)
{
    for (guint32 i = space->history.len; i-- > 0;) {
        const VpMapping *mapping = &space->history.at[i];
        if (mapping->time_ns > time_ns)
            continue;
        if (mapping->runtime_end <= runtime_addr)
            gap->start = MAX(gap->start, mapping->runtime_end);
        else if (mapping->runtime_start > runtime_addr)
            gap->end = MIN(gap->end, mapping->runtime_start);
        else
            return mapping;
    }
    return NULL;
}

static const VpMapping *find_in_space(const Space *space, guint64 time_ns, guint64 runtime_addr,
                                      Gap *gap)
{
    guint index = first_ending_after(space, runtime_addr);
    const VpMapping *next = index < space->current->len ? piece(space, index) : NULL;
    if (next && next->runtime_start <= runtime_addr)
        return next->time_ns <= time_ns ? next : find_in_history(space, time_ns, runtime_addr, gap);
    if (next)
        gap->end = MIN(gap->end, next->runtime_start);
    if (index > 0)
        gap->start = MAX(gap->start, piece(space, index - 1)->runtime_end);
    return NULL;
}

gboolean vp_spaces_find(VpSpaces *spaces, gint32 pid, guint64 time_ns, guint64 runtime_addr,
                        VpMapping *found)
{
    Gap gap = {0, G_MAXUINT64};
    for (const Space *space = space_at(spaces, pid, time_ns); space;
         space = (const Space *)space->life.parent) {
        const VpMapping *mapping = find_in_space(space, time_ns, runtime_addr, &gap);
        if (mapping) {
            *found = clip(*mapping, gap.start, gap.end);
            return TRUE;
        }
        time_ns = space->life.start_ns;
    }
    return FALSE;
}
