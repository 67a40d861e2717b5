#include "vp-zone-report.h"

#include "vp-columns.h"
#include "vp-evidence.h"
#include "vp-json.h"
#include "vp-percent.h"
#include "vp-text.h"

#include <inttypes.h>
#include <math.h>

char *vp_zone_kind_describe(const VpZoneKind *kind)
{
    char budget[G_ASCII_DTOSTR_BUF_SIZE];
    if (kind->budget_ns)
        return g_strdup_printf(
            "%s (%sbudget %s ms)", kind->name, kind->flags & VP_ZONE_IS_FOUND ? "from waits, " : "",
            g_ascii_formatd(budget, sizeof budget, "%g", (double)kind->budget_ns / 1e6));
    return g_strconcat(kind->name, kind->flags & VP_ZONE_IS_CPU_TIMED ? " (CPU time)" : "", NULL);
}

static void add_row(VpColumns *table, const VpProfile *profile, const VpZoneRow *row,
                    VpZoneFigure from, VpZoneFigure to)
{
    for (VpZoneFigure figure = from; figure < to; figure++) {
        guint64 value = vp_zone_row_figure(row, figure);
        if (!vp_zone_row_has(profile, row, figure))
            vp_columns_add(table, "-");
        else if (!vp_zone_figure_is_time(figure))
            vp_columns_add(table, "%" PRIu64, value);
        else
            vp_columns_add(table, "%.*f", figure < VP_ZONE_MEAN ? 3 : 4, (double)value / 1e6);
    }
    g_autofree char *name = vp_zone_kind_describe(&profile->zone_kinds.at[row->kind]);
    vp_columns_add(table, "%s", name);
}

static VpColumns *begin_table(VpZoneFigure from, VpZoneFigure to, const char *last)
{
    g_autofree char *alignments = g_strnfill(to - from + 1, 'r');
    alignments[to - from] = 'l';
    VpColumns *table = vp_columns_new(alignments, "");
    for (VpZoneFigure figure = from; figure < to; figure++)
        vp_columns_add(table, "%s", vp_zone_figure_title(figure));
    vp_columns_add(table, "%s", last);
    return table;
}

/* The lengths of all, then the pace of the ticks. */
static void append_table(GString *out, const VpProfile *profile, const GPtrArray *rows, guint from,
                         guint to)
{
    g_autoptr(VpColumns) lengths = begin_table(0, VP_ZONE_MISSED, "Zone");
    g_autoptr(VpColumns) paces = begin_table(VP_ZONE_MISSED, VP_ZONE_FIGURE_COUNT, "Tick");
    gboolean has_paces = FALSE;
    for (guint i = from; i < to; i++) {
        add_row(lengths, profile, rows->pdata[i], 0, VP_ZONE_MISSED);
        if (!vp_zone_row_has(profile, rows->pdata[i], VP_ZONE_GAP_MAX))
            continue;
        add_row(paces, profile, rows->pdata[i], VP_ZONE_MISSED, VP_ZONE_FIGURE_COUNT);
        has_paces = TRUE;
    }
    vp_columns_append(lengths, out);
    if (has_paces)
        vp_columns_append(paces, out);
}

char *vp_zone_row_word_trouble(const VpZoneRow *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint64 count = row->times->len;
    if (row->late)
        g_string_printf(text, "%" PRIu64 " of %" PRIu64 " late", row->late, count);
    if (row->started_late)
        g_string_append_printf(text, " (%" PRIu64 " started late)", row->started_late);
    if (row->missed)
        g_string_append_printf(
            text, "%s%" PRIu64 " missed (%.1f%% of those due)", text->len ? "; " : "", row->missed,
            vp_percent((double)row->missed / ((double)row->missed + (double)count), 1));
    if (row->hung_ns)
        g_string_append_printf(text, "%sstill open after %.1f ms", text->len ? "; " : "",
                               (double)row->hung_ns / 1e6);
    if (row->stalled_ns)
        g_string_append_printf(text, "; no tick for the last %.1f ms",
                               (double)row->stalled_ns / 1e6);
    return text->len ? g_strdup(text->str) : NULL;
}

char *vp_zone_stats_word_lateness(const VpZoneStats *stats)
{
    if (!stats->ticks)
        return NULL;
    g_autofree char *late = vp_text_count(stats->late), *missed = vp_text_count(stats->missed);
    g_autofree char *all = vp_text_counted(stats->ticks, "tick");
    return stats->missed ? g_strdup_printf("%s of %s late, %s missed", late, all, missed)
                         : g_strdup_printf("%s of %s late", late, all);
}

static const VpThread *thread_at(const VpZoneStats *stats, guint index)
{
    const VpZoneRow *row = stats->by_thread->pdata[index];
    return &stats->selection->profile->threads.at[row->thread];
}

