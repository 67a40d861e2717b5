/* The Trace Event Format's object form, with the samples in "samples" and "stackFrames".
 *
 * No viewer reads a sample's "weight". speedscope gives a sample the time until its thread's next,
 * so each starts a slot, and one without a stack starts idle time. chrome://tracing counts samples,
 * so it gets even ones, and must not count the others. */
#include "vp-chrome-states.h"
#include "vp-even-samples.h"
#include "vp-exporters.h"
#include "vp-json.h"
#include "vp-sample-cursor.h"
#include "vp-slots.h"
#include "vp-stack-table.h"
#include "vp-track-kind.h"
#include "vp-zone-stats.h"

#include <inttypes.h>

static void append_timed_event(GString *out, char phase, const char *name, gint32 pid,
                               guint64 time_ns)
{
    g_string_append_printf(out, "{\"ph\":\"%c\",\"pid\":%d", phase, pid);
    vp_json_append_string(out, ",\"name\":", name);
    vp_json_append_thousandths(out, ",\"ts\":", time_ns);
}

static void append_zone(GString *out, const VpProfile *profile, const VpZone *zone)
{
    const VpZoneKind *kind = &profile->zone_kinds.at[zone->kind];
    VpThread thread = vp_sample_thread(profile, zone->thread);
    guint64 early_ns = profile->start_ns - MIN(profile->start_ns, zone->start_ns);
    append_timed_event(out, 'X', kind->name, thread.pid,
                       zone->start_ns + early_ns - profile->start_ns);
    g_string_append_printf(out, ",\"tid\":%d,\"cat\":\"%s\"", thread.tid,
                           kind->flags & VP_ZONE_IS_TICK ? "tick" : "zone");
    vp_json_append_thousandths(out,
                               ",\"dur\":", zone->duration_ns - MIN(zone->duration_ns, early_ns));
    if (kind->flags & VP_ZONE_IS_CPU_TIMED)
        vp_json_append_thousandths(out, ",\"tdur\":", zone->cpu_ns);
    if (kind->budget_ns) {
        g_string_append_printf(out, ",\"args\":{\"late\":%s",
                               vp_profile_zone_is_late(profile, zone) ? "true" : "false");
        vp_json_append_thousandths(out, ",\"budget_us\":", kind->budget_ns);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
}

/* `count` events come before them. */
static void write_counters(VpWriter *writer, const VpSelection *selection, guint64 count)
{
    const VpProfile *profile = selection->profile;
    for (guint32 i = 0; i < profile->readings.len && vp_writer_spill(writer); i++) {
        const VpReading *reading = &profile->readings.at[i];
        const VpTrack *track = &profile->tracks.at[reading->track];
        if (!(VP_TRACK_KINDS[track->kind].flags & VP_LEVEL_OF_PROGRAM) ||
            !vp_selection_overlaps(selection, reading->time_ns, reading->time_ns))
            continue;
        vp_json_append_separator(writer->text, count++);
        append_timed_event(writer->text, 'C', track->name, (gint32)track->index,
                           reading->time_ns - MIN(reading->time_ns, profile->start_ns));
        g_string_append_printf(writer->text, ",\"tid\":%d,\"args\":{\"value\":%" PRId64 "}}",
                               (gint32)track->index, reading->value);
    }
}

static void write_trace_events(VpWriter *writer, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree gboolean *shown = g_new0(gboolean, profile->threads.len);
    for (guint32 i = 0; i < selection->bucket_count; i++)
        shown[selection->buckets[i].thread] = TRUE;
    g_autoptr(GPtrArray) runs = vp_zone_runs_select(selection);
    for (guint i = 0; i < runs->len; i++)
        shown[((const VpZone *)runs->pdata[i])->thread] = TRUE;

    guint64 count = 0;
    for (guint32 i = 0; i < profile->threads.len && vp_writer_spill(writer); i++) {
        if (!shown[i])
            continue;
        VpThread thread = vp_sample_thread(profile, i);
        vp_chrome_append_name(writer->text, count++, "process_name", &thread, thread.process_name);
        vp_chrome_append_name(writer->text, count++, "thread_name", &thread, thread.name);
    }
    for (guint i = 0; i < runs->len && vp_writer_spill(writer); i++) {
        vp_json_append_separator(writer->text, count++);
        append_zone(writer->text, profile, runs->pdata[i]);
    }
    write_counters(writer, selection, vp_chrome_write_states(writer, selection, count));
}

typedef struct {
    VpWriter *writer;
    const VpProfile *profile;
    const char *event; /* as JSON */
    guint64 count;     /* of entries so far */
} SampleList;

typedef struct {
    const VpSample *sample;
    guint32 frame; /* 0 for idle time */
    guint64 weight;
    guint64 time_ns;
    gboolean is_counted;
} Entry;

static void append_entry(SampleList *list, Entry entry)
{
    GString *out = list->writer->text;
    VpThread thread = vp_sample_thread(list->profile, entry.sample->thread);
    vp_json_append_separator(out, list->count++);
    g_string_append_printf(out, "{\"name\":%s,\"pid\":%d,", list->event, thread.pid);
    /* chrome://tracing finds no thread "07" and skips the entry, where speedscope reads 7. */
    g_string_append_printf(out, entry.is_counted ? "\"tid\":%d," : "\"tid\":\"0%d\",", thread.tid);
    if (entry.frame && entry.sample->cpu != VP_CPU_UNKNOWN)
        g_string_append_printf(out, "\"cpu\":%u,", entry.sample->cpu);
    g_string_append_printf(out, "\"sf\":%u,\"weight\":%" PRIu64, entry.frame, entry.weight);
    vp_json_append_thousandths(out, ",\"ts\":", entry.time_ns);
    g_string_append_c(out, '}');
}

/* As `count` entries that share its weight and its slot; for none, as one that is not counted. */
static void append_pieces(SampleList *list, Entry whole, guint64 length_ns, guint64 count)
{
    guint64 pieces = MAX(count, 1);
    for (guint64 i = 0; i < pieces && vp_writer_spill(list->writer); i++)
        append_entry(list, (Entry){whole.sample, whole.frame,
                                   whole.weight / pieces + (i < whole.weight % pieces),
                                   whole.time_ns + length_ns / pieces * i, count > 0});
}

static void write_samples(VpWriter *writer, const VpSelection *selection, VpStackTable *stacks)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(GString) event = g_string_new(NULL);
    vp_json_append_string(event, "", vp_selection_event(selection)->name);
    SampleList list = {writer, profile, event->str};
    g_auto(VpSlots) slots = vp_slots_make(selection, selection->event);
    g_autofree VpEvenSamples *shares =
        vp_even_samples_share_out(selection, vp_even_samples_make(selection));
    g_autofree Entry *idling = g_new0(Entry, profile->threads.len); /* after each lane's last */
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_writer_advance(writer, cursor.steps, cursor.step_count) &&
           vp_sample_cursor_next(&cursor)) {
        VpSlot slot = vp_slots_take(&slots, &cursor, cursor.elapsed_ns);
        Entry *idle = &idling[slot.lane];
        if (idle->sample && idle->time_ns < slot.start_ns)
            append_entry(&list, *idle);
        *idle = (Entry){cursor.sample, .time_ns = slot.start_ns + slot.length_ns};
        Entry entry = {cursor.sample, vp_stack_table_add(stacks, cursor.stack) + 1, cursor.period,
                       slot.start_ns};
        append_pieces(&list, entry, slot.length_ns, vp_even_samples_take_share(shares, &cursor));
    }
    for (guint32 i = 0; i < profile->threads.len && vp_writer_spill(writer); i++)
        if (idling[i].sample)
            append_entry(&list, idling[i]);
}

