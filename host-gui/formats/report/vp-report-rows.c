#include "vp-report-rows.h"

static guint hash_row(gconstpointer data)
{
    const VpReportRow *row = data;
    guint hash = 0;
    for (guint i = 0; i < VP_REPORT_KEY_COUNT; i++)
        hash = hash * 0x9e3779b1u + g_direct_hash(row->values[i].text) + row->values[i].number;
    return hash;
}

static gboolean rows_equal(gconstpointer a, gconstpointer b)
{
    const VpReportRow *first = a, *second = b;
    for (guint i = 0; i < VP_REPORT_KEY_COUNT; i++)
        if (first->values[i].text != second->values[i].text ||
            first->values[i].number != second->values[i].number)
            return FALSE;
    return TRUE;
}

static VpReportRow *find_row(VpReportRows *report, GHashTable *index, const VpThread *thread,
                             guint32 stack)
{
    const VpProfile *profile = report->selection->profile;
    const VpFunction *function = vp_profile_stack_function(profile, stack);
    const char *name = report->options.raw_names ? function->raw_name : function->name;
    VpReportValue all[VP_REPORT_KEY_COUNT] = {
        [VP_REPORT_COMM] = {thread->name},
        [VP_REPORT_PID] = {NULL, thread->pid},
        [VP_REPORT_TID] = {NULL, thread->tid},
        [VP_REPORT_DSO] = {profile->binaries.at[function->binary].path},
        [VP_REPORT_SYMBOL] = {name},
        [VP_REPORT_VADDR] = {NULL, (gint64)vp_profile_stack_frame(profile, stack)->elf_vaddr},
    };
    if (vp_function_is_unsampled(function))
        all[VP_REPORT_VADDR].text = name;
    VpReportRow key = {.id = report->by_id->len, .first_node = VP_NONE};
    for (guint i = 0; i < report->options.key_count; i++)
        key.values[i] = all[report->options.keys[i]];
    VpReportRow *row = g_hash_table_lookup(index, &key);
    if (row)
        return row;

    row = g_memdup2(&key, sizeof key);
    g_hash_table_add(index, row);
    g_ptr_array_add(report->by_id, row);
    /* Without a symbol column a row is many functions, so its last text stands for it. */
    const char *label = NULL;
    for (guint i = 0; i < report->options.key_count && label != name; i++)
        label = key.values[i].text ? key.values[i].text : label;
    row->name = label ? label : name;
    return row;
}

static VpReportRow *row_of(const VpReportRows *report, guint32 node)
{
    return report->by_id->pdata[report->nodes.at[node].row];
}

static guint32 add_node(VpReportRows *report, guint32 parent, VpReportRow *row)
{
    VpReportNode node = {row->id, parent, VP_NONE, VP_NONE, row->first_node};
    if (parent != VP_NONE) {
        node.depth = report->nodes.at[parent].depth + 1;
        node.next_sibling = report->nodes.at[parent].first_child;
        report->nodes.at[parent].first_child = report->nodes.len;
    }
    return row->first_node = vp_table_add(report->nodes, node);
}

/* Each stack of a thread is visited once, however many others grow from it. */
static void grow_tree(VpReportRows *report, GHashTable *index)
{
    typedef struct {
        guint32 stack;
        VpReportRow *row;
    } Frame;
    const VpSelection *selection = report->selection;
    /* By stack, its latest node plus one. */
    g_autofree guint32 *latest = g_new0(guint32, selection->profile->stacks.len);
    VP_TABLE(Frame) unseen = {0};
    guint32 first_of_thread = 0;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        const VpThread *thread = &selection->profile->threads.at[bucket->thread];
        if (i > 0 && bucket->thread != bucket[-1].thread)
            first_of_thread = report->nodes.len;
        guint32 s = bucket->stack;
        for (; s != VP_NONE && latest[s] <= first_of_thread;
             s = vp_selection_caller(selection, s)) {
            Frame frame = {s, find_row(report, index, thread, s)};
            vp_table_add(unseen, frame);
        }
        guint32 node = s == VP_NONE ? VP_NONE : latest[s] - 1;
        while (unseen.len) {
            Frame frame = unseen.at[--unseen.len];
            node = add_node(report, node, frame.row);
            latest[frame.stack] = node + 1;
        }
        g_assert(node < report->nodes.len && report->nodes.at);
        report->nodes.at[node].is_hit = TRUE;
        vp_cost_add(&report->nodes.at[node].total, bucket->cost);
        vp_cost_add(&row_of(report, node)->self, bucket->cost);
    }
    g_free(unseen.at);
}

