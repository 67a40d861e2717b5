#include "vp-report.h"

#include "vp-columns.h"
#include "vp-leaks.h"
#include "vp-percent.h"
#include "vp-report-graph.h"

#include <inttypes.h>

static const struct {
    const char *name;
    const char *heading;
} keys[VP_REPORT_KEY_COUNT] = {
    {"comm", "Command"},      {"pid", "Pid"},       {"tid", "Tid"},
    {"dso", "Shared Object"}, {"symbol", "Symbol"}, {"vaddr_in_file", "VaddrInFile"},
};

gboolean vp_report_parse_keys(VpReportOptions *options, const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    guint used = 0;
    options->key_count = 0;
    for (char **name = names; *name; name++) {
        VpReportKey key = 0;
        while (key < VP_REPORT_KEY_COUNT && !g_str_equal(keys[key].name, *name))
            key++;
        if (key == VP_REPORT_KEY_COUNT) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "'%s' is no sort key. There are comm, pid, tid, dso, symbol and "
                        "vaddr_in_file",
                        *name);
            return FALSE;
        }
        if (!(used & 1u << key))
            options->keys[options->key_count++] = key;
        used |= 1u << key;
    }
    return TRUE;
}

const char *vp_report_key_name(VpReportKey key)
{
    return keys[key].name;
}

static double percent(const VpReportRows *report, VpCost cost)
{
    return vp_percent(vp_cost_share(cost, report->selection->total), 2);
}

static VpColumns *begin_table(const VpReportOptions *options)
{
    g_autofree char *alignments =
        g_strnfill(1 + !!options->children + !!options->sample_counts + options->key_count, 'l');
    VpColumns *table = vp_columns_new(alignments, options->children ? "Children|Self" : "Overhead");
    if (options->sample_counts)
        vp_columns_add(table, "Sample");
    for (guint i = 0; i < options->key_count; i++)
        vp_columns_add(table, "%s", keys[options->keys[i]].heading);
    return table;
}

static void add_cells(const VpReportRows *report, VpColumns *table, const VpReportRow *row)
{
    if (report->options.children)
        vp_columns_add(table, "%.2f%%", percent(report, row->total));
    vp_columns_add(table, "%.2f%%", percent(report, row->self));
    if (report->options.sample_counts)
        vp_columns_add(table, "%" PRIu64, row->self.samples);
    for (guint i = 0; i < report->options.key_count; i++) {
        VpReportValue value = row->values[i];
        if (value.text)
            vp_columns_add(table, "%s", *value.text ? value.text : VP_UNKNOWN_NAME);
        else if (report->options.keys[i] == VP_REPORT_VADDR)
            vp_columns_add(table, "0x%" PRIx64, (guint64)value.number);
        else
            vp_columns_add(table, "%" PRId64, value.number);
    }
}

/* How a graph's line at some level began. */
typedef struct {
    gsize prefix_length;
    int label_length;
    guint forks; /* that it lies within */
} Margin;

/* Past the deepest indentation, a line says how many forks it lies within. */
static Margin write_fork(GString *out, GString *prefix, const VpReportBranch *branch, guint forks)
{
    enum {
        MOST_INDENTED = 24
    };
    char label[64] = "-- ", number[16] = "";
    if (forks > MOST_INDENTED)
        g_snprintf(number, sizeof number, "[%u]", forks);
    else if (forks > 1)
        g_string_append(prefix, "    ");
    if (!branch->is_alone)
        g_snprintf(label, sizeof label, "%s--%.2f%%-- ", number, vp_percent(branch->share, 2));
    if (!branch->row) {
        vp_append_line(out, "%s%s%s[hit in function]", prefix->str, *number ? "" : "|", label);
        return (Margin){0};
    }
    if (!*number) {
        g_string_append_printf(out, "%s|\n", prefix->str);
        g_string_append_c(prefix, branch->is_last ? ' ' : '|');
    }
    vp_append_line(out, "%s%s%s", prefix->str, label, branch->row->name);
    return (Margin){prefix->len, (int)strlen(label), forks};
}