/* Numbered from 1, since speedscope takes 0 for none. */
static void write_stack_frames(VpWriter *writer, const VpProfile *profile,
                               const VpStackTable *stacks)
{
    g_string_append(writer->text, "\"0\":{\"name\":\"[idle]\",\"category\":\"\"}");
    for (guint i = 0; i < stacks->rows.len && vp_writer_advance(writer, i, stacks->rows.len); i++) {
        GString *out = writer->text;
        const VpStackRow *row = &stacks->rows.at[i];
        const VpFunction *function = &profile->functions.at[row->function];
        vp_json_append_separator(out, i + 1);
        g_string_append_printf(out, "\"%u\":{\"name\":", i + 1);
        vp_json_append_string(out, "", function->name);
        vp_json_append_string(out, ",\"category\":", profile->binaries.at[function->binary].name);
        if (row->parent != VP_NONE)
            g_string_append_printf(out, ",\"parent\":%u", row->parent + 1);
        g_string_append_c(out, '}');
    }
}

void vp_chrome_export(const VpSelection *selection, VpWriter *writer)
{
    g_auto(VpStackTable) stacks = vp_stack_table_make(selection);
    g_string_append(writer->text, "{\"displayTimeUnit\":\"ms\",\n\"traceEvents\":[\n");
    write_trace_events(writer, selection);
    g_string_append(writer->text, "],\n\"samples\":[\n");
    vp_writer_begin_stage(writer, 0.5);
    write_samples(writer, selection, &stacks);
    g_string_append(writer->text, "],\n\"stackFrames\":{\n");
    vp_writer_begin_stage(writer, 0.5);
    write_stack_frames(writer, selection->profile, &stacks);
    g_string_append(writer->text, "}}\n");
}
