#include "vp-vprof-export.h"

#include "vp-vprof-names.h"
#include "vp-vprof-sources.h"
#include "vp-vprof-zones.h"

static void write_facts(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    g_autofree const char **keys = vp_profile_list_info(profile);
    for (const char **key = keys; *key; key++)
        vp_vprof_write_info(writer, *key, vp_profile_get_info(profile, *key));
    if (selection->duration_ns) {
        g_autofree char *start = g_strdup_printf("%" G_GUINT64_FORMAT, selection->start_ns);
        g_autofree char *end =
            g_strdup_printf("%" G_GUINT64_FORMAT, selection->start_ns + selection->duration_ns);
        vp_vprof_write_info(writer, "start_ns", start);
        vp_vprof_write_info(writer, "end_ns", end);
    }
    /* A span of a run must not be compared as a whole one. */
    const char *ending = vp_profile_get_info(profile, "command_end");
    if (selection->duration_ns < profile->end_ns - profile->start_ns && ending &&
        g_strv_contains((const char *[]){"exit 0", "ended", NULL}, ending))
        vp_vprof_write_info(writer, "command_end", "stopped");
    for (guint32 i = 0; i < profile->notices.len; i++)
        vp_vprof_write_notice(writer, &profile->notices.at[i]);
}

static void write_definitions(const VpProfile *profile, VpVprofWriter *writer)
{
    for (guint32 i = 0; i < profile->events.len; i++) {
        const VpEvent *event = &profile->events.at[i];
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_EVENTS);
        vp_buffer_varint(out, i);
        vp_buffer_cstr(out, event->name);
        VP_VPROF_NUMBERS(out, event->type, event->config, event->frequency, event->period,
                         vp_event_stored_flags(event));
        if (*vp_event_stated_unit(event)) {
            out = vp_vprof_entry(writer, VP_CHUNK_UNITS);
            vp_buffer_varint(out, i);
            vp_buffer_cstr(out, vp_event_stated_unit(event));
        }
    }
    for (guint32 i = 0; i < profile->binaries.len; i++)
        vp_vprof_write_binary(writer, &profile->binaries.at[i]);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        if (profile->binaries.at[i].text_offset)
            VP_VPROF_NUMBERS(vp_vprof_entry(writer, VP_CHUNK_LAYOUTS), i,
                             profile->binaries.at[i].text_offset);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        const VpThread *thread = &profile->threads.at[i];
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_THREADS);
        VP_VPROF_NUMBERS(out, (guint32)thread->pid, (guint32)thread->tid);
        vp_buffer_cstr(out, thread->name);
        vp_buffer_cstr(out, thread->process_name);
    }
    for (guint32 i = 0; i < profile->tracks.len; i++) {
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_TRACKS);
        VP_VPROF_NUMBERS(out, profile->tracks.at[i].kind, profile->tracks.at[i].index);
        vp_buffer_cstr(out, profile->tracks.at[i].name);
    }
    for (guint32 i = 0; i < profile->zone_kinds.len; i++) {
        const VpZoneKind *kind = &profile->zone_kinds.at[i];
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_ZONE_KINDS);
        VP_VPROF_NUMBERS(out, kind->flags, kind->budget_ns);
        vp_buffer_cstr(out, kind->name);
    }
}

/* Returns the node's number for each stack that ends a run of inlined frames. */
static guint32 *write_stacks(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(VpVprofNames) names = vp_vprof_names_new(selection);
    vp_vprof_names_write(names, NULL, writer);

    guint32 *numbers = g_new0(guint32, profile->stacks.len);
    for (guint32 stack = 0; stack < profile->stacks.len; stack++) {
        struct vp_walk_frame address;
        guint32 caller = VP_NONE;
        if (vp_vprof_names_address(names, stack, &address, &caller))
            numbers[stack] =
                vp_vprof_write_node(writer, caller == VP_NONE ? 0 : numbers[caller], address);
    }
    return numbers;
}