/* Calls without a fork between them stand under each other. */
static void write_graph(VpWriter *writer, VpReportGraphs *graphs, const VpReportRow *row)
{
    if (!vp_report_graphs_begin(graphs, row))
        return;
    vp_append_line(writer->text, "       |");
    vp_append_line(writer->text, "       -- %s", row->name);
    g_autoptr(GString) prefix = g_string_new("          ");
    g_autoptr(GArray) margins = g_array_new(FALSE, FALSE, sizeof(Margin));
    g_array_append_vals(margins, &(Margin){prefix->len}, 1);
    for (VpReportBranch branch;
         vp_writer_spill(writer) && vp_report_graphs_next(graphs, &branch);) {
        Margin margin = g_array_index(margins, Margin, branch.level - 1);
        g_string_truncate(prefix, margin.prefix_length);
        if (branch.is_alone && branch.level > 1)
            vp_append_line(writer->text, "%s%*s%s", prefix->str, margin.label_length, "",
                           branch.row->name);
        else
            margin = write_fork(writer->text, prefix, &branch, margin.forks + 1);
        if (branch.repeats)
            vp_append_line(writer->text, "%s%*s[and on, through frames shown above]", prefix->str,
                           margin.label_length, "");
        g_array_set_size(margins, branch.level);
        g_array_append_val(margins, margin);
    }
}

void vp_report_write_heading(VpWriter *writer, const VpProfile *profile)
{
    const char *cmdline = vp_profile_get_info(profile, "cmdline");
    const char *arch = vp_profile_get_info(profile, "arch");
    vp_append_line(writer->text, "Cmdline: %s", cmdline ? cmdline : "unknown");
    vp_append_line(writer->text, "Arch: %s", arch ? arch : "unknown");
}

static void append_event_heading(GString *out, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    if (selection->event < profile->events.len) {
        const VpEvent *event = &profile->events.at[selection->event];
        vp_append_line(out, "Event: %s (type %u, config %" PRIu64 ")", event->name, event->type,
                       event->config);
    }
    g_string_append_printf(out, "Samples: %" PRIu64 "\nEvent count: %" PRIu64 "\n",
                           selection->total.samples, selection->total.period);
    const char *unit = vp_event_stated_unit(vp_selection_event(selection));
    if (*unit)
        vp_append_line(out, "Unit: %s", unit);
    if (selection->unsampled.period)
        vp_append_line(out, "Unsampled: %.2f%%",
                       vp_percent(vp_selection_unsampled_share(selection), 2));
    if (selection->estimated_ns)
        vp_append_line(out, "Estimated: %.2f%%",
                       vp_percent(vp_selection_estimated_share(selection), 2));
    if (selection->idle_ns)
        vp_append_line(out, "Idle wait, hidden: %" PRIu64, selection->idle_ns);
    g_autofree char *caveats = vp_selection_caveats(selection);
    if (vp_selection_event(selection)->heap && *caveats)
        vp_append_line(out, "Caveat: %s", caveats + strlen(", "));
    g_string_append_c(out, '\n');
}

static void write_event(VpWriter *writer, const VpSelection *selection,
                        const VpReportOptions *options)
{
    g_autoptr(VpReportRows) report = vp_report_rows_new(selection, options);
    g_autoptr(VpReportGraphs) graphs = vp_report_graphs_new(report);
    g_autoptr(VpColumns) table = begin_table(&report->options);
    for (guint i = 0; i < report->shown->len; i++)
        add_cells(report, table, report->shown->pdata[i]);

    append_event_heading(writer->text, selection);
    vp_columns_append_row(table, 0, writer->text);
    for (guint i = 0; i < report->shown->len && vp_writer_spill(writer); i++) {
        vp_columns_append_row(table, i + 1, writer->text);
        if (options->graph)
            write_graph(writer, graphs, report->shown->pdata[i]);
    }
}

void vp_report_write_events(VpWriter *writer, const GPtrArray *selections,
                            const VpReportOptions *options)
{
    g_autoptr(GPtrArray) verdict = vp_leaks_summarize(selections->pdata[0]);
    for (guint i = 0; i < verdict->len; i++)
        vp_append_line(writer->text, "Heap: %s", (const char *)verdict->pdata[i]);
    for (guint i = 0; i < selections->len; i++) {
        g_string_append(writer->text, i > 0 ? "\n" : "");
        write_event(writer, selections->pdata[i], options);
    }
}
