#include "vp-info-states.h"

#include "vp-columns.h"
#include "vp-json.h"
#include "vp-state-events.h"

enum {
    MOST_THREADS = 20
};

static void add_row(VpColumns *table, const VpProfile *profile, const VpTrustLife *life)
{
    g_autofree char *subject = vp_trust_life_subject(profile, life);
    vp_columns_add(table, "%s", subject);
    const guint64 times_ns[] = {life->life_ns,
                                life->state_ns[VP_STATE_RUNNING],
                                life->state_ns[VP_STATE_READY],
                                life->state_ns[VP_STATE_BLOCKED],
                                life->doubt_ns,
                                life->estimated_ns};
    for (gsize i = 0; i < G_N_ELEMENTS(times_ns); i++) {
        if (times_ns[i])
            vp_columns_add(table, "%.3f s", (double)times_ns[i] / 1e9);
        else
            vp_columns_add(table, "-");
    }
}

void vp_info_append_states(GString *out, const VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    if (!trust->lives->len)
        return;
    g_string_append(out, "\nThread states\n");
    g_autoptr(VpColumns) table =
        vp_columns_new("lrrrrrr", "Of|Life|Running|Ready|Blocked|In doubt|Estimated");
    guint threads = trust->lives->len - 1;
    for (guint i = 0; i <= MIN(threads, MOST_THREADS); i++)
        add_row(table, profile, &g_array_index(trust->lives, VpTrustLife, i));
    vp_columns_append(table, out);
    if (threads > MOST_THREADS)
        vp_append_line(out, "--json has %u quieter threads too.", threads - MOST_THREADS);
    if (vp_profile_wall_event(profile) != VP_NONE)
        vp_append_line(out, "--event ready, blocked and wall show where that time went.");
}

static void set_seconds(JsonObject *object, const char *key, guint64 time_ns)
{
    vp_json_set_number(object, key, (double)time_ns / 1e9);
}

static void add_life(JsonObject *object, const VpProfile *profile, const VpTrustLife *life)
{
    const VpThread *thread = &profile->threads.at[life->thread];
    vp_json_set_text(object, "thread", thread->name);
    json_object_set_int_member(object, "pid", thread->pid);
    json_object_set_int_member(object, "tid", thread->tid);
    set_seconds(object, "life_s", life->life_ns);
    set_seconds(object, "running_s", life->state_ns[VP_STATE_RUNNING]);
    set_seconds(object, "ready_s", life->state_ns[VP_STATE_READY]);
    set_seconds(object, "blocked_s", life->state_ns[VP_STATE_BLOCKED]);
    set_seconds(object, "doubt_s", life->doubt_ns);
    set_seconds(object, "estimated_s", life->estimated_ns);
}

void vp_info_add_states(JsonObject *root, const VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    JsonArray *list = vp_json_add_array(root, "state_events");
    for (guint32 i = vp_profile_recorded_events(profile); i < profile->events.len; i++)
        if (profile->events.at[i].states)
            json_array_add_string_element(list, profile->events.at[i].name);
    list = vp_json_add_array(root, "thread_states");
    for (guint i = 1; i < trust->lives->len; i++)
        add_life(vp_json_add_element(list), profile, &g_array_index(trust->lives, VpTrustLife, i));
    list = vp_json_add_array(root, "stretches_without_states");
    for (guint i = 0; i < trust->stateless->len; i++) {
        VpInterval stretch = g_array_index(trust->stateless, VpInterval, i);
        JsonObject *object = vp_json_add_element(list);
        set_seconds(object, "from_s", stretch.from_ns - MIN(stretch.from_ns, profile->start_ns));
        set_seconds(object, "to_s", stretch.to_ns - MIN(stretch.to_ns, profile->start_ns));
    }
}