void vp_zone_report_append(GString *out, const VpZoneStats *stats)
{
    const VpProfile *profile = stats->selection->profile;
    guint64 lost = vp_evidence_of(stats->selection).lost_zones;
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        g_autofree char *trouble = vp_zone_row_word_trouble(row);
        if (trouble)
            vp_append_line(out, "%s: %s.", profile->zone_kinds.at[row->kind].name, trouble);
    }
    g_string_append(out, "Times are in milliseconds.\n");
    if (lost)
        vp_append_line(out, "Runs dropped for want of room: %" PRIu64, lost);

    for (guint from = 0, to = 0; from < stats->by_thread->len; from = to) {
        const VpThread *thread = thread_at(stats, from);
        while (to < stats->by_thread->len && thread_at(stats, to)->tid == thread->tid)
            to++;
        g_string_append_c(out, '\n');
        vp_append_line(out, "Thread %s (%d) of %s (%d)", thread->name, thread->tid,
                       thread->process_name, thread->pid);
        append_table(out, profile, stats->by_thread, from, to);
    }
    g_string_append(out, "\nAll threads\n");
    append_table(out, profile, stats->overall, 0, stats->overall->len);
}

static void add_json_rows(JsonArray *list, const VpProfile *profile, const GPtrArray *rows)
{
    static const char *const KEYS[VP_ZONE_FIGURE_COUNT] = {
        [VP_ZONE_COUNT] = "count",        [VP_ZONE_LATE] = "late",
        [VP_ZONE_TOTAL] = "total_ms",     [VP_ZONE_SELF] = "self_ms",
        [VP_ZONE_MEAN] = "mean_ms",       [VP_ZONE_MIN] = "min_ms",
        [VP_ZONE_P50] = "p50_ms",         [VP_ZONE_P90] = "p90_ms",
        [VP_ZONE_P99] = "p99_ms",         [VP_ZONE_MAX] = "max_ms",
        [VP_ZONE_MISSED] = "missed",      [VP_ZONE_PERIOD] = "period_ms",
        [VP_ZONE_JITTER] = "jitter_ms",   [VP_ZONE_GAP_P50] = "gap_p50_ms",
        [VP_ZONE_GAP_P99] = "gap_p99_ms", [VP_ZONE_GAP_MAX] = "gap_max_ms",
    };
    for (guint i = 0; i < rows->len; i++) {
        const VpZoneRow *row = rows->pdata[i];
        const VpZoneKind *kind = &profile->zone_kinds.at[row->kind];
        JsonObject *object = vp_json_add_element(list);
        json_object_set_string_member(object, "name", kind->name);
        if (row->thread != VP_NONE) {
            const VpThread *thread = &profile->threads.at[row->thread];
            vp_json_set_text(object, "thread", thread->name);
            json_object_set_int_member(object, "pid", thread->pid);
            json_object_set_int_member(object, "tid", thread->tid);
        }
        json_object_set_boolean_member(object, "tick", (kind->flags & VP_ZONE_IS_TICK) != 0);
        json_object_set_string_member(object, "source",
                                      kind->flags & VP_ZONE_IS_FOUND ? "waits" : "zones");
        json_object_set_boolean_member(object, "cpu_time",
                                       (kind->flags & VP_ZONE_IS_CPU_TIMED) != 0);
        vp_json_set_number(object, "budget_ms",
                           kind->budget_ns ? (double)kind->budget_ns / 1e6 : NAN);
        for (VpZoneFigure figure = 0; figure < VP_ZONE_FIGURE_COUNT; figure++) {
            guint64 value = vp_zone_row_figure(row, figure);
            if (!vp_zone_row_has(profile, row, figure))
                json_object_set_null_member(object, KEYS[figure]);
            else if (vp_zone_figure_is_time(figure))
                vp_json_set_number(object, KEYS[figure], (double)value / 1e6);
            else
                vp_json_set_count(object, KEYS[figure], value);
        }
        vp_json_set_count(object, "started_late", row->started_late);
        vp_json_set_count(object, "open", row->open);
        vp_json_set_number(object, "stalled_ms",
                           row->stalled_ns ? (double)row->stalled_ns / 1e6 : NAN);
    }
}

void vp_zone_report_append_json(GString *out, const VpZoneStats *stats)
{
    const VpProfile *profile = stats->selection->profile;
    JsonObject *root = json_object_new();
    vp_json_set_text(root, "cmdline", vp_profile_get_info(profile, "cmdline"));
    vp_json_set_text(root, "arch", vp_profile_get_info(profile, "arch"));
    vp_json_set_count(root, "lost_zones", vp_evidence_of(stats->selection).lost_zones);
    add_json_rows(vp_json_add_array(root, "zones"), profile, stats->overall);
    add_json_rows(vp_json_add_array(root, "by_thread"), profile, stats->by_thread);
    vp_json_append_object(out, root);
}
