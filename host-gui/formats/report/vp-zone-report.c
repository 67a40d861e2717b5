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

static void add_row(VpColumns *table, const VpProfile *profile, const VpZoneRow *row)
{
    const VpZoneKind *kind = &profile->zone_kinds.at[row->kind];
    for (VpZoneFigure figure = 0; figure < VP_ZONE_FIGURE_COUNT; figure++) {
        guint64 value = vp_zone_row_figure(row, figure);
        if (figure == VP_ZONE_LATE && !kind->budget_ns)
            vp_columns_add(table, "-");
        else if (figure < VP_ZONE_TOTAL)
            vp_columns_add(table, "%" PRIu64, value);
        else
            vp_columns_add(table, "%.*f", figure < VP_ZONE_MEAN ? 3 : 4, (double)value / 1e6);
    }
    g_autofree char *name = vp_zone_kind_describe(kind);
    vp_columns_add(table, "%s", name);
}

static void append_table(GString *out, const VpProfile *profile, const GPtrArray *rows, guint from,
                         guint to)
{
    g_autoptr(VpColumns) table = vp_columns_new("rrrrrrrrrrl");
    for (VpZoneFigure figure = 0; figure < VP_ZONE_FIGURE_COUNT; figure++)
        vp_columns_add(table, "%s", vp_zone_figure_title(figure));
    vp_columns_add(table, "Zone");
    for (guint i = from; i < to; i++)
        add_row(table, profile, rows->pdata[i]);
    vp_columns_append(table, out);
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
