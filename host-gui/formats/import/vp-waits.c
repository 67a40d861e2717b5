#include "vp-waits.h"

struct VpWaits {
    VpInput *input;
    VpProfile *profile;
    guint32 event;
    GHashTable *waiting; /* tid to the number of its sample, plus one */
    guint64 raw_period_sum;
    gboolean saw_switch_in;
};

VpWaits *vp_waits_new(VpInput *input, VpProfile *profile)
{
    for (guint32 event = 0; event < profile->events.len; event++) {
        if (!g_str_has_prefix(profile->events.at[event].name, "sched:sched_switch"))
            continue;
        VpWaits *waits = g_new(VpWaits, 1);
        *waits = (VpWaits){input, profile, event, g_hash_table_new(NULL, NULL)};
        return waits;
    }
    return NULL;
}

void vp_waits_free(VpWaits *waits)
{
    g_hash_table_unref(waits->waiting);
    g_free(waits);
}

static void end_wait(VpWaits *waits, gint32 tid, guint64 time_ns)
{
    gpointer number = NULL;
    if (!g_hash_table_steal_extended(waits->waiting, GINT_TO_POINTER(tid), NULL, &number))
        return;
    VpSample *wait = &waits->profile->samples.at[GPOINTER_TO_UINT(number) - 1];
    wait->period = time_ns - MIN(wait->time_ns, time_ns);
    vp_input_weigh(waits->input, wait->period);
}

void vp_waits_take_last_sample(VpWaits *waits)
{
    VpProfile *profile = waits->profile;
    VpSample *sample = &profile->samples.at[profile->samples.len - 1];
    gint32 tid = profile->threads.at[sample->thread].tid;
    waits->raw_period_sum += sample->period;
    end_wait(waits, tid, sample->time_ns);
    if (sample->event != waits->event)
        return;
    sample->period = 0;
    g_hash_table_insert(waits->waiting, GINT_TO_POINTER(tid),
                        GUINT_TO_POINTER(profile->samples.len));
}

void vp_waits_switch_in(VpWaits *waits, gint32 tid, guint64 time_ns)
{
    waits->saw_switch_in = TRUE;
    end_wait(waits, tid, time_ns);
}

void vp_waits_finish(VpWaits *waits)
{
    VpEvent *event = &waits->profile->events.at[waits->event];
    event->period = 0;
    event->unit = VP_UNIT_NANOSECONDS;
    event->shape = VP_SHAPE_INTERVAL;
    event->flags |= waits->saw_switch_in ? 0 : VP_EVENT_ESTIMATED;
    vp_profile_set_info_number(waits->profile, "raw_period_sum", waits->raw_period_sum);
}
