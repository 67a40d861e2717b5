#include "vp-vprof-export.h"

#include "vp-heap-events.h"
#include "vp-loops.h"
#include "vp-pauses.h"
#include "vp-state-events.h"
#include "vp-vprof-names.h"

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
        VP_PUT(writer, VP_CHUNK_NOTICE, .notice = profile->notices.at[i]);
}

/* A state event or the heap is stored only where it is selected, and after the others. The first
 * becomes one of plain intervals. VP_NONE if there is no such event. */
static guint32 last_event(const VpSelection *selection)
{
    if (selection->event == VP_ALL_EVENTS)
        return vp_profile_heap_event(selection->profile, VP_HEAP_ALLOCATED);
    return vp_selection_event(selection)->states ? selection->event : VP_NONE;
}

static void write_definitions(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    guint32 recorded = vp_profile_recorded_events(profile), last = last_event(selection);
    for (guint32 i = 0; i < recorded + (last != VP_NONE); i++) {
        const VpEvent *event = &profile->events.at[i < recorded ? i : last];
        VP_PUT(writer, VP_CHUNK_EVENTS,
               .event = {i, event->name, event->type, vp_event_stored_flags(event), event->config,
                         event->frequency, event->period});
        if (*vp_event_stated_unit(event) && !event->heap)
            VP_PUT(writer, VP_CHUNK_UNITS, .unit = {i, vp_event_stated_unit(event)});
    }
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *binary = &profile->binaries.at[i];
        vp_vprof_write_binary(writer, binary);
        if (binary->text_offset)
            VP_PUT(writer, VP_CHUNK_LAYOUTS, .detail = {i, binary->text_offset});
    }
    for (guint32 i = 0; i < profile->threads.len; i++)
        VP_PUT(writer, VP_CHUNK_THREADS, .thread = profile->threads.at[i]);
    for (guint32 i = 0; i < profile->tracks.len; i++)
        VP_PUT(writer, VP_CHUNK_TRACKS, .track = profile->tracks.at[i]);
    for (guint32 i = 0; i < profile->zone_kinds.len && !vp_profile_kind_is_found(profile, i); i++)
        VP_PUT(writer, VP_CHUNK_ZONE_KINDS, .zone_kind = profile->zone_kinds.at[i]);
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

/* What ends after the time range lives on. */
static void write_block(const VpSelection *selection, const VpBlock *block, guint64 sample,
                        VpVprofWriter *writer)
{
    guint64 age_ns = selection->start_ns - MIN(selection->start_ns, block->born_ns);
    guint32 flags = block->flags & ~VP_BLOCK_WITNESSED;
    flags |= age_ns && !vp_selection_owns_older(selection, block) ? VP_BLOCK_BEFORE_RANGE : 0;
    VP_PUT(writer, VP_CHUNK_BLOCKS, .block = {sample, block->size, flags, age_ns});
    guint64 start_ns = selection->profile->start_ns;
    if (block->ended_ns != VP_STILL_LIVE &&
        block->ended_ns - MIN(block->ended_ns, start_ns) < selection->filter->to_ns)
        VP_PUT(writer, VP_CHUNK_FREES,
               .free = {sample, block->ended_ns, block->ending, block->size});
}

static void write_samples(const VpSelection *selection, gboolean heap_only,
                          const guint32 *node_numbers, const VpProgress *progress,
                          VpVprofWriter *writer)
{
    guint32 recorded = vp_profile_recorded_events(selection->profile), blocks = 0;
    for (guint32 i = 0; i < selection->sample_count; i++) {
        if (i % VP_PROGRESS_STEP == 0)
            vp_progress_report(progress, (double)i / selection->sample_count);
        const VpSample *sample = vp_selection_sample(selection, i);
        gboolean is_block = selection->profile->events.at[sample->event].heap != VP_HEAP_NONE;
        if (heap_only && !is_block)
            continue;
        struct vp_entry entry = {VP_CHUNK_SAMPLES, .sample = *sample};
        entry.sample.event = MIN(sample->event, recorded);
        entry.sample.stack = node_numbers[vp_selection_stack(selection, sample)];
        guint64 number = vp_chunk_writer_put(writer, &entry);
        if (is_block)
            write_block(selection, vp_selection_block(selection, blocks++), number, writer);
    }
}

