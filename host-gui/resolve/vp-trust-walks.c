/* The trust report on stacks: how many are whole, and why the others stop. */
#include "vp-trust-private.h"

#include "vp-option-table.h"
#include "vp-percent.h"
#include "vp-state-events.h"

#define LARGEST_COPY G_STRINGIFY(VP_MAX_STACK_SIZE)

static const struct {
    const char *code;
    const char *cause;
    const char *advice;
    VpRemedy remedy;
} ENDS[VP_WALK_END_COUNT] = {
    [VP_WALK_WHOLE] = {"whole"},
    [VP_WALK_UNCHECKED] = {"unchecked"},
    [VP_WALK_UNSAMPLED] = {"unsampled"},
    [VP_WALK_DEFERRED] = {"not-walked", "the stack's bytes never arrived",
                          "Record at a lower rate.", VP_REMEDY_LOWER_RATE},
    [VP_WALK_NO_MAPPING] =
        {"no-mapping", "an address lies in no known mapping",
         "If samples were lost, a mapping may have been too: record at a lower rate."},
    [VP_WALK_NO_CODE] = {"no-code", "its code is not at hand",
                         "Add a folder with this binary as a symbol folder (--symfs).",
                         VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_NO_RULE] = {"no-rule", "neither a table nor the machine code shows the caller",
                         VP_SYMBOLS_ADVICE, VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_BAD_RETURN] = {"bad-return", "the return address follows no fitting call",
                            VP_SYMBOLS_ADVICE, VP_REMEDY_ADD_SYMBOLS},
    [VP_WALK_COPY_TOO_SMALL] = {"copy-too-small", "the stack is deeper than the part copied",
                                "Record with the largest copy (--stack-size " LARGEST_COPY ").",
                                VP_REMEDY_LARGER_STACKS},
    [VP_WALK_UNTOUCHED_PAGE] = {"untouched-page",
                                "the kernel's copy stops at a stack page that was never written",
                                "Initialise the large local buffer there, or move it to the heap."},
    [VP_WALK_TOO_DEEP] = {"too-deep", "the stack has more frames than a walk follows",
                          "Look for runaway recursion in the innermost frames."},
    [VP_WALK_NO_REGISTERS] =
        {"no-registers",
         "the kernel gave no registers, as when a thread exits or an old kernel switches threads",
         "Nothing can mend these; their cost is still counted."},
    [VP_WALK_SIGNAL_STACK] =
        {"signal-stack",
         "a signal handler ran on an alternate stack, and the kernel copies "
         "only that one",
         "To see what was interrupted, install the handler without SA_ONSTACK."},
    [VP_WALK_RETURN_DROPPED] = {"return-dropped",
                                "a function there has given up its return address",
                                "If it never returns, compile it with -funwind-tables. Nothing can "
                                "mend longjmp and the context functions."},
    [VP_WALK_AMBIGUOUS] = {"ambiguous", "the registers and the stack fit more than one caller",
                           "Nothing can mend these; their cost is still counted."},
};

typedef struct {
    const char *text;
    VpRemedy remedy;
} Advice;

static Advice advice_for(const VpProfile *profile, const VpTrustEnding *ending)
{
    const VpBinary *binary = &profile->binaries.at[ending->binary];
    Advice advice = {ENDS[ending->end].advice, ENDS[ending->end].remedy};
    guint64 size = 0;
    vp_profile_get_info_number(profile, "stack_size", &size);
    if (ending->end == VP_WALK_COPY_TOO_SMALL && size >= VP_MAX_STACK_SIZE)
        return (Advice){"The copy had reached the kernel's limit of 64 KiB. Stacks deeper "
                        "than that keep only their innermost frames."};
    if (ending->end == VP_WALK_NO_CODE && binary->kind == VP_BINARY_ANONYMOUS)
        return (Advice){"Generated code is walked by its frame pointers, on x86-64 and "
                        "AArch64. Have the runtime keep them."};
    if (advice.remedy == VP_REMEDY_ADD_SYMBOLS && !vp_binary_could_be_better(binary))
        return (Advice){0};
    return advice;
}

const char *vp_walk_end_code(enum vp_walk_end end)
{
    return ENDS[end].code;
}

/* For each stack, the binary of its outermost frame with code: where its walk stopped. */
static guint32 *outermost_binaries(const VpProfile *profile)
{
    guint32 *binaries = g_new(guint32, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        gboolean outermost = parent == VP_NONE ||
                             vp_profile_stack_function(profile, parent)->flags & VP_FUNCTION_LABEL;
        gboolean is_code = !vp_function_is_state(profile, vp_profile_stack_function(profile, id));
        binaries[id] = parent == VP_NONE || (outermost && is_code)
                           ? vp_profile_stack_function(profile, id)->binary
                           : binaries[parent];
    }
    return binaries;
}

static int compare_endings(gconstpointer a, gconstpointer b)
{
    const VpTrustEnding *first = a, *second = b;
    return VP_COMPARE(second->cost.period, first->cost.period);
}

static void count_endings(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    g_autofree guint32 *binaries = outermost_binaries(profile);
    gsize slots = (gsize)profile->binaries.len * VP_WALK_END_COUNT;
    g_autofree VpCost *costs = g_new0(VpCost, slots);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        if (vp_sample_is_unfinished(sample))
            vp_cost_add(&costs[(gsize)binaries[sample->stack] * VP_WALK_END_COUNT + sample->end],
                        (VpCost){sample->period, sample->count});
    }
    for (gsize slot = 0; slot < slots; slot++) {
        VpTrustEnding ending = {slot % VP_WALK_END_COUNT, slot / VP_WALK_END_COUNT, costs[slot]};
        if (ending.cost.samples)
            g_array_append_val(trust->endings, ending);
    }
    g_array_sort(trust->endings, compare_endings);
}

void vp_trust_word_walks(VpTrust *trust)
{
    if (trust->selection->unfinished.samples)
        count_endings(trust);
    if (trust->unchecked.samples)
        vp_trust_add_note(trust, "unchecked-stacks",
                          "%.1f%% of the stacks come from another tool, which does not "
                          "say whether they are whole.",
                          vp_percent(vp_trust_share(trust, trust->unchecked), 1));
    if (trust->unchecked.samples == trust->selection->total.samples)
        return;

    gboolean poor = vp_trust_share(trust, trust->whole) + vp_trust_share(trust, trust->unchecked) <
                    VP_GOOD_WHOLE_SHARE;
    double percent = vp_percent(vp_trust_share(trust, trust->whole), 1);
    vp_trust_add_finding(
        trust, poor, "whole-stacks", NULL, VP_REMEDY_NONE, "%.1f%% of the %sstacks are whole.%s",
        percent, vp_selection_event(trust->selection)->heap ? "heap's " : "",
        trust->endings->len ? " The others are under " VP_UNFINISHED_LABEL "." : "");
    for (guint i = 0; i < trust->endings->len; i++) {
        const VpTrustEnding *ending = &g_array_index(trust->endings, VpTrustEnding, i);
        const VpBinary *binary = &trust->selection->profile->binaries.at[ending->binary];
        double share = vp_trust_share(trust, ending->cost);
        if (share < VP_NOTEWORTHY_SHARE && i > 0)
            break;
        Advice advice = advice_for(trust->selection->profile, ending);
        vp_trust_add_finding(trust, share > 1 - VP_GOOD_WHOLE_SHARE, ENDS[ending->end].code,
                             advice.text, advice.remedy, "%.2f%% of the stacks stop in %s: %s.",
                             vp_percent(share, 2), binary->name, ENDS[ending->end].cause);
    }
}
