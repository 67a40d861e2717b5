/* The trust report on sampling: its rate, its losses, and how it compares with the kernel's
 * accounts. These are of the whole recording, whatever is selected. */
#include "vp-trust-private.h"

#include "vp-percent.h"

#include <math.h>

/* A core's busy time is rough: it has interrupts and the way out of idleness in it. */
#define NOTEWORTHY_CORE_GAP 0.10
#define NOTEWORTHY_CORE_GAP_NS 200e6
#define NOTEWORTHY_GAP 0.01
#define LEAST_GOOD_COVERAGE 0.9

enum {
    MOST_THREADS_NAMED = 3
};

static const struct {
    const char *code; /* NULL for one that is told by the gap that it leaves, or by its times */
    const char *what;
    const char *advice;
    VpRemedy remedy;
} LOSSES[VP_LOSS_KIND_COUNT] = {
    [VP_LOSS_RING] = {"lost", "Samples lost in the kernel's buffer", "Record at a lower rate.",
                      VP_REMEDY_LOWER_RATE},
    [VP_LOSS_LINK] = {"lost-on-link", "Samples dropped behind a slow link",
                      "Record at a lower rate, or over a faster link.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_THROTTLE] = {"throttled", "Times that the kernel paused sampling as too frequent",
                          "Record at a lower rate.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_STACK_BYTES] = {"stack-budget",
                             "Unfinished stacks sent without their rest, which cannot be mended",
                             "Record at a lower rate, or with --raw-stacks.", VP_REMEDY_LOWER_RATE},
    [VP_LOSS_ZONES] = {"lost-zones", "Zones dropped for want of room", "Time fewer short zones."},
};

char *vp_balance_subject(const VpProfile *profile, const VpBalance *balance)
{
    if (balance->scope == VP_BALANCE_CORE)
        return g_strdup_printf("core %u", balance->subject);
    if (balance->scope == VP_BALANCE_EVENT)
        return g_strdup("all");
    const VpThread *thread = &profile->threads.at[balance->subject];
    if (thread->tid >= 0)
        return g_strdup_printf("%s (%d)", thread->name, thread->tid);
    return thread->pid >= 0 ? g_strdup_printf("%s of %s", thread->name, thread->process_name)
                            : g_strdup(thread->name);
}

char *vp_balance_amount(const VpProfile *profile, const VpBalance *balance, guint64 cost)
{
    return profile->events.at[balance->event].unit == VP_UNIT_NANOSECONDS
               ? g_strdup_printf("%.3f s", (double)cost / 1e9)
               : g_strdup_printf("%" G_GUINT64_FORMAT, cost);
}

static double due(const VpBalance *balance)
{
    return fmax(0, (double)balance->counted - (double)balance->left_out);
}

double vp_balance_coverage(const VpBalance *balance)
{
    if (balance->scope == VP_BALANCE_CORE && balance->counted)
        return ((double)balance->sampled + (double)balance->left_out) / (double)balance->counted;
    return due(balance) > 0 ? (double)balance->sampled / due(balance) : NAN;
}

double vp_balance_rate(const VpBalance *balance)
{
    return balance->cpu_ns ? (double)balance->samples * 1e9 / (double)balance->cpu_ns : NAN;
}

static double share_of_shown(const VpBalance *balance, double cost)
{
    double shown =
        (double)balance->sampled + (double)balance->weighted + (double)balance->unsampled;
    return shown > 0 ? cost / shown : 0;
}

static double gap_of(const VpBalance *balance)
{
    return (double)balance->weighted + (double)balance->unsampled;
}

/* A short recording may fall well short, and have too few samples to show why. */
static gboolean balances(const VpBalance *balance)
{
    return gap_of(balance) <= 0 && !(vp_balance_coverage(balance) < LEAST_GOOD_COVERAGE);
}

