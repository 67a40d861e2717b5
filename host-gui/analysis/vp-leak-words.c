/* The verdict on the heap as sentences. */
#include "vp-explain-private.h"
#include "vp-leaks-private.h"

#include "vp-text.h"

enum {
    MOST_CALLERS = 4
};

void vp_words_add_bytes(GString *text, double bytes)
{
    g_autofree char *amount = vp_amount_text(VP_UNIT_BYTES, round(bytes));
    g_string_append(text, amount);
}

void vp_words_add_process(GString *text, const VpProfile *profile, guint32 thread)
{
    const VpThread *entry = &profile->threads.at[thread];
    if (*entry->process_name)
        g_string_append_printf(text, "%s (%d)", entry->process_name, entry->pid);
    else
        g_string_append_printf(text, "process %d", entry->pid);
}

char *vp_words_describe_site(const VpProfile *profile, guint32 stack)
{
    const VpFrame *frame = vp_profile_stack_frame(profile, stack);
    g_autofree char *name = vp_verdict_function_name(profile, frame->function);
    const char *slash = strrchr(frame->file, '/');
    return frame->line
               ? g_strdup_printf("%s (%s:%u)", name, slash ? slash + 1 : frame->file, frame->line)
               : g_steal_pointer(&name);
}

/* No more exactly than an estimate deserves. */
static void add_long_time(GString *text, double seconds)
{
    static const struct {
        double seconds;
        const char *noun;
    } UNITS[] = {
        {365 * 86400, "year"}, {86400, "day"}, {3600, "hour"}, {60, "minute"}, {1, "second"}};
    for (guint i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (seconds >= 2 * UNITS[i].seconds) {
            g_autofree char *count = vp_text_counted(
                (guint64)MIN(round(seconds / UNITS[i].seconds), 1e15), UNITS[i].noun);
            g_string_append(text, count);
            return;
        }
    vp_words_add_time(text, (guint64)(seconds * 1e9));
}

char *vp_leaks_word_time(double seconds)
{
    GString *text = g_string_new(NULL);
    add_long_time(text, seconds);
    return g_string_free(text, FALSE);
}

static void add_rate(GString *text, double per_minute, double error)
{
    vp_words_add_bytes(text, per_minute);
    g_string_append_printf(text, " a minute (±%.0f%%)", MAX(100 * error / per_minute, 1));
}

static void add_doubtful_growth(GString *text, const VpGrowth *growth)
{
    g_autofree char *samples = vp_text_counted(growth->samples, "sample");
    static const char *const REASONS[] = {
        [VP_DOUBT_TOO_SHORT] = "the recording is too short to tell whether that goes on",
        [VP_DOUBT_SLOWING] = "ever more slowly, so it may level off",
        [VP_DOUBT_FREES] = "frees were missed, and resident memory does not bear it out",
        [VP_DOUBT_OLDER_BLOCKS] = "it may only replace blocks from before the attach",
    };
    if (growth->bytes_per_minute > 0)
        add_rate(g_string_append(text, " grows by "), growth->bytes_per_minute,
                 growth->error_per_minute);
    else
        vp_words_add_bytes(g_string_append(text, " grew to "), growth->live_bytes);
    g_string_append(text, ", but ");
    if (growth->trend == VP_TREND_SEEMING)
        g_string_append(text, "resident memory does not");
    else if (REASONS[growth->doubt])
        g_string_append(text, REASONS[growth->doubt]);
    else
        g_string_append_printf(text, "%s are too few to tell whether that goes on", samples);
}

static void add_trend(GString *text, const VpProfile *profile, const VpGrowth *growth)
{
    switch (growth->trend) {
    case VP_TREND_STEADY:
        add_rate(g_string_append(text, " grows steadily by "), growth->bytes_per_minute,
                 growth->error_per_minute);
        vp_words_add_bytes(g_string_append(text, ", to "), growth->live_bytes);
        break;
    case VP_TREND_UNCLEAR:
    case VP_TREND_SEEMING:
        add_doubtful_growth(text, growth);
        break;
    case VP_TREND_LEVELLED:
        vp_words_add_bytes(g_string_append(text, " levelled off at "), growth->live_bytes);
        if (growth->time.to_ns > profile->start_ns && growth->grown_bytes > growth->live_bytes / 4)
            vp_words_add_moment(g_string_append(text, " by "), profile, growth->time.to_ns);
        break;
    case VP_TREND_STEP:
        vp_words_add_bytes(g_string_append(text, " took "), growth->grown_bytes);
        vp_words_add_moment(g_string_append(text, " at once, near "), profile,
                            growth->time.from_ns);
        break;
    case VP_TREND_SAWTOOTH:
        vp_words_add_bytes(g_string_append(text, " piles up as much as "), growth->peak_bytes);
        g_string_append(text, ", and frees it again");
        break;
    case VP_TREND_BOUNDED:
        vp_words_add_bytes(g_string_append(text, " holds "), growth->live_bytes);
        g_string_append(text, ", and frees old blocks as new ones come");
        break;
    case VP_TREND_EXITED:
        vp_words_add_bytes(g_string_append(text, " left "), growth->live_bytes);
        g_string_append(text, " unfreed in short-lived processes, whose end gives it back");
        break;
    case VP_TREND_CHURN:
        vp_words_add_bytes(g_string_append(text, " allocated "), growth->allocated_bytes);
        g_string_append(text, ", and soon freed it");
        break;
    }
}

static void remark_on_callers(const VpProfile *profile, const VpOwner *owners, VpGrowth *growth)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;
    for (guint32 at = profile->stacks.at[growth->stack].parent;
         at != VP_NONE && owners[at].place != VP_NONE && count < MOST_CALLERS;
         at = profile->stacks.at[owners[at].place].parent) {
        g_autofree char *caller = vp_words_describe_site(profile, owners[at].place);
        g_string_append_printf(text, "%s%s", count++ ? ", from " : "", caller);
    }
    if (count && growth->stacks > 1 && !growth->is_under)
        g_ptr_array_add(growth->remarks,
                        g_strdup_printf("The chief of its %u stacks comes from %s.", growth->stacks,
                                        text->str));
    else if (count)
        g_ptr_array_add(growth->remarks, g_strdup_printf("It is called from %s.", text->str));
}

