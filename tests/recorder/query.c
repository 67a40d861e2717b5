#include "query.h"

static gboolean is(const char *wanted, const char *text)
{
    return !wanted || g_str_equal(wanted, text);
}

static gboolean stack_matches(const VpProfile *profile, guint32 stack, const Query *query)
{
    for (; stack != VP_NONE; stack = profile->stacks.at[stack].parent) {
        const VpFunction *function = vp_profile_stack_function(profile, stack);
        if (is(query->function, function->name) &&
            is(query->binary, profile->binaries.at[function->binary].name))
            return TRUE;
    }
    return FALSE;
}

static gboolean matches(const VpProfile *profile, const VpSample *sample, const Query *query)
{
    const VpThread *thread = &profile->threads.at[sample->thread];
    return is(query->event, profile->events.at[sample->event].name) &&
           is(query->process, thread->process_name) && is(query->thread, thread->name) &&
           (!query->pid || query->pid == thread->pid) &&
           (!query->cpu_plus_one || query->cpu_plus_one == sample->cpu + 1U) &&
           (!query->end_plus_one || query->end_plus_one == sample->end + 1U) &&
           sample->time_ns >= query->after_ns && stack_matches(profile, sample->stack, query);
}

Tally tally(const VpProfile *profile, Query query)
{
    Tally sum = {0};
    for (gsize i = 0; i < profile->samples.len; i++) {
        if (matches(profile, &profile->samples.at[i], &query)) {
            sum.count += profile->samples.at[i].count;
            sum.period += profile->samples.at[i].period;
        }
    }
    return sum;
}

guint64 count_losses(const VpProfile *profile, enum vp_loss_kind kind)
{
    guint64 count = 0;
    for (gsize i = 0; i < profile->losses.len; i++) {
        const VpLoss *loss = &profile->losses.at[i];
        g_assert_cmpuint(loss->from_ns, >=, info_number(profile, "start_ns"));
        g_assert_cmpuint(loss->from_ns, <=, loss->to_ns);
        count += loss->kind == kind ? loss->count : 0;
    }
    return count;
}

guint64 info_number(const VpProfile *profile, const char *key)
{
    guint64 number;
    if (!vp_profile_get_info_number(profile, key, &number))
        g_error("the recording has no %s", key);
    return number;
}

const char *notice(const VpProfile *profile, const char *code)
{
    for (gsize i = 0; i < profile->notices.len; i++)
        if (g_str_equal(profile->notices.at[i].code, code))
            return profile->notices.at[i].message;
    g_error("the recording has no notice '%s'", code);
}