/* Some kernels say so where nothing is missing. */
static gboolean throttling_matters(const VpTrust *trust)
{
    const VpBalance *balance = vp_balance_of_event(trust->selection->profile, trust->event);
    return !balance || share_of_shown(balance, gap_of(balance)) >= NOTEWORTHY_GAP;
}

static void word_losses(VpTrust *trust)
{
    for (int kind = 0; kind < VP_LOSS_KIND_COUNT; kind++)
        if (trust->losses[kind] && LOSSES[kind].code &&
            (kind != VP_LOSS_THROTTLE || throttling_matters(trust)))
            vp_trust_add_finding(trust, TRUE, LOSSES[kind].code, LOSSES[kind].advice,
                                 LOSSES[kind].remedy, "%s: %" G_GUINT64_FORMAT ".",
                                 LOSSES[kind].what, trust->losses[kind]);
}

static void word_rate(VpTrust *trust, const VpEvent *event, const VpBalance *balance)
{
    g_autoptr(GString) text = g_string_new(event->name);
    if (vp_event_lasts(event))
        g_string_append_printf(text, ": each wait's start is exact, and its length is %s.",
                               event->flags & VP_EVENT_ESTIMATED ? "estimated" : "measured");
    else if (event->frequency)
        g_string_append_printf(text, " was set to %" G_GUINT64_FORMAT " Hz.", event->frequency);
    else if (event->period)
        g_string_append_printf(text, " was sampled once in %" G_GUINT64_FORMAT ".", event->period);
    else
        return;
    if (balance && balance->cpu_ns && vp_event_follows_cpu(event))
        g_string_append_printf(text,
                               " It achieved %.0f Hz: %" G_GUINT64_FORMAT
                               " samples in the %.3f s of CPU time that it looks at.",
                               vp_balance_rate(balance), balance->samples,
                               (double)balance->cpu_ns / 1e9);
    vp_trust_add_note(trust, "event", "%s", text->str);
}

static void word_balance(VpTrust *trust, const VpEvent *event, const VpBalance *balance)
{
    if (due(balance) <= 0)
        return;
    g_autofree char *amount =
        vp_balance_amount(trust->selection->profile, balance, (guint64)due(balance));
    vp_trust_add_note(trust, "balance",
                      "The samples of %s add up to %.1f%% of the %s in the "
                      "kernel's accounts.%s",
                      event->name, vp_percent(vp_balance_coverage(balance), 1), amount,
                      !balances(balance) ? "" : " No gap is beyond sampling error.");
}

static void append_threads(GString *text, const VpTrust *trust, guint32 event, gboolean unsampled)
{
    const VpProfile *profile = trust->selection->profile;
    const VpBalance *named[MOST_THREADS_NAMED] = {0};
    guint64 gaps[MOST_THREADS_NAMED] = {0};
    for (guint32 i = 0; i < profile->balances.len; i++) {
        const VpBalance *balance = &profile->balances.at[i];
        guint64 gap = unsampled ? balance->unsampled : balance->weighted;
        for (int place = 0; place < MOST_THREADS_NAMED; place++) {
            if (balance->scope != VP_BALANCE_THREAD || balance->event != event ||
                gap <= gaps[place])
                continue;
            const VpBalance *lesser = named[place];
            guint64 lesser_gap = gaps[place];
            named[place] = balance;
            gaps[place] = gap;
            if (!lesser)
                break;
            balance = lesser;
            gap = lesser_gap;
        }
    }
    for (int place = 0; place < MOST_THREADS_NAMED && gaps[place] > gaps[0] / 10; place++) {
        g_autofree char *subject = vp_balance_subject(profile, named[place]);
        g_string_append_printf(text, "%s%s", place ? ", " : ", mostly in ", subject);
    }
}

