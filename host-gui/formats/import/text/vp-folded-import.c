/* Folded stacks: "outermost;…;innermost COUNT". */
#include "vp-importers.h"
#include "vp-lines.h"
#include "vp-perf-names.h"

#include <math.h>

enum {
    /* What a count of 1 weighs where counts have fractions. */
    FRACTION_SCALE = 1000 * 1000,
    LINES_TO_JUDGE_BY = 1000,
};

typedef struct {
    guint64 whole;
    double fraction;
} Count;

typedef struct {
    VpInput *input;
    VpNamedStacks *stacks;
    VpSliceSet names;
    VP_TABLE(guint32) frames; /* by name */
    gboolean has_threads;
    gboolean has_two_counts;
    guint64 scale; /* the period of a count of 1 */
} Folded;

/* Takes the last word, if it is a count and not the only one. */
static gboolean take_count(VpSlice *line, Count *count)
{
    VpSlice rest = *line, word = vp_slice_take_last_word(&rest);
    *count = (Count){0};
    if (vp_slice_is_empty(rest) || vp_slice_is_empty(word) || !g_ascii_isdigit(*word.at))
        return FALSE;
    if (!vp_slice_to_number(word, 10, &count->whole)) {
        g_autofree char *text = vp_slice_dup(word);
        char *end = NULL;
        double value = g_ascii_strtod(text, &end);
        if (*end || strpbrk(text, "xX") || value >= (double)G_MAXINT64)
            return FALSE;
        *count = (Count){(guint64)value, value - floor(value)};
    }
    *line = rest;
    return TRUE;
}

gboolean vp_folded_recognise(struct vp_reader head)
{
    VpLines lines = vp_lines_make(head);
    VpSlice line;
    Count count;
    if (!vp_lines_next_content(&lines, &line))
        return FALSE;
    /* A count may be misspelled, and one stack can be longer than the head. */
    return take_count(&line, &count) ||
           (vp_slice_find(line, ";") && (g_ascii_isdigit(line.end[-1]) ||
                                         (lines.unended && vp_slice_length(line) > G_MAXUINT16)));
}

/* A name can end in a number too, but not in all of several stacks. */
static gboolean all_have_two_counts(struct vp_reader bytes)
{
    VpLines lines = vp_lines_make(bytes);
    guint seen = 0;
    Count count;
    for (VpSlice line; seen < LINES_TO_JUDGE_BY && vp_lines_next_content(&lines, &line); seen++) {
        for (int i = 0; i < 2; i++)
            if (!take_count(&line, &count) && !lines.unended)
                return FALSE;
    }
    return seen > 1 + (guint)lines.unended;
}

static guint32 add_frame(Folded *folded, VpSlice text)
{
    VpProfile *profile = folded->stacks->profile;
    VpNamedFrame named = {.inlined = vp_slice_drop(&text, "_[i]")};
    if (vp_slice_drop(&text, "_[k]"))
        named.binary = vp_profile_binary_for_path(profile, "[kernel.kallsyms]", VP_BINARY_KERNEL);
    else if (vp_slice_drop(&text, "_[j]"))
        named.binary = vp_profile_binary_for_path(profile, "[jit]", VP_BINARY_ANONYMOUS);
    else
        named.binary = vp_profile_binary_for_path(profile, VP_UNKNOWN_NAME, VP_BINARY_UNKNOWN);
    g_autofree char *name = vp_slice_dup(text);
    named.name = name;
    return vp_named_stacks_frame(folded->stacks, &named);
}

static gboolean push_stack(Folded *folded, VpSlice stack)
{
    folded->stacks->frames.len = 0;
    for (const char *semicolon = stack.end; semicolon && !vp_slice_is_empty(stack);) {
        semicolon = memrchr(stack.at, ';', vp_slice_length(stack));
        VpSlice name = {semicolon ? semicolon + 1 : stack.at, stack.end};
        stack.end = semicolon ? semicolon : stack.at;
        if (vp_slice_is_empty(vp_slice_trim(name))) /* a stray separator is no call */
            continue;
        guint32 number = vp_slice_set_add(&folded->names, name);
        if (number == folded->frames.len) {
            guint32 frame = add_frame(folded, name);
            vp_table_add(folded->frames, frame);
        }
        if (!vp_named_stacks_push(folded->stacks, folded->frames.at[number]))
            return FALSE;
    }
    return TRUE;
}

