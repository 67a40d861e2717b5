/* Viewers want the slices of one thread to nest, which states and zones do not. So each thread's
 * states are those of a made-up thread beside it, and the cores are the threads of a made-up
 * process. speedscope reads none of this, as the file has samples. */
#include "vp-chrome-states.h"

#include "vp-json.h"
#include "vp-sample-cursor.h"
#include "vp-state-slices.h"

enum {
    /* Above the ids that Linux gives, and those that vp_sample_thread() makes up. */
    CORES_PID = 1 << 23,
    FIRST_STATES_TID = 1 << 24,
};

void vp_chrome_append_name(GString *out, guint64 index, const char *kind, const VpThread *thread,
                           const char *name)
{
    vp_json_append_separator(out, index);
    g_string_append_printf(out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":0,",
                           kind, thread->pid, thread->tid);
    vp_json_append_string(out, "\"args\":{\"name\":", name);
    g_string_append(out, "}}");
}

/* Leaves the event open. */
static void begin_slice(GString *out, guint64 index, const VpThread *track, const char *name,
                        const char *category, VpInterval time, guint64 start_ns)
{
    vp_json_append_separator(out, index);
    g_string_append_printf(out, "{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\"", track->pid,
                           track->tid, category);
    vp_json_append_string(out, ",\"name\":", name);
    vp_json_append_thousandths(out, ",\"ts\":", time.from_ns - start_ns);
    vp_json_append_thousandths(out, ",\"dur\":", time.to_ns - time.from_ns);
}

static guint64 write_threads(VpWriter *writer, const VpSelection *selection, guint64 count)
{
    static const char *const COLORS[VP_STATE_COUNT] = {"running", "runnable", "sleeping"};
    const VpProfile *profile = selection->profile;
    g_auto(VpStateSlices) slices = vp_state_slices_make(selection);
    guint32 lane = VP_NONE;
    VpThread thread = {0}, track = {0};
    for (guint32 i = 0; i < slices.list.len && vp_writer_spill(writer); i++) {
        GString *out = writer->text;
        const VpStateSlice *slice = &slices.list.at[i];
        if (lane != profile->first_names[slice->spell->thread]) {
            lane = profile->first_names[slice->spell->thread];
            track = thread = vp_sample_thread(profile, vp_witness_thread(slices.witness, lane));
            track.tid = FIRST_STATES_TID + (gint32)lane;
            g_autofree char *name = g_strdup_printf("%s (%d) states", thread.name, thread.tid);
            vp_chrome_append_name(out, count++, "process_name", &thread, thread.process_name);
            vp_chrome_append_name(out, count++, "thread_name", &track, name);
        }
        begin_slice(out, count++, &track, vp_state_name(slice->spell->state), "state", slice->time,
                    profile->start_ns);
        g_string_append_printf(out, ",\"cname\":\"thread_state_%s\",\"args\":{\"tid\":%d,",
                               COLORS[slice->spell->state], thread.tid);
        vp_state_slices_append_facts(&slices, slice, out);
        g_string_append(out, "}}");
    }
    return count;
}

/* With the threads that the filter leaves out, since they tell who had the core. */
static guint64 write_cores(VpWriter *writer, const VpSelection *selection, guint64 count)
{
    const VpProfile *profile = selection->profile;
    VpThread track = {CORES_PID, CORES_PID};
    for (guint32 i = 0; i < profile->turns.len && vp_writer_spill(writer); i++) {
        GString *out = writer->text;
        const VpTurn *turn = &profile->turns.at[i];
        VpInterval time = {MAX(turn->from_ns, selection->start_ns),
                           MIN(turn->to_ns, selection->start_ns + selection->duration_ns)};
        if (time.from_ns >= time.to_ns)
            continue;
        if (track.tid == CORES_PID)
            vp_chrome_append_name(out, count++, "process_name", &track, "Cores");
        if (track.tid != CORES_PID + 1 + (gint32)turn->cpu) {
            track.tid = CORES_PID + 1 + (gint32)turn->cpu;
            g_autofree char *name = g_strdup_printf("Core %u", turn->cpu);
            vp_chrome_append_name(out, count++, "thread_name", &track, name);
        }
        VpThread thread = vp_sample_thread(profile, turn->thread);
        begin_slice(out, count++, &track, thread.name, "core", time, profile->start_ns);
        g_string_append_printf(out, ",\"args\":{\"pid\":%d,\"tid\":%d", thread.pid, thread.tid);
        vp_json_append_string(out, ",\"process\":", thread.process_name);
        g_string_append(out, "}}");
    }
    return count;
}

guint64 vp_chrome_write_states(VpWriter *writer, const VpSelection *selection, guint64 count)
{
    return write_cores(writer, selection, write_threads(writer, selection, count));
}
