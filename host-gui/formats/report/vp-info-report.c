#include "vp-info-report.h"

#include "vp-columns.h"
#include "vp-costs.h"
#include "vp-info-states.h"
#include "vp-json.h"
#include "vp-percent.h"
#include "vp-state-events.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_BALANCE_THREADS = 20
};

static const char *const level_names[] = {"info", "warning", "error"};

static VpCost *costs_by_event(const VpSelection *selection)
{
    VpCost *costs = g_new0(VpCost, selection->profile->events.len);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        vp_cost_add(&costs[sample->event], (VpCost){sample->period, sample->count});
    }
    for (guint32 i = 0; selection->event == VP_ALL_EVENTS && i < selection->profile->events.len;
         i++) {
        g_autoptr(VpSelection) of_heap =
            selection->profile->events.at[i].heap ? vp_selection_of_event(selection, i) : NULL;
        costs[i] = of_heap ? of_heap->total : costs[i];
    }
    return costs;
}

/* A state event is listed only where it is selected, as it would count the waits again. An event of
 * the heap that is not selected must not seem to be empty. */
static gboolean is_listed(const VpSelection *selection, guint32 event)
{
    const VpEvent *listed = &selection->profile->events.at[event];
    return event == selection->event ||
           (listed->heap ? selection->event == VP_ALL_EVENTS : !listed->states);
}

static guint count_threads(const VpSelection *selection)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const guint32 *first_names = selection->profile->first_names;
    for (guint32 i = 0; i < selection->bucket_count; i++)
        if (selection->buckets[i].cost.samples)
            g_hash_table_add(seen, GUINT_TO_POINTER(first_names[selection->buckets[i].thread]));
    return g_hash_table_size(seen);
}

static guint64 lost_samples(const VpTrust *trust)
{
    return trust->losses[VP_LOSS_RING] + trust->losses[VP_LOSS_LINK];
}

static double share(const VpTrust *trust, VpCost cost)
{
    return vp_cost_share(cost, trust->selection->total);
}

static double stack_share(const VpTrust *trust, VpCost cost)
{
    return vp_cost_share(cost, vp_selection_sampled(trust->selection));
}

const char *vp_info_binary_file(const VpBinary *binary)
{
    return *binary->debug_file ? binary->debug_file : binary->code_file;
}

static void append_facts(GString *out, const VpSelection *all, const VpTrust *trust)
{
    static const char *const facts[][2] = {
        {"Format:", "format"}, {"Command:", "cmdline"}, {"Target:", "target"},
        {"Robot:", "robot"},   {"Host:", "hostname"},   {"OS:", "os"},
        {"Kernel:", "kernel"}, {"Arch:", "arch"},       {"Cores:", "cpus"},
    };
    g_autoptr(VpColumns) table = vp_columns_new("ll", "");
    for (guint i = 0; i < G_N_ELEMENTS(facts); i++) {
        const char *value = vp_profile_get_info(all->profile, facts[i][1]);
        if (value && *value)
            vp_columns_add(table, "%s|%s", facts[i][0], value);
    }
    if (all->duration_ns)
        vp_columns_add(table, "Duration:|%.3f s", (double)all->duration_ns / 1e9);
    vp_columns_add(table, "Threads:|%u", count_threads(all));
    vp_columns_add(table, "Samples:|%" PRIu64, all->total.samples);
    vp_columns_add(table, "Lost:|%" PRIu64, lost_samples(trust));
    guint64 link_bytes;
    if (vp_profile_get_info_number(all->profile, "link_bytes", &link_bytes)) {
        g_autofree char *size = g_format_size(link_bytes);
        vp_columns_add(table, "Sent:|%s", size);
    }
    vp_columns_append(table, out);
}