static void add_remarks(const VpProfile *profile, const VpOwner *owners, VpGrowth *growth)
{
    GPtrArray *remarks = growth->remarks = g_ptr_array_new_with_free_func(g_free);
    if (growth->trend > VP_TREND_SEEMING)
        return;
    remark_on_callers(profile, owners, growth);
    if (growth->trend == VP_TREND_SEEMING)
        g_ptr_array_add(
            remarks,
            g_strdup("It is a leak that fills free space or never uses its blocks, or else they "
                     "replace older ones, as in a FIFO or LRU."));
    if (growth->trend != VP_TREND_STEADY)
        return;
    GString *text = g_string_new("It has grown for ");
    add_long_time(text, vp_span_ns(growth->time) / 1e9);
    g_string_append(text, growth->is_resized   ? ", as one block that is replaced by larger ones"
                          : growth->turns_over ? ", though old blocks are freed too"
                                               : "");
    g_string_append(text, growth->has_ended ? ", until its process ended." : ".");
    g_ptr_array_add(remarks, g_string_free(text, FALSE));
}

void vp_words_describe_growth(const VpProfile *profile, const VpOwner *owners, VpGrowth *growth)
{
    growth->place = growth->is_under ? vp_verdict_function_name(profile, growth->function)
                                     : vp_words_describe_site(profile, growth->stack);
    GString *text = g_string_new(growth->place);
    if (growth->is_under)
        g_string_append_printf(text, ", through %u stacks,", growth->stacks);
    add_trend(text, profile, growth);
    growth->sentence = g_string_free(g_string_append_c(text, '.'), FALSE);
    add_remarks(profile, owners, growth);
}

static void add_culprit(GString *text, const VpLeaks *leaks, const VpOwner *owners,
                        const VpWeighedStacks *steady)
{
    const VpProfile *profile = leaks->selection->profile;
    const VpGrowth *chief = leaks->growths.at;
    double share = chief->bytes_per_minute / leaks->bytes_per_minute;
    guint32 under = share < 0.5 ? vp_find_common_caller(profile, owners, steady) : VP_NONE;
    if (under != VP_NONE) {
        g_autofree char *name = vp_verdict_function_name(profile, profile->calls[under].function);
        g_string_append_printf(text, ", mostly under %s", name);
        return;
    }
    if (share < 0.995)
        g_string_append_printf(text, ", %.0f%% of it", 100 * share);
    g_string_append_printf(text, " %s %s", chief->is_under ? "under" : "in", chief->place);
}

static void add_leak(GString *text, const VpLeaks *leaks, const VpOwner *owners)
{
    const VpProfile *profile = leaks->selection->profile;
    const VpGrowth *growths = leaks->growths.at;
    VpWeighedStacks steady = {0};
    gboolean is_one_process = TRUE, have_ended = TRUE;
    for (guint32 i = 0; i < leaks->growths.len && growths[i].trend == VP_TREND_STEADY; i++) {
        vp_table_add(steady, ((VpWeighedStack){growths[i].stack, growths[i].bytes_per_minute}));
        is_one_process &=
            profile->threads.at[growths[i].thread].pid == profile->threads.at[growths->thread].pid;
        have_ended &= growths[i].has_ended;
    }
    g_string_append(text, "Leak: ");
    if (is_one_process)
        vp_words_add_process(text, profile, growths->thread);
    else
        g_string_append(text, "the heap of several processes");
    g_string_append(text, have_ended ? " grew steadily by " : " grows steadily by ");
    add_rate(text, leaks->bytes_per_minute, leaks->error_per_minute);
    add_culprit(text, leaks, owners, &steady);
    g_string_append_c(text, '.');
    g_free(steady.at);
    if (isnan(leaks->seconds_left))
        return;
    vp_words_add_bytes(g_string_append(text, " At that rate the "), leaks->available_bytes);
    g_string_append_printf(text, " of available memory %s gone in ",
                           have_ended ? "would be" : "are");
    add_long_time(text, leaks->seconds_left);
    g_string_append_c(text, '.');
}

char *vp_words_describe_leaks(const VpLeaks *leaks, const VpOwner *owners, const char *lack)
{
    GString *text = g_string_new(NULL);
    const VpGrowth *chief = leaks->growths.at;
    if (leaks->outcome == VP_LEAKS_FOUND) {
        add_leak(text, leaks, owners);
    } else if (leaks->outcome == VP_LEAKS_NONE) {
        vp_words_add_bytes(g_string_append(text, "Nothing grows steadily. A leak slower than "),
                           leaks->hidden_per_minute);
        g_string_append(text, " a minute could have gone unseen in these ");
        add_long_time(text, (double)leaks->selection->duration_ns / 1e9);
        g_string_append_c(text, '.');
    } else if (lack) {
        g_string_printf(text, "Cannot tell whether anything leaks: %s.", lack);
    } else {
        g_string_printf(text, "Cannot tell whether %s leaks: it", chief->place);
        add_doubtful_growth(text, chief);
        g_string_append(text, chief->doubt == VP_DOUBT_FEW_SAMPLES
                                  ? ". Record for longer, or with a smaller --heap=BYTES."
                                  : ". Record for longer.");
    }
    return g_string_free(text, FALSE);
}
