#include "vp-report.h"

#include "vp-columns.h"
#include "vp-report-graph.h"

#include <inttypes.h>

static const struct {
    const char *name;
    const char *heading;
} keys[VP_REPORT_KEY_COUNT] = {
    {"comm", "Command"},      {"pid", "Pid"},       {"tid", "Tid"},
    {"dso", "Shared Object"}, {"symbol", "Symbol"}, {"vaddr_in_file", "VaddrInFile"},
};

/* Each key has either a text, which the profile has interned, or a number. */
typedef struct {
    const char *text;
    gint64 number;
} Value;

typedef struct {
    Value values[VP_REPORT_KEY_COUNT]; /* zero for the keys that are not in use */
    guint32 id;
    guint32 last_bucket; /* counted from 1, so that recursion adds a sample once */
    VpCost self;
    VpCost total;
    GArray *places; /* of Place, for the graph */
} Row;

/* Where a row occurs in a bucket's stack. */
typedef struct {
    guint32 bucket;
    guint32 position; /* in Report.stacks */
} Place;

typedef struct {
    const VpSelection *selection;
    VpReportOptions options;
    GHashTable *index; /* a set of rows, by their values */
    GPtrArray *rows;
    GPtrArray *names; /* by row id: the function that stands for it in graphs */
    GArray *stacks;   /* row ids, bucket after bucket, innermost first */
    guint32 *starts;  /* of each bucket in `stacks`, and the end */
} Report;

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

static guint hash_row(gconstpointer data)
{
    const Row *row = data;
    guint hash = 0;
    for (guint i = 0; i < VP_REPORT_KEY_COUNT; i++)
        hash = hash * 0x9e3779b1u + g_direct_hash(row->values[i].text) + row->values[i].number;
    return hash;
}

static gboolean rows_equal(gconstpointer a, gconstpointer b)
{
    const Row *first = a, *second = b;
    for (guint i = 0; i < VP_REPORT_KEY_COUNT; i++)
        if (first->values[i].text != second->values[i].text ||
            first->values[i].number != second->values[i].number)
            return FALSE;
    return TRUE;
}

static void row_free(gpointer data)
{
    Row *row = data;
    g_clear_pointer(&row->places, g_array_unref);
    g_free(row);
}

static Row *find_row(Report *report, const VpThread *thread, guint32 stack)
{
    const VpProfile *profile = report->selection->profile;
    const VpFunction *function = vp_profile_stack_function(profile, stack);
    const char *name = report->options.raw_names ? function->raw_name : function->name;
    Value all[VP_REPORT_KEY_COUNT] = {
        [VP_REPORT_COMM] = {thread->name},
        [VP_REPORT_PID] = {NULL, thread->pid},
        [VP_REPORT_TID] = {NULL, thread->tid},
        [VP_REPORT_DSO] = {profile->binaries.at[function->binary].path},
        [VP_REPORT_SYMBOL] = {name},
        [VP_REPORT_VADDR] = {NULL, (gint64)vp_profile_stack_frame(profile, stack)->elf_vaddr},
    };
    if (vp_function_is_unsampled(function))
        all[VP_REPORT_VADDR].text = name;
    Row key = {.id = report->rows->len};
    for (guint i = 0; i < report->options.key_count; i++)
        key.values[i] = all[report->options.keys[i]];
    Row *row = g_hash_table_lookup(report->index, &key);
    if (row)
        return row;

    row = g_memdup2(&key, sizeof key);
    if (report->options.graph)
        row->places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_hash_table_add(report->index, row);
    g_ptr_array_add(report->rows, row);
    /* Without a symbol column a row is many functions, so its last text stands for it. */
    const char *label = NULL;
    for (guint i = 0; i < report->options.key_count && label != name; i++)
        label = key.values[i].text ? key.values[i].text : label;
    g_ptr_array_add(report->names, (gpointer)(label ? label : name));
    return row;
}

/* Under recursion a graph of callees starts at the outermost call, one of callers at the innermost.
 */
static void note_place(Report *report, Row *row, guint32 bucket, gboolean is_first)
{
    Place place = {bucket, report->stacks->len};
    g_array_append_val(report->stacks, row->id);
    if (is_first)
        g_array_append_val(row->places, place);
    else if (report->options.graph == VP_REPORT_CALLER_GRAPH)
        g_array_index(row->places, Place, row->places->len - 1) = place;
}