static void append_events(GString *out, const VpSelection *all)
{
    g_autofree VpCost *costs = costs_by_event(all);
    g_autoptr(VpColumns) table = vp_columns_new("lrr", "Event|Samples|Event count");
    for (guint32 i = 0; i < all->profile->events.len; i++) {
        if (!is_listed(all, i))
            continue;
        vp_columns_add(table, "%s", all->profile->events.at[i].name);
        const char *unit = vp_event_stated_unit(&all->profile->events.at[i]);
        vp_columns_add(table, "%" PRIu64 "|%" PRIu64 "%s%s", costs[i].samples, costs[i].period,
                       *unit ? " " : "", unit);
    }
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
}

static void add_balance_row(VpColumns *table, const VpProfile *profile, const VpBalance *balance)
{
    g_autofree char *subject = vp_balance_subject(profile, balance);
    vp_columns_add(table, "%s", subject);
    const guint64 costs[] = {balance->counted, balance->left_out, balance->sampled,
                             balance->weighted, balance->unsampled};
    for (gsize i = 0; i < G_N_ELEMENTS(costs); i++) {
        g_autofree char *amount = vp_balance_amount(profile, balance, costs[i]);
        vp_columns_add(table, "%s", costs[i] ? amount : "-");
    }
    double coverage = vp_balance_coverage(balance);
    if (isnan(coverage))
        vp_columns_add(table, "-");
    else
        vp_columns_add(table, "%.1f%%", vp_percent(coverage, 1));
    vp_columns_add(table, "%.3f s|%" PRIu64, (double)balance->cpu_ns / 1e9, balance->samples);
}

static void append_balances(GString *out, const VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    vp_append_line(out, "%s", "");
    vp_append_line(out, "Balance of %s with the kernel's accounts",
                   profile->events.at[trust->event].name);
    g_autoptr(VpColumns) table = vp_columns_new(
        "lrrrrrrrr", "Of|Counted|Left out|Sampled|Weighted|Unsampled|Covered|CPU time|Samples");
    guint threads = 0;
    for (guint i = 0; i < trust->balances->len; i++) {
        const VpBalance *balance = trust->balances->pdata[i];
        if (balance->scope != VP_BALANCE_THREAD || threads++ < MOST_BALANCE_THREADS)
            add_balance_row(table, profile, balance);
    }
    vp_columns_append(table, out);
    if (threads > MOST_BALANCE_THREADS)
        vp_append_line(out, "--json has %u smaller threads too.", threads - MOST_BALANCE_THREADS);
}

static void append_findings(GString *out, const VpTrust *trust)
{
    g_string_append(out, "\nTrust report\n");
    for (guint i = 0; i < trust->findings->len; i++) {
        const VpFinding *finding = &g_array_index(trust->findings, VpFinding, i);
        vp_append_line(out, "%c %s", finding->level == VP_NOTICE_INFO ? '-' : '!', finding->text);
        if (finding->advice)
            vp_append_line(out, "    %s", finding->advice);
    }
}

static void append_binary_notes(GString *out, const VpBinary *binary, int indent)
{
    if (*vp_info_binary_file(binary) && vp_info_binary_file(binary) != binary->path)
        vp_append_line(out, "%*sfrom %s", indent, "", vp_info_binary_file(binary));
    else if (binary->quality == VP_NAMES_NONE && *binary->build_id)
        vp_append_line(out, "%*sbuild id %s", indent, "", binary->build_id);
    g_auto(GStrv) remarks = g_strsplit(binary->remarks, "\n", -1);
    for (char **remark = remarks; *remark; remark++)
        if (**remark)
            vp_append_line(out, "%*s%s", indent, "", *remark);
}

static void append_binaries(GString *out, const VpTrust *trust)
{
    g_autoptr(GArray) costs = vp_costs_by_binary(trust->selection);
    if (costs->len)
        g_string_append(out, "\n   Self    Total  Names       Binary\n");
    for (guint i = 0; i < costs->len; i++) {
        const VpBinaryCost *entry = &g_array_index(costs, VpBinaryCost, i);
        const VpBinary *binary = &trust->selection->profile->binaries.at[entry->binary];
        vp_append_line(out, "%6.2f%%  %6.2f%%  %-10s  %s", vp_percent(share(trust, entry->self), 2),
                       vp_percent(share(trust, entry->total), 2),
                       vp_names_quality_text(binary->quality), binary->path);
        append_binary_notes(out, binary, 32);
    }
}

