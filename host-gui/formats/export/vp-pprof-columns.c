#include "vp-pprof-columns.h"

#include "vp-pprof-info.h"
#include "vp-states.h"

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

VpPprofColumns vp_pprof_columns_make(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    const char *types = vp_profile_get_info(profile, VP_PPROF_TYPES);
    VpPprofColumns columns = {.types = g_strsplit(types ? types : "", "\n", -1)};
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
    g_free(columns->values);
    g_strfreev(columns->types);
}