static const char *advice_for_unsampled(const VpTrust *trust)
{
    if (trust->losses[VP_LOSS_REMAINDERS] && !trust->losses[VP_LOSS_RING] &&
        !trust->losses[VP_LOSS_LINK])
        return "A thread's own events miss its last moments, and all of a short one. As root, or "
               "with kernel.perf_event_paranoid=0, the cores are sampled instead.";
    return trust->losses[VP_LOSS_UNWATCHED]
               ? "A core that came online, or a process that was found late, ran without events."
               : NULL;
}

static void word_gaps(VpTrust *trust, const VpEvent *event, const VpBalance *balance)
{
    for (int unsampled = FALSE; unsampled <= TRUE; unsampled++) {
        double share =
            share_of_shown(balance, (double)(unsampled ? balance->unsampled : balance->weighted));
        if (share <= 0)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%.2f%% of %s %s", vp_percent(share, 2), event->name,
                        unsampled ? "has no samples" : "was missed evenly");
        append_threads(text, trust, balance->event, unsampled);
        g_string_append(text, unsampled ? ". It is shown as " VP_UNSAMPLED_LABEL "."
                                        : ". The samples are weighted to stand for it.");
        vp_trust_add_finding(
            trust, unsampled && share >= NOTEWORTHY_GAP, unsampled ? "unsampled" : "weighted",
            unsampled ? advice_for_unsampled(trust) : NULL, VP_REMEDY_NONE, "%s", text->str);
    }
}

/* Only where neither a loss nor the threads' accounts have shown the gap. */
static void word_cores(VpTrust *trust, const VpBalance *all)
{
    for (guint i = 0; i < trust->balances->len; i++) {
        const VpBalance *core = trust->balances->pdata[i];
        double gap = due(core) - (double)core->sampled - gap_of(all);
        if (core->scope == VP_BALANCE_CORE && gap > NOTEWORTHY_CORE_GAP_NS &&
            gap > NOTEWORTHY_CORE_GAP * (double)core->counted)
            vp_trust_add_note(trust, "core-gap",
                              "Core %u was busy for %.2f s longer than its "
                              "samples show, outside the recorded threads.",
                              core->subject, gap / 1e9);
    }
}

static int compare_balances(gconstpointer a, gconstpointer b)
{
    const VpBalance *first = *(const VpBalance *const *)a, *second = *(const VpBalance *const *)b;
    static const int PLACES[] = {
        [VP_BALANCE_EVENT] = 0, [VP_BALANCE_CORE] = 1, [VP_BALANCE_THREAD] = 2};
    if (first->scope != second->scope)
        return PLACES[first->scope] - PLACES[second->scope];
    return first->scope == VP_BALANCE_CORE ? VP_COMPARE(first->subject, second->subject)
                                           : VP_COMPARE(second->counted, first->counted);
}

void vp_trust_word_balance(VpTrust *trust)
{
    const VpProfile *profile = trust->selection->profile;
    for (guint32 i = 0; i < profile->balances.len; i++)
        if (profile->balances.at[i].event == trust->event)
            g_ptr_array_add(trust->balances, &profile->balances.at[i]);
    g_ptr_array_sort(trust->balances, compare_balances);

    const VpBalance *shown = vp_balance_of_event(profile, trust->event);
    if (shown && balances(shown) && !trust->losses[VP_LOSS_RING] && !trust->losses[VP_LOSS_LINK])
        vp_trust_add_note(trust, "none-lost", "No samples were lost.");
    word_losses(trust);
    for (guint32 id = 0; id < profile->events.len; id++) {
        const VpEvent *event = &profile->events.at[id];
        if (event->states || event->heap || (id != trust->event && !vp_event_lasts(event)))
            continue;
        const VpBalance *balance = vp_balance_of_event(profile, id);
        word_rate(trust, event, balance);
        if (balance) {
            word_balance(trust, event, balance);
            word_gaps(trust, event, balance);
        }
    }
    if (shown && !trust->losses[VP_LOSS_RING] && !trust->losses[VP_LOSS_UNWATCHED])
        word_cores(trust, shown);
}