void vp_info_append_text(GString *out, const VpSelection *all, const VpTrust *trust)
{
    append_facts(out, all, trust);
    append_events(out, all);
    vp_info_append_states(out, trust);
    if (trust->balances->len)
        append_balances(out, trust);
    if (trust->findings->len)
        append_findings(out, trust);
    append_binaries(out, trust);
}

static void add_events(JsonObject *root, const VpSelection *all)
{
    g_autofree VpCost *costs = costs_by_event(all);
    JsonArray *names = vp_json_add_array(root, "events");
    JsonArray *details = vp_json_add_array(root, "event_details");
    for (guint32 i = 0; i < all->profile->events.len; i++) {
        if (!is_listed(all, i))
            continue;
        const VpEvent *event = &all->profile->events.at[i];
        json_array_add_string_element(names, event->name);
        JsonObject *object = vp_json_add_element(details);
        json_object_set_string_member(object, "name", event->name);
        vp_json_set_count(object, "samples", costs[i].samples);
        vp_json_set_count(object, "period_sum", costs[i].period);
        json_object_set_string_member(object, "unit", vp_event_unit_name(event));
        vp_json_set_count(object, "frequency_hz", event->frequency);
        const VpBalance *balance = vp_balance_of_event(all->profile, i);
        gboolean has_rate = balance && balance->cpu_ns && vp_event_follows_cpu(event);
        vp_json_set_number(object, "achieved_hz", has_rate ? vp_balance_rate(balance) : NAN);
        json_object_set_boolean_member(object, "off_cpu",
                                       vp_event_lasts(event) && !vp_event_is_wall(event));
    }
}

static void add_balances(JsonArray *list, const VpProfile *profile)
{
    static const char *const scopes[] = {"event", "thread", "core"};
    for (guint32 i = 0; i < profile->balances.len; i++) {
        const VpBalance *balance = &profile->balances.at[i];
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "event", profile->events.at[balance->event].name);
        vp_json_set_text(object, "of", scopes[balance->scope]);
        if (balance->scope == VP_BALANCE_CORE)
            vp_json_set_count(object, "core", balance->subject);
        if (balance->scope == VP_BALANCE_THREAD) {
            const VpThread *thread = &profile->threads.at[balance->subject];
            vp_json_set_text(object, "thread", thread->name);
            json_object_set_int_member(object, "pid", thread->pid);
            json_object_set_int_member(object, "tid", thread->tid);
        }
        vp_json_set_number(object, "cpu_s", (double)balance->cpu_ns / 1e9);
        vp_json_set_count(object, "samples", balance->samples);
        vp_json_set_count(object, "counted", balance->counted);
        vp_json_set_count(object, "left_out", balance->left_out);
        vp_json_set_count(object, "sampled", balance->sampled);
        vp_json_set_count(object, "weighted", balance->weighted);
        vp_json_set_count(object, "unsampled", balance->unsampled);
    }
}

static void add_recorder_cost(JsonObject *root, const VpProfile *profile)
{
    guint64 value;
    if (vp_profile_get_info_number(profile, "link_bytes", &value))
        vp_json_set_count(root, "link_bytes", value);
    if (vp_profile_get_info_number(profile, "recorder_cpu_ns", &value))
        vp_json_set_number(root, "recorder_cpu_s", (double)value / 1e9);
    if (vp_profile_get_info_number(profile, "recorder_max_rss_kb", &value))
        vp_json_set_count(root, "recorder_max_rss_kb", value);
    if (vp_profile_get_info_number(profile, "heap_stop_ns", &value))
        vp_json_set_number(root, "heap_stop_s", (double)value / 1e9);
}

static void add_endings(JsonArray *list, const VpTrust *trust)
{
    for (guint i = 0; i < trust->endings->len; i++) {
        const VpTrustEnding *ending = &g_array_index(trust->endings, VpTrustEnding, i);
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "reason", vp_walk_end_code(ending->end));
        vp_json_set_text(object, "binary",
                         trust->selection->profile->binaries.at[ending->binary].path);
        vp_json_set_count(object, "samples", ending->cost.samples);
        vp_json_set_number(object, "share", stack_share(trust, ending->cost));
    }
}