/* Recursion adds a sample to its row once. By row, `open` has the innermost node on the way from
 * the root plus one; by node, `outer` has what that was before it. */
static void add_totals(VpReportRows *report, guint32 root, guint32 *open, guint32 *outer)
{
    VpReportNode *nodes = report->nodes.at;
    for (guint32 id = root; id != VP_NONE;) {
        VpReportNode *node = &nodes[id];
        outer[id] = open[node->row];
        open[node->row] = id + 1;
        node->innermost = node->total;
        node->is_outermost = !outer[id];
        if (node->is_outermost)
            vp_cost_add(&row_of(report, id)->total, node->total);
        else
            nodes[outer[id] - 1].innermost =
                vp_cost_less(nodes[outer[id] - 1].innermost, node->total);
        guint32 next = node->first_child;
        for (; next == VP_NONE && id != VP_NONE; id = nodes[id].parent) {
            open[nodes[id].row] = outer[id];
            next = nodes[id].next_sibling;
        }
        id = next;
    }
}

static void add_up_tree(VpReportRows *report)
{
    VpReportNode *nodes = report->nodes.at;
    g_autofree guint32 *open = g_new0(guint32, report->by_id->len);
    g_autofree guint32 *outer = g_new(guint32, report->nodes.len);
    for (guint32 id = report->nodes.len; id-- > 0;) {
        if (nodes[id].parent == VP_NONE) {
            add_totals(report, id, open, outer);
            continue;
        }
        VpReportNode *parent = &nodes[nodes[id].parent];
        vp_cost_add(&parent->total, nodes[id].total);
        parent->height = MAX(parent->height, nodes[id].height + 1);
    }
}

static void add_self_costs(VpReportRows *report, GHashTable *index)
{
    const VpSelection *selection = report->selection;
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        VpReportRow *row =
            find_row(report, index, &selection->profile->threads.at[bucket->thread], bucket->stack);
        vp_cost_add(&row->self, bucket->cost);
        row->total = row->self;
    }
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const VpReportRow *first = *(VpReportRow *const *)a, *second = *(VpReportRow *const *)b;
    int order = VP_COMPARE(second->total.period, first->total.period);
    if (order == 0) /* a caller before its only callee */
        order = VP_COMPARE(first->self.period, second->self.period);
    for (guint i = 0; order == 0 && i < VP_REPORT_KEY_COUNT; i++) {
        order = g_strcmp0(first->values[i].text, second->values[i].text);
        order = order ? order : VP_COMPARE(first->values[i].number, second->values[i].number);
    }
    return order;
}

VpReportRows *vp_report_rows_new(const VpSelection *selection, const VpReportOptions *options)
{
    VpReportRows *report = g_new(VpReportRows, 1);
    *report = (VpReportRows){selection, *options, g_ptr_array_new_with_free_func(g_free),
                             g_ptr_array_new()};
    report->options.children |= options->graph != VP_REPORT_NO_GRAPH;
    if (options->key_count == 0)
        vp_report_parse_keys(&report->options, "comm,pid,tid,dso,symbol", NULL);

    g_autoptr(GHashTable) index = g_hash_table_new(hash_row, rows_equal);
    if (report->options.children) {
        grow_tree(report, index);
        add_up_tree(report);
    } else {
        add_self_costs(report, index);
    }
    for (guint i = 0; i < report->by_id->len; i++) {
        VpReportRow *row = report->by_id->pdata[i];
        if (100 * vp_cost_share(row->total, selection->total) >= options->percent_limit)
            g_ptr_array_add(report->shown, row);
    }
    g_ptr_array_sort(report->shown, compare_rows);
    return report;
}

void vp_report_rows_free(VpReportRows *rows)
{
    g_ptr_array_unref(rows->shown);
    g_ptr_array_unref(rows->by_id);
    g_free(rows->nodes.at);
    g_free(rows);
}