static void write_zones(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (!vp_profile_kind_is_found(profile, zone->kind) &&
            vp_selection_overlaps(selection, zone->start_ns,
                                  vp_profile_zone_reach(profile, zone).to_ns))
            VP_PUT(writer, zone->flags ? VP_CHUNK_CUT_ZONES : VP_CHUNK_ZONES,
                   .zone = {zone->flags, zone->kind, zone->thread, zone->depth, zone->start_ns,
                            zone->duration_ns, zone->cpu_ns,
                            profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED});
    }
    /* The ticks after the range are left out, which must not look like a stall. */
    guint64 end_ns = selection->start_ns + selection->duration_ns;
    for (guint32 i = 0; i < profile->zone_watches.len; i++) {
        VpZoneWatch watch = profile->zone_watches.at[i];
        watch.until_ns = end_ns < profile->end_ns ? MIN(watch.until_ns, end_ns) : watch.until_ns;
        VP_PUT(writer, VP_CHUNK_ZONE_WATCHES, .zone_watch = watch);
    }
}

static void write_measurements(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        if (vp_selection_overlaps(selection, loss->from_ns, loss->to_ns))
            VP_PUT(writer, VP_CHUNK_LOSSES, .loss = *loss);
    }
    for (guint32 i = 0; i < profile->readings.len; i++)
        VP_PUT(writer, VP_CHUNK_READINGS, .reading = profile->readings.at[i]);
    /* In place of the kernel's accounts, which the samples' periods already answer to. */
    for (guint32 i = 0; i < profile->balances.len; i++)
        VP_PUT(writer, VP_CHUNK_BALANCES, .balance = profile->balances.at[i]);
}

static void write_triggers(const VpSelection *selection, VpVprofWriter *writer)
{
    for (guint32 i = 0; i < selection->profile->triggers.len; i++) {
        const VpTrigger *trigger = &selection->profile->triggers.at[i];
        if (vp_selection_overlaps(selection, trigger->from_ns, trigger->to_ns))
            VP_PUT(writer, VP_CHUNK_TRIGGERS, .trigger = *trigger);
    }
}

static VpInterval range_of(const VpSelection *selection)
{
    return (VpInterval){selection->start_ns, selection->start_ns + selection->duration_ns};
}

/* The threads that the filter leaves out become strangers: their turns tell who had the core. */
static void write_states(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    const VpThread *threads = profile->threads.at;
    VpInterval range = range_of(selection);
    for (guint32 i = 0; i < profile->reasons.len; i++)
        VP_PUT(writer, VP_CHUNK_REASONS, .reason = profile->reasons.at[i]);
    for (guint32 i = 0; i < profile->priorities.len; i++)
        VP_PUT(writer, VP_CHUNK_PRIORITIES, .priority = profile->priorities.at[i]);
    for (guint32 i = 0; i < profile->pauses.len; i++) {
        VpPause pause = profile->pauses.at[i];
        if (vp_pause_clip(&pause, range) &&
            vp_filter_admits_thread(selection->filter, &threads[pause.thread]))
            VP_PUT(writer, VP_CHUNK_PAUSES, .pause = vp_pause_store(&pause));
    }
    for (guint32 i = 0; i < profile->turns.len; i++) {
        VpTurn turn = profile->turns.at[i];
        if (vp_turn_clip(&turn, range))
            VP_PUT(writer, VP_CHUNK_TURNS, .turn = turn);
    }
    for (guint32 i = 0; i < profile->holds.len; i++) {
        const VpHold *hold = &profile->holds.at[i];
        if (hold->time_ns >= range.from_ns && hold->time_ns < range.to_ns &&
            vp_filter_admits_thread(selection->filter, &threads[hold->waiter]))
            VP_PUT(writer, VP_CHUNK_HOLDS, .hold = *hold);
    }
}

gboolean vp_vprof_export(const VpSelection *chosen, GOutputStream *stream,
                         const VpProgress *progress, GCancellable *cancellable, GError **error)
{
    /* With only the blocks of one of the heap's events, the others would be wrong. */
    gboolean heap_only = vp_selection_event(chosen)->heap != VP_HEAP_NONE;
    g_autoptr(VpSelection) selection =
        vp_selection_of_event(chosen, heap_only ? VP_ALL_EVENTS : chosen->event);
    g_auto(VpVprofWriter) writer = {0};
    VP_PUT(&writer, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    write_triggers(selection, &writer);
    write_facts(selection, &writer);
    write_definitions(selection, &writer);
    g_autofree guint32 *node_numbers = write_stacks(selection, &writer);
    vp_vprof_write_sources(&writer, selection->profile, NULL);
    write_samples(selection, heap_only, node_numbers, progress, &writer);
    write_measurements(selection, &writer);
    write_zones(selection, &writer);
    write_states(selection, &writer);
    VP_PUT(&writer, VP_CHUNK_END);

    g_autoptr(GBytes) bytes = vp_vprof_writer_steal(&writer);
    return g_output_stream_write_all(stream, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                     NULL, cancellable, error);
}