static void add_binaries(JsonArray *list, const VpTrust *trust)
{
    g_autoptr(GArray) costs = vp_costs_by_binary(trust->selection);
    for (guint i = 0; i < costs->len; i++) {
        const VpBinaryCost *entry = &g_array_index(costs, VpBinaryCost, i);
        const VpBinary *binary = &trust->selection->profile->binaries.at[entry->binary];
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "path", binary->path);
        vp_json_set_text(object, "build_id", binary->build_id);
        vp_json_set_number(object, "self", share(trust, entry->self));
        vp_json_set_number(object, "total", share(trust, entry->total));
        vp_json_set_number(object, "unnamed", share(trust, trust->unnamed[entry->binary]));
        vp_json_set_text(object, "names", vp_names_quality_text(binary->quality));
        vp_json_set_text(object, "code_file", binary->code_file);
        vp_json_set_text(object, "debug_file", binary->debug_file);
        vp_json_set_text(object, "remarks", binary->remarks);
    }
}

static void add_findings(JsonArray *list, const VpTrust *trust)
{
    for (guint i = 0; i < trust->findings->len; i++) {
        const VpFinding *finding = &g_array_index(trust->findings, VpFinding, i);
        JsonObject *object = vp_json_add_element(list);
        vp_json_set_text(object, "level", level_names[MIN(finding->level, VP_NOTICE_ERROR)]);
        vp_json_set_text(object, "code", finding->code);
        vp_json_set_text(object, "text", finding->text);
        vp_json_set_text(object, "advice", finding->advice);
    }
}

static void add_info(JsonObject *info, const VpProfile *profile)
{
    g_autofree const char **keys = vp_profile_list_info(profile);
    for (const char **key = keys; *key; key++)
        json_object_set_string_member(info, *key, vp_profile_get_info(profile, *key));
}

/* An importer that turns periods into waits notes what the whole file added up to. */
static guint64 period_sum(const VpSelection *all)
{
    guint64 sum;
    if (all->sample_count == all->profile->samples.len && !vp_selection_event(all)->states &&
        g_strcmp0(vp_profile_get_info(all->profile, "format"), "vprof") != 0 &&
        vp_profile_get_info_number(all->profile, "raw_period_sum", &sum))
        return sum;
    return all->total.period;
}

void vp_info_append_json(GString *out, const VpSelection *all, const VpTrust *trust)
{
    const VpProfile *profile = all->profile;
    JsonObject *root = json_object_new();
    vp_json_set_text(root, "format", vp_profile_get_info(profile, "format"));
    vp_json_set_text(root, "arch", vp_profile_get_info(profile, "arch"));
    vp_json_set_number(root, "duration_s", (double)all->duration_ns / 1e9);
    vp_json_set_count(root, "samples", all->total.samples);
    vp_json_set_count(root, "period_sum", period_sum(all));
    vp_json_set_count(root, "threads", count_threads(all));
    vp_json_set_count(root, "lost", lost_samples(trust));
    vp_json_set_count(root, "throttled", trust->losses[VP_LOSS_THROTTLE]);
    vp_json_set_number(root, "complete_stacks", stack_share(trust, trust->whole));
    vp_json_set_number(root, "unchecked_stacks", stack_share(trust, trust->unchecked));
    vp_json_set_number(root, "unsampled", share(trust, trust->selection->unsampled));
    add_recorder_cost(root, profile);
    add_events(root, all);
    add_balances(vp_json_add_array(root, "balance"), profile);
    vp_info_add_states(root, trust);
    add_endings(vp_json_add_array(root, "unfinished_stacks"), trust);
    add_binaries(vp_json_add_array(root, "binaries"), trust);
    add_findings(vp_json_add_array(root, "findings"), trust);
    add_info(vp_json_add_object(root, "info"), profile);
    vp_json_append_object(out, root);
}
