#include "vp-input.h"

#include "vp-error.h"
#include "vp-limits.h"
#include "vp-memory-need.h"

enum {
    WORK_BETWEEN_PAUSES = 16 * 1024 * 1024
};

gboolean vp_input_fail(VpInput *input, const char *format, ...)
{
    if (input->error)
        return FALSE;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return vp_fail(&input->error, G_IO_ERROR_INVALID_DATA, "at %s %" G_GUINT64_FORMAT ", %s",
                   input->line ? "line" : "byte", input->line ? input->line : input->offset, cause);
}

/* Says how far it came, which tells how much the whole would need. */
static gboolean refuse_for_memory(VpInput *input)
{
    g_prefix_error(&input->error, "after %.0f%% of it, ",
                   100 * (double)input->offset / (double)vp_reader_left(&input->bytes));
    return FALSE;
}

gboolean vp_input_advance(VpInput *input, gsize size)
{
    input->work += size;
    if (input->work < WORK_BETWEEN_PAUSES || input->error)
        return !input->error;
    input->work = 0;
    vp_content_release_pages(input->content);
    vp_progress_report(input->options->progress,
                       (double)input->offset / (double)vp_reader_left(&input->bytes));
    /* Names and definitions take memory too, about as much as they took of the input. */
    return !g_cancellable_set_error_if_cancelled(input->cancellable, &input->error) &&
           (vp_memory_check(input->memory.granted + 2 * (guint64)WORK_BETWEEN_PAUSES,
                            &input->error) ||
            refuse_for_memory(input));
}

gboolean vp_input_within(VpInput *input, guint64 count, guint64 limit, const char *things)
{
    return count <= limit ||
           vp_input_fail(input, "it goes past the limit of %" G_GUINT64_FORMAT " %s", limit,
                         things);
}

gboolean vp_input_weigh(VpInput *input, guint64 weight)
{
    return g_uint64_checked_add(&input->weight, input->weight, weight) ||
           vp_input_fail(input, "the samples' weights add up to more than 64 bits can hold");
}

gboolean vp_input_add_sample(VpInput *input, VpProfile *profile, const VpSample *sample)
{
    if (!vp_input_within(input, profile->samples.len + 1, VP_MAX_SAMPLES, "samples") ||
        !vp_input_within(input, profile->stacks.len, VP_MAX_STACKS, "stacks") ||
        !vp_input_within(input, profile->threads.len, VP_MAX_THREADS, "threads") ||
        !vp_input_within(input, profile->binaries.len, VP_MAX_THREADS, "binaries") ||
        !vp_input_within(input, profile->events.len, VP_MAX_EVENTS, "events"))
        return FALSE;
    guint64 need = input->resolver ? vp_resolver_need(input->resolver) : vp_need_to_finish(profile);
    if (input->error || !vp_input_weigh(input, MAX(sample->period, sample->count)))
        return FALSE;
    if (!vp_memory_gauge_check(&input->memory, need, &input->error))
        return refuse_for_memory(input);
    vp_profile_add_sample(profile, sample);
    return TRUE;
}

gboolean vp_input_add_loss(VpInput *input, VpProfile *profile, const VpLoss *loss)
{
    if (!vp_input_within(input, profile->losses.len + 1, VP_MAX_SAMPLES, "losses"))
        return FALSE;
    if (loss->count)
        vp_profile_add_loss(profile, loss);
    return TRUE;
}

void vp_input_add_kallsyms(const VpInput *input, VpResolver *resolver)
{
    GBytes *kallsyms = input->options->kallsyms;
    if (kallsyms)
        vp_resolver_add_kallsyms(resolver, g_bytes_get_data(kallsyms, NULL),
                                 g_bytes_get_size(kallsyms));
}