static void write_samples(const VpSelection *selection, const guint32 *node_numbers,
                          const VpProgress *progress, VpVprofWriter *writer)
{
    static const VpSample CHUNK_START = {.cpu = VP_CPU_UNKNOWN};
    const VpSample *last = &CHUNK_START;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_SAMPLES);
        if (writer->fresh)
            last = &CHUNK_START;
        if (i % VP_PROGRESS_STEP == 0)
            vp_progress_report(progress, (double)i / selection->sample_count);
        guint head =
            sample->end | (sample->thread != last->thread ? VP_SAMPLE_NEW_THREAD : 0) |
            (sample->event != last->event || sample->cpu != last->cpu ? VP_SAMPLE_NEW_SOURCE : 0) |
            (sample->period != last->period ? VP_SAMPLE_NEW_PERIOD : 0) |
            (sample->count != 1 ? VP_SAMPLE_EXTRA : 0);
        vp_buffer_uint(out, head, 1);
        vp_buffer_zigzag(out, (gint64)(sample->time_ns - last->time_ns));
        vp_buffer_varint(out, node_numbers[vp_selection_stack(selection, sample)]);
        if (head & VP_SAMPLE_NEW_THREAD)
            vp_buffer_varint(out, sample->thread);
        if (head & VP_SAMPLE_NEW_SOURCE)
            VP_VPROF_NUMBERS(out, sample->event, (guint16)(sample->cpu + 1));
        if (head & VP_SAMPLE_NEW_PERIOD)
            vp_buffer_zigzag(out, (gint64)(sample->period - last->period));
        if (head & VP_SAMPLE_EXTRA)
            vp_buffer_varint(out, sample->count);
        last = sample;
    }
}

static void write_measurements(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (vp_selection_overlaps(selection, loss->from_ns, loss->to_ns))
            VP_VPROF_NUMBERS(vp_vprof_entry(writer, VP_CHUNK_LOSSES), loss->kind, loss->from_ns,
                             loss->to_ns, loss->count);
    }
    guint64 last_ns = 0;
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_READINGS);
        vp_buffer_varint(out, reading->track);
        vp_buffer_zigzag(out, (gint64)(reading->time_ns - (writer->fresh ? 0 : last_ns)));
        vp_buffer_zigzag(out, reading->value);
        last_ns = reading->time_ns;
    }
    vp_vprof_write_zones(selection, writer);
}

/* In place of the kernel's accounts, which the samples' periods already answer to. */
static void write_balances(const VpProfile *profile, VpVprofWriter *writer)
{
    for (guint32 i = 0; i < profile->balances.len; i++) {
        const VpBalance *line = &profile->balances.at[i];
        VP_VPROF_NUMBERS(vp_vprof_entry(writer, VP_CHUNK_BALANCES), line->scope, line->subject,
                         line->event, line->cpu_ns, line->samples, line->counted, line->sampled,
                         line->left_out, line->weighted, line->unsampled);
    }
}

gboolean vp_vprof_export(const VpSelection *selection, GOutputStream *stream,
                         const VpProgress *progress, GCancellable *cancellable, GError **error)
{
    g_auto(VpVprofWriter) writer = {0};
    vp_buffer_varint(vp_vprof_entry(&writer, VP_CHUNK_START), VP_FORMAT_VERSION);
    write_facts(selection, &writer);
    write_definitions(selection->profile, &writer);
    g_autofree guint32 *node_numbers = write_stacks(selection, &writer);
    vp_vprof_write_sources(&writer, selection->profile, NULL);
    write_samples(selection, node_numbers, progress, &writer);
    write_measurements(selection, &writer);
    write_balances(selection->profile, &writer);
    vp_buffer_varint(vp_vprof_entry(&writer, VP_CHUNK_END), 0);

    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(&writer);
    return g_output_stream_write_all(stream, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                     NULL, cancellable, error);
}