static void add_bucket(Report *report, guint32 index)
{
    const VpSelection *selection = report->selection;
    const VpBucket *bucket = &selection->buckets[index];
    const VpThread *thread = &selection->profile->threads.at[bucket->thread];
    for (guint32 s = bucket->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
        Row *row = find_row(report, thread, s);
        gboolean is_first = row->last_bucket != index + 1;
        row->last_bucket = index + 1;
        if (s == bucket->stack)
            vp_cost_add(&row->self, bucket->cost);
        if (is_first)
            vp_cost_add(&row->total, bucket->cost);
        if (!report->options.children)
            break;
        if (report->options.graph)
            note_place(report, row, index, is_first);
    }
    report->starts[index + 1] = report->stacks->len;
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const Row *first = *(Row *const *)a, *second = *(Row *const *)b;
    int order = VP_COMPARE(second->total.period, first->total.period);
    if (order == 0) /* a caller before its only callee */
        order = VP_COMPARE(first->self.period, second->self.period);
    for (guint i = 0; order == 0 && i < VP_REPORT_KEY_COUNT; i++) {
        order = g_strcmp0(first->values[i].text, second->values[i].text);
        order = order ? order : VP_COMPARE(first->values[i].number, second->values[i].number);
    }
    return order;
}

static double percent(const Report *report, VpCost cost)
{
    return 100 * vp_cost_share(cost, report->selection->total);
}

static VpColumns *begin_table(const VpReportOptions *options)
{
    g_autofree char *alignments =
        g_strnfill(1 + !!options->children + !!options->sample_counts + options->key_count, 'l');
    VpColumns *table = vp_columns_new(alignments);
    vp_columns_add_list(table, options->children ? "Children|Self" : "Overhead");
    if (options->sample_counts)
        vp_columns_add(table, "Sample");
    for (guint i = 0; i < options->key_count; i++)
        vp_columns_add(table, "%s", keys[options->keys[i]].heading);
    return table;
}

static void add_cells(const Report *report, VpColumns *table, const Row *row)
{
    if (report->options.children)
        vp_columns_add(table, "%.2f%%", percent(report, row->total));
    vp_columns_add(table, "%.2f%%", percent(report, row->self));
    if (report->options.sample_counts)
        vp_columns_add(table, "%" PRIu64, row->self.samples);
    for (guint i = 0; i < report->options.key_count; i++) {
        Value value = row->values[i];
        if (value.text)
            vp_columns_add(table, "%s", *value.text ? value.text : VP_UNKNOWN_NAME);
        else if (report->options.keys[i] == VP_REPORT_VADDR)
            vp_columns_add(table, "0x%" PRIx64, (guint64)value.number);
        else
            vp_columns_add(table, "%" PRId64, value.number);
    }
}

static void write_graph(VpWriter *writer, const Report *report, const Row *row)
{
    gboolean inwards = report->options.graph == VP_REPORT_CALLER_GRAPH;
    g_autofree VpReportTrail *trails = g_new(VpReportTrail, row->places->len);
    for (guint i = 0; i < row->places->len; i++) {
        Place place = g_array_index(row->places, Place, i);
        VpReportTrail *trail = &trails[i];
        trail->length = inwards ? place.position - report->starts[place.bucket]
                                : report->starts[place.bucket + 1] - place.position - 1;
        trail->step = inwards ? -1 : 1;
        trail->next = &g_array_index(report->stacks, guint32, place.position) +
                      (trail->length ? trail->step : 0);
        trail->period = report->selection->buckets[place.bucket].cost.period;
    }
    vp_report_write_graph(writer, &report->options, (const char *const *)report->names->pdata,
                          row->id, trails, row->places->len);
}

static void write_rows(VpWriter *writer, const Report *report)
{
    g_autoptr(VpColumns) table = begin_table(&report->options);
    Row **rows = (Row **)report->rows->pdata;
    guint count = 0;
    while (count < report->rows->len &&
           percent(report, rows[count]->total) >= report->options.percent_limit)
        add_cells(report, table, rows[count++]);

    vp_columns_append_row(table, 0, writer->text);
    for (guint i = 0; i < count && vp_writer_spill(writer); i++) {
        vp_columns_append_row(table, i + 1, writer->text);
        if (report->options.graph)
            write_graph(writer, report, rows[i]);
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
    if (selection->unsampled.period)
        vp_append_line(out, "Unsampled: %.2f%%", 100 * vp_selection_unsampled_share(selection));
    g_string_append_c(out, '\n');
}

void vp_report_write_event(VpWriter *writer, const VpSelection *selection,
                           const VpReportOptions *options)
{
    g_autoptr(GHashTable) index = g_hash_table_new(hash_row, rows_equal);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autofree guint32 *starts = g_new0(guint32, selection->bucket_count + 1);
    Report report = {selection, *options, index, rows, names, stacks, starts};
    report.options.children |= options->graph != VP_REPORT_NO_GRAPH;
    if (options->key_count == 0)
        vp_report_parse_keys(&report.options, "comm,pid,tid,dso,symbol", NULL);

    for (guint32 i = 0; i < selection->bucket_count; i++)
        add_bucket(&report, i);
    g_ptr_array_sort(rows, compare_rows);
    append_event_heading(writer->text, selection);
    write_rows(writer, &report);
}