static guint32 take_thread(Folded *folded, VpSlice *stack)
{
    const char *semicolon = vp_slice_find(*stack, ";");
    g_autofree char *name = vp_slice_dup((VpSlice){stack->at, semicolon ? semicolon : stack->end});
    stack->at = semicolon ? semicolon + 1 : stack->end;
    return vp_profile_add_thread(folded->stacks->profile, &(VpThread){-1, -1, name});
}

/* Leaves room for a fraction. */
static guint64 scale_count(Folded *folded, guint64 count)
{
    if (count >= G_MAXUINT64 / folded->scale)
        vp_input_fail(folded->input, "the counts add up to more than 64 bits can hold");
    return count * folded->scale;
}

static void start_fractions(Folded *folded)
{
    VpProfile *profile = folded->stacks->profile;
    folded->scale = FRACTION_SCALE;
    folded->input->weight = scale_count(folded, folded->input->weight);
    for (guint32 i = 0; i < profile->samples.len; i++)
        profile->samples.at[i].period *= FRACTION_SCALE;
    vp_profile_add_notice(
        profile, VP_NOTICE_INFO, "fractions",
        "The counts have fractions. Shares are exact, with periods in millionths; "
        "numbers of samples are rounded.");
}

static void add_stack(Folded *folded, VpSlice stack, Count count)
{
    if (count.fraction > 0 && folded->scale == 1)
        start_fractions(folded);
    VpSample sample = {
        .period =
            scale_count(folded, count.whole) + (guint64)llround(count.fraction * FRACTION_SCALE),
        .count = MAX(count.whole + (count.fraction >= 0.5), 1),
        .thread = folded->has_threads ? take_thread(folded, &stack) : 0,
        .cpu = VP_CPU_UNKNOWN,
    };
    if (sample.period && push_stack(folded, stack))
        vp_named_stacks_add_sample(folded->stacks, sample);
}

static void read_line(Folded *folded, VpSlice line, gboolean unended)
{
    Count count, earlier;
    if (vp_slice_is_empty(vp_slice_trim(line)) || vp_slice_starts(line, "# "))
        return;
    /* The count of a truncated file's last line may have lost digits. */
    if (unended && folded->input->cut_short)
        return;
    if (take_count(&line, &count) && (!folded->has_two_counts || take_count(&line, &earlier)))
        add_stack(folded, vp_slice_trim(line), count);
    else if (unended)
        folded->input->cut_short = TRUE;
    else if (*line.at != '#')
        vp_input_fail(
            folded->input,
            "a folded stack must end in a space and a count of 0 or more, such as 1200 or 0.5");
}

void vp_folded_read(VpNamedStacks *stacks)
{
    VpInput *input = stacks->input;
    VpLines lines = vp_lines_make(input->bytes);
    Folded folded = {
        .input = input,
        .stacks = stacks,
        /* Nothing else tells a thread from a function. But this label is always a stack's root. */
        .has_threads = vp_slice_find(lines.rest, ";" VP_UNFINISHED_LABEL ";") != NULL,
        .has_two_counts = all_have_two_counts(input->bytes),
        .scale = 1,
    };
    VpProfile *profile = stacks->profile;
    VpEvent event = vp_event_from_name("samples");
    vp_profile_add_event(profile, &event);
    if (!folded.has_threads)
        vp_profile_add_thread(profile, &(VpThread){-1, -1});
    if (folded.has_two_counts)
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, "two-counts",
                              "Each line has two counts, as for a differential flame graph. The "
                              "second is shown; vicprof diff compares two profiles.");
    for (VpSlice line; vp_lines_read(&lines, input, &line);)
        read_line(&folded, line, lines.unended);
    vp_slice_set_clear(&folded.names);
    g_free(folded.frames.at);
}
