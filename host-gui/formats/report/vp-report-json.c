/* The report as JSON. It is written a row at a time, as it may be large. */
#include "vp-heap-report.h"
#include "vp-json.h"
#include "vp-report-graph.h"

#include <inttypes.h>

static void append_text(GString *out, const char *key, const char *text)
{
    g_string_append_printf(out, "\"%s\": ", key);
    if (text && *text)
        vp_json_append_string(out, "", text);
    else
        g_string_append(out, "null");
    g_string_append(out, ", ");
}

static void append_share(GString *out, const char *key, double share)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, "\"%s\": %s, ", key,
                           g_ascii_formatd(text, sizeof text, "%.15g", share));
}

static void write_graph(VpWriter *writer, VpReportGraphs *graphs, const VpReportRow *row)
{
    GString *out = writer->text;
    g_string_append(out, ", \"graph\": [");
    guint count = 0;
    gboolean leads_on = vp_report_graphs_begin(graphs, row);
    for (VpReportBranch branch;
         leads_on && vp_writer_spill(writer) && vp_report_graphs_next(graphs, &branch);) {
        if (!branch.row)
            continue;
        g_string_append_printf(out, "%s\n      {\"level\": %u, ", count++ ? "," : "", branch.level);
        append_text(out, "name", branch.row->name);
        append_share(out, "share", branch.share);
        g_string_append_printf(out, "\"period_sum\": %" PRIu64 ", \"repeats\": %s}", branch.period,
                               branch.repeats ? "true" : "false");
    }
    g_string_append_c(out, ']');
}

static void append_row(GString *out, const VpReportRows *report, const VpReportRow *row)
{
    for (guint i = 0; i < report->options.key_count; i++) {
        VpReportKey key = report->options.keys[i];
        VpReportValue value = row->values[i];
        const char *name = vp_report_key_name(key);
        char address[24];
        g_snprintf(address, sizeof address, "0x%" PRIx64, (guint64)value.number);
        if (key == VP_REPORT_VADDR)
            append_text(out, name, value.text ? NULL : address);
        else if (value.text)
            append_text(out, name, value.text);
        else
            g_string_append_printf(out, "\"%s\": %" PRId64 ", ", name, value.number);
    }
    if (report->options.children) {
        append_share(out, "total", vp_cost_share(row->total, report->selection->total));
        g_string_append_printf(out, "\"total_period_sum\": %" PRIu64 ", ", row->total.period);
    }
    append_share(out, "self", vp_cost_share(row->self, report->selection->total));
    g_string_append_printf(out, "\"period_sum\": %" PRIu64 ", \"samples\": %" PRIu64,
                           row->self.period, row->self.samples);
}

static void write_event(VpWriter *writer, const VpSelection *selection,
                        const VpReportOptions *options)
{
    const VpProfile *profile = selection->profile;
    GString *out = writer->text;
    const VpEvent *event = vp_selection_event(selection);
    append_text(out, "name", event->name);
    append_text(out, "unit", profile->events.len ? vp_event_unit_name(event) : NULL);
    append_share(out, "unsampled", vp_selection_unsampled_share(selection));
    g_autofree char *caveats = vp_selection_caveats(selection);
    if (event->heap)
        append_text(out, "caveat", *caveats ? caveats + strlen(", ") : NULL);
    if (event->states) {
        append_share(out, "estimated", vp_selection_estimated_share(selection));
        g_string_append_printf(out, "\"hidden_idle\": %" PRIu64 ", ", selection->idle_ns);
    }
    g_string_append_printf(out,
                           "\"samples\": %" PRIu64 ", \"period_sum\": %" PRIu64 ", \"rows\": [",
                           selection->total.samples, selection->total.period);
    g_autoptr(VpReportRows) report = vp_report_rows_new(selection, options);
    g_autoptr(VpReportGraphs) graphs = vp_report_graphs_new(report);
    for (guint i = 0; i < report->shown->len && vp_writer_spill(writer); i++) {
        g_string_append(out, i ? ",\n    {" : "\n    {");
        append_row(out, report, report->shown->pdata[i]);
        if (options->graph)
            write_graph(writer, graphs, report->shown->pdata[i]);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "\n  ]");
}

void vp_report_write_json(VpWriter *writer, const GPtrArray *selections,
                          const VpReportOptions *options)
{
    const VpSelection *first = selections->pdata[0];
    const VpProfile *profile = first->profile;
    GString *out = writer->text;
    g_string_append_c(out, '{');
    append_text(out, "cmdline", vp_profile_get_info(profile, "cmdline"));
    append_text(out, "arch", vp_profile_get_info(profile, "arch"));
    if (vp_selection_event(first)->heap) {
        vp_json_append_object(g_string_append(out, "\"heap\": "),
                              vp_heap_report_new_verdict(first));
        g_string_append(out, ", ");
    }
    g_string_append(out, "\"events\": [");
    for (guint i = 0; i < selections->len; i++) {
        g_string_append(out, i ? ",\n  {" : "\n  {");
        write_event(writer, selections->pdata[i], options);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "\n]}\n");
}
