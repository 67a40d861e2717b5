#include "vp-sample-cursor.h"

#include "vp-error.h"

enum {
    MAX_REPEATS = 5 * 1000 * 1000,
    MADE_UP_INTERVAL_NS = 1000 * 1000,
    FIRST_MADE_UP_TID = 1 << 22, /* above any that Linux gives */
};

static guint64 steps_of(const VpSample *sample)
{
    return MAX(sample->count, 1);
}

gboolean vp_sample_cursor_check(const VpSelection *selection, GError **error)
{
    guint64 steps = vp_sample_cursor_make(selection).step_count;
    return steps - selection->sample_count <= MAX_REPEATS ||
           vp_fail(error, G_IO_ERROR_NOT_SUPPORTED,
                   "This format lists samples one by one, and the profile stands for "
                   "%" G_GUINT64_FORMAT " of them. Export it as pprof, folded or vprof",
                   steps);
}

VpSampleCursor vp_sample_cursor_make(const VpSelection *selection)
{
    VpSampleCursor cursor = {.selection = selection};
    for (guint32 i = 0; i < selection->sample_count; i++)
        cursor.step_count +=
            MIN(steps_of(vp_selection_sample(selection, i)), G_MAXUINT64 - cursor.step_count);
    return cursor;
}

gboolean vp_sample_cursor_next(VpSampleCursor *cursor)
{
    const VpSelection *selection = cursor->selection;
    const VpProfile *profile = selection->profile;
    if (cursor->repeats_left == 0) {
        if (cursor->next == selection->sample_count)
            return FALSE;
        cursor->sample = vp_selection_sample(selection, cursor->next++);
        cursor->stack = vp_selection_stack(selection, cursor->sample);
        cursor->repeats_left = steps_of(cursor->sample);
    }
    const VpSample *sample = cursor->sample;
    guint64 steps = steps_of(sample);
    cursor->repeats_left--;
    cursor->steps++;
    cursor->period = sample->period / steps + (cursor->repeats_left < sample->period % steps);
    cursor->time_ns = profile->end_ns ? sample->time_ns : cursor->steps * MADE_UP_INTERVAL_NS;
    cursor->elapsed_ns = cursor->time_ns - MIN(cursor->time_ns, profile->start_ns);
    return TRUE;
}

VpThread vp_sample_thread(const VpProfile *profile, guint32 thread)
{
    VpThread result = profile->threads.at[thread];
    if (result.tid < 0)
        result.tid = FIRST_MADE_UP_TID + (gint32)thread;
    if (result.pid < 0)
        result.pid = result.tid;
    if (!*result.name)
        result.name = *result.process_name ? result.process_name : VP_UNKNOWN_NAME;
    if (!*result.process_name)
        result.process_name = result.name;
    return result;
}

guint32 *vp_sample_lanes(const VpProfile *profile)
{
    guint32 *lanes = g_new(guint32, profile->threads.len);
    g_autofree gint64 *keys = g_new(gint64, profile->threads.len);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        VpThread thread = vp_sample_thread(profile, i);
        keys[i] = (gint64)thread.pid << 32 | thread.tid;
        if (!g_hash_table_contains(firsts, &keys[i]))
            g_hash_table_add(firsts, &keys[i]);
        lanes[i] = (const gint64 *)g_hash_table_lookup(firsts, &keys[i]) - keys;
    }
    return lanes;
}
