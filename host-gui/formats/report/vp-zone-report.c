#include "vp-zone-report.h"

#include "vp-columns.h"

#include <inttypes.h>
#include <math.h>

char *vp_zone_kind_describe(const VpZoneKind *kind)
{
    char budget[G_ASCII_DTOSTR_BUF_SIZE];
    if (kind->budget_ns)
        return g_strdup_printf(
            "%s (budget %s ms)", kind->name,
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
    VpColumns *table = vp_columns_new(alignments);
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
        g_string_append_printf(text, "%s%" PRIu64 " missed (%.1f%% of those due)",
                               text->len ? "; " : "", row->missed,
                               100 * (double)row->missed / ((double)row->missed + (double)count));
    if (row->hung_ns)
        g_string_append_printf(text, "%sstill open after %.1f ms", text->len ? "; " : "",
                               (double)row->hung_ns / 1e6);
    if (row->stalled_ns)
        g_string_append_printf(text, "; no tick for the last %.1f ms",
                               (double)row->stalled_ns / 1e6);
    return text->len ? g_strdup(text->str) : NULL;
}

static const VpThread *thread_at(const VpZoneStats *stats, guint index)
{
    const VpZoneRow *row = stats->by_thread->pdata[index];
    return &stats->selection->profile->threads.at[row->thread];
}

void vp_zone_report_append(GString *out, const VpZoneStats *stats)
{
    const VpProfile *profile = stats->selection->profile;
    guint64 lost = 0;
    for (guint32 i = 0; i < profile->losses.len; i++)
        lost += profile->losses.at[i].kind == VP_LOSS_ZONES ? profile->losses.at[i].count : 0;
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

/* Takes a number that is not negative, and `next` after it. */
static gboolean take_number(const char **text, char next, double *number)
{
    char *end;
    *number = g_ascii_strtod(*text, &end);
    gboolean found = end != *text && *end == next && isfinite(*number) && *number >= 0;
    *text = end + 1;
    return found;
}

VpTickLimit *vp_tick_limit_parse(const char *text, GError **error)
{
    VpTickLimit limit;
    const char *colon = strrchr(text, ':');
    const char *at = colon && colon[1] == 'p' ? colon + strlen(":p") : NULL;
    if (!at || !take_number(&at, '=', &limit.percentile) || limit.percentile > 100 ||
        !take_number(&at, '\0', &limit.limit_ms)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "'%s' is no limit on a tick. Write NAME:pPERCENTILE=MS, such as "
                    "'CozmoEngine:p99=60'",
                    text);
        return NULL;
    }
    limit.name = g_strndup(text, colon - text);
    return g_memdup2(&limit, sizeof limit);
}

void vp_tick_limit_free(VpTickLimit *limit)
{
    g_free(limit->name);
    g_free(limit);
}

gboolean vp_tick_limit_measure(const VpTickLimit *limit, const VpZoneStats *stats, double *ms)
{
    *ms = -1;
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        if (g_str_equal(stats->selection->profile->zone_kinds.at[row->kind].name, limit->name))
            *ms = fmax(*ms, (double)vp_zone_row_percentile(row, limit->percentile) / 1e6);
    }
    return *ms >= 0;
}
