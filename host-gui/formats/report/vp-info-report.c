#include "vp-info-report.h"

#include "vp-columns.h"
#include "vp-costs.h"
#include "vp-json.h"

#include <inttypes.h>

static const char *const level_names[] = {"info", "warning", "error"};

static VpCost *costs_by_event(const VpSelection *selection)
{
    VpCost *costs = g_new0(VpCost, selection->profile->events.len);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        vp_cost_add(&costs[sample->event], (VpCost){sample->period, sample->count});
    }
    return costs;
}

static guint count_threads(const VpSelection *selection)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        guint32 id = selection->buckets[i].thread;
        gint32 tid = selection->profile->threads.at[id].tid;
        g_hash_table_add(seen, GINT_TO_POINTER(tid >= 0 ? tid : -1 - (gint32)id));
    }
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

static const char *chosen_file(const VpBinary *binary)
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
    g_autoptr(VpColumns) table = vp_columns_new("ll");
    for (guint i = 0; i < G_N_ELEMENTS(facts); i++) {
        const char *value = vp_profile_get_info(all->profile, facts[i][1]);
        if (!value || !*value)
            continue;
        vp_columns_add(table, "%s", facts[i][0]);
        vp_columns_add(table, "%s", value);
    }
    if (all->duration_ns) {
        vp_columns_add(table, "Duration:");
        vp_columns_add(table, "%.3f s", (double)all->duration_ns / 1e9);
    }
    vp_columns_add(table, "Threads:");
    vp_columns_add(table, "%u", count_threads(all));
    vp_columns_add(table, "Samples:");
    vp_columns_add(table, "%" PRIu64, all->total.samples);
    vp_columns_add(table, "Lost:");
    vp_columns_add(table, "%" PRIu64, lost_samples(trust));
    guint64 link_bytes;
    if (vp_profile_get_info_number(all->profile, "link_bytes", &link_bytes)) {
        g_autofree char *size = g_format_size(link_bytes);
        vp_columns_add(table, "Sent:");
        vp_columns_add(table, "%s", size);
    }
    vp_columns_append(table, out);
}

static void append_events(GString *out, const VpSelection *all)
{
    g_autofree VpCost *costs = costs_by_event(all);
    g_autoptr(VpColumns) table = vp_columns_new("lrr");
    vp_columns_add_list(table, "Event|Samples|Event count");
    for (guint32 i = 0; i < all->profile->events.len; i++) {
        vp_columns_add(table, "%s", all->profile->events.at[i].name);
        vp_columns_add(table, "%" PRIu64, costs[i].samples);
        vp_columns_add(table, "%" PRIu64, costs[i].period);
    }
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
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
    if (*chosen_file(binary) && chosen_file(binary) != binary->path)
        vp_append_line(out, "%*sfrom %s", indent, "", chosen_file(binary));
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
        vp_append_line(out, "%6.2f%%  %6.2f%%  %-10s  %s", 100 * share(trust, entry->self),
                       100 * share(trust, entry->total), vp_names_quality_text(binary->quality),
                       binary->path);
        append_binary_notes(out, binary, 32);
    }
}

void vp_info_append_text(GString *out, const VpSelection *all, const VpTrust *trust)
{
    append_facts(out, all, trust);
    append_events(out, all);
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
        const VpEvent *event = &all->profile->events.at[i];
        json_array_add_string_element(names, event->name);
        JsonObject *object = vp_json_add_element(details);
        json_object_set_string_member(object, "name", event->name);
        vp_json_set_count(object, "samples", costs[i].samples);
        vp_json_set_count(object, "period_sum", costs[i].period);
        vp_json_set_count(object, "frequency_hz", event->frequency);
        json_object_set_boolean_member(object, "off_cpu", (event->flags & VP_EVENT_OFF_CPU) != 0);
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

static void add_info(JsonObject *root, const VpProfile *profile)
{
    JsonObject *info = json_object_new();
    g_autofree const char **keys = vp_profile_list_info(profile);
    for (const char **key = keys; *key; key++)
        json_object_set_string_member(info, *key, vp_profile_get_info(profile, *key));
    json_object_set_object_member(root, "info", info);
}

/* An importer that turns periods into waits notes what the whole file added up to. */
static guint64 period_sum(const VpSelection *all)
{
    guint64 sum;
    if (all->sample_count == all->profile->samples.len &&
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
    add_recorder_cost(root, profile);
    add_events(root, all);
    add_endings(vp_json_add_array(root, "unfinished_stacks"), trust);
    add_binaries(vp_json_add_array(root, "binaries"), trust);
    add_findings(vp_json_add_array(root, "findings"), trust);
    add_info(root, profile);
    vp_json_append_object(out, root);
}
