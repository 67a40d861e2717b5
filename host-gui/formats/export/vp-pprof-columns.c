#include "vp-pprof-columns.h"

#include "vp-heap-events.h"
#include "vp-pprof-info.h"
#include "vp-states.h"

#include <math.h>

static void add_event(VpPprofColumns *columns, const VpProfile *profile, guint32 id,
                      const char *count_type, const char *type)
{
    if (count_type)
        vp_table_add(columns->list, ((VpPprofColumn){count_type, "count", id, TRUE}));
    const char *unit = vp_event_unit_name(vp_profile_event(profile, id));
    vp_table_add(columns->list, ((VpPprofColumn){type, unit, id}));
}

static void add_original_columns(VpPprofColumns *columns, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree gboolean *placed = g_new0(gboolean, profile->events.len);
    const char *count_type = NULL;
    for (char **type = columns->types; *type; type++) {
        guint32 id = 0;
        while (id < profile->events.len &&
               (placed[id] || !g_str_equal(profile->events.at[id].name, *type)))
            id++;
        if (id == profile->events.len) {
            count_type = *type;
            continue;
        }
        placed[id] = TRUE;
        if (selection->event == VP_ALL_EVENTS || selection->event == id)
            add_event(columns, profile, id, count_type, *type);
        count_type = NULL;
    }
}

static void add_up(VpPprofColumns *columns, const VpSelection *selection)
{
    gsize width = columns->list.len;
    g_autofree guint32 *ends = g_new0(guint32, selection->profile->events.len); /* by event */
    for (guint32 c = 0; c < width; c++)
        if (columns->list.at[c].event < selection->profile->events.len)
            ends[columns->list.at[c].event] = c + 1;
    gboolean by_state =
        vp_selection_event(selection)->states && vp_profile_has_states(selection->profile);
    gsize rows = columns->rows_a_bucket = by_state ? VP_STATE_COUNT : 1;
    columns->values = g_new0(gint64, width * rows * selection->bucket_count);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        gsize number = rows * vp_selection_bucket_of(selection, sample) +
                       (by_state ? vp_selection_sample_state(selection, i) : 0);
        guint64 *row = (guint64 *)columns->values + width * number;
        guint32 end = ends[sample->event];
        if (end > 0)
            row[end - 1] += sample->period;
        if (end > 1 && columns->list.at[end - 2].counts_samples)
            row[end - 2] += sample->count;
    }
}

enum {
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    INUSE_OBJECTS,
    INUSE_SPACE,
    HEAP_COLUMNS
};

static void add_up_heap(VpPprofColumns *columns, VpHeapMeasure measure, guint column)
{
    const VpSelection *all = columns->selection;
    g_autoptr(VpSelection) part =
        vp_selection_of_event(all, vp_profile_heap_event(all->profile, measure));
    g_autofree double *counts = g_new0(double, all->bucket_count);
    for (guint32 i = 0; i < part->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(part, i);
        gsize row = vp_selection_bucket_of(all, sample);
        ((guint64 *)columns->values)[row * HEAP_COLUMNS + column] += sample->period;
        counts[row] += vp_block_count(vp_selection_block(part, i));
    }
    for (gsize row = 0; measure == VP_HEAP_LIVE && row < all->bucket_count; row++)
        columns->values[row * HEAP_COLUMNS + INUSE_OBJECTS] = llround(fmin(counts[row], 0x1p62));
}

static VpPprofColumns make_heap_columns(const VpSelection *selection, guint32 shown)
{
    static const VpPprofColumn COLUMNS[HEAP_COLUMNS] = {{"alloc_objects", "count"},
                                                        {"alloc_space", "bytes"},
                                                        {"inuse_objects", "count"},
                                                        {"inuse_space", "bytes"}};
    VpPprofColumns columns = {.selection = vp_selection_of_event(selection, VP_ALL_EVENTS),
                              .shown = shown,
                              .rows_a_bucket = 1};
    for (guint i = 0; i < HEAP_COLUMNS; i++)
        vp_table_add(columns.list, COLUMNS[i]);
    columns.values = g_new0(gint64, (gsize)HEAP_COLUMNS * columns.selection->bucket_count);
    add_up_heap(&columns, VP_HEAP_BLOCKS, ALLOC_OBJECTS);
    add_up_heap(&columns, VP_HEAP_ALLOCATED, ALLOC_SPACE);
    add_up_heap(&columns, VP_HEAP_LIVE, INUSE_SPACE);
    return columns;
}

VpPprofColumns vp_pprof_columns_make(const VpSelection *selection)
{
    VpHeapMeasure heap = vp_selection_event(selection)->heap;
    if (heap == VP_HEAP_LIVE)
        return make_heap_columns(selection, INUSE_SPACE);
    if (heap == VP_HEAP_ALLOCATED || heap == VP_HEAP_BLOCKS)
        return make_heap_columns(selection, heap == VP_HEAP_BLOCKS ? ALLOC_OBJECTS : ALLOC_SPACE);
    const VpProfile *profile = selection->profile;
    const char *types = vp_profile_get_info(profile, VP_PPROF_TYPES);
    VpPprofColumns columns = {.selection = vp_selection_ref(selection),
                              .types = g_strsplit(types ? types : "", "\n", -1)};
    add_original_columns(&columns, selection);
    if (columns.list.len == 0) {
        guint32 id = selection->event == VP_ALL_EVENTS ? 0 : selection->event;
        const char *name = vp_profile_event(profile, id)->name;
        add_event(&columns, profile, id, "samples",
                  *name && !g_str_equal(name, "samples") ? name : "events");
    }
    /* The importer puts the default first among the events. */
    columns.shown = columns.list.len - 1;
    for (guint32 c = 0; c < columns.list.len; c++)
        if (columns.list.at[c].event == 0)
            columns.shown = c;
    add_up(&columns, selection);
    return columns;
}

void vp_pprof_columns_clear(VpPprofColumns *columns)
{
    g_free(columns->list.at);
    vp_selection_unref(columns->selection);
    g_free(columns->values);
    g_strfreev(columns->types);
}
