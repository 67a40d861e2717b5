/* The trust report on names: which code lacks them, and which has several. */
#include "vp-trust-private.h"

#include "vp-percent.h"

#define NOTEWORTHY_UNNAMED_SHARE 0.05

const char *vp_names_quality_text(VpNamesQuality quality)
{
    static const char *const TEXTS[] = {"no file", "stripped", "symbols", "debug info"};
    return TEXTS[quality];
}

/* By binary. */
static VpCost *count_unnamed(const VpSelection *selection)
{
    VpCost *unnamed = g_new0(VpCost, selection->profile->binaries.len);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        const VpFunction *function = vp_profile_stack_function(selection->profile, bucket->stack);
        if (function->flags & VP_FUNCTION_UNNAMED)
            vp_cost_add(&unnamed[function->binary], bucket->cost);
    }
    return unnamed;
}

static const char *advice_for_unnamed_code(const VpBinary *binary)
{
    if (binary->kind == VP_BINARY_KERNEL)
        return "Record as root, or give --kallsyms.";
    if (binary->kind == VP_BINARY_ANONYMOUS)
        return "This code is generated at run time, or unpacked as by UPX. Have its runtime write "
               "/tmp/perf-PID.map, or run the unpacked program.";
    return vp_binary_could_be_better(binary) ? VP_SYMBOLS_ADVICE : NULL;
}

static void word_binary(VpTrust *trust, guint32 id)
{
    const VpBinary *binary = &trust->selection->profile->binaries.at[id];
    double share = vp_trust_share(trust, trust->unnamed[id]);
    if (share < VP_NOTEWORTHY_SHARE)
        return;
    vp_trust_add_finding(
        trust, share >= NOTEWORTHY_UNNAMED_SHARE, "unnamed-code", advice_for_unnamed_code(binary),
        vp_binary_could_be_better(binary) ? VP_REMEDY_ADD_SYMBOLS : VP_REMEDY_NONE,
        "%.1f%% of the cost is in code of %s that has no name (%s).", vp_percent(share, 1),
        binary->name, vp_names_quality_text(binary->quality));
}

static void word_folded(VpTrust *trust)
{
    const VpSelection *selection = trust->selection;
    const VpProfile *profile = selection->profile;
    VpCost decided = {0}, open = {0};
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        const VpBucket *bucket = &selection->buckets[i];
        const VpFunction *function = vp_profile_stack_function(profile, bucket->stack);
        if (function->flags & VP_FUNCTION_FOLDED)
            vp_cost_add(&open, bucket->cost);
        else if (profile->binaries.at[function->binary].kind == VP_BINARY_FILE &&
                 vp_profile_stack_frame(profile, bucket->stack)->variant)
            vp_cost_add(&decided, bucket->cost);
    }
    double open_share = vp_trust_share(trust, open), decided_share = vp_trust_share(trust, decided);
    if (open_share + decided_share < VP_NOTEWORTHY_SHARE)
        return;
    vp_trust_add_finding(
        trust, open_share >= NOTEWORTHY_UNNAMED_SHARE, "folded-code",
        open.period ? "To tell those apart, link with --icf=none and compile with -fno-ipa-icf."
                    : NULL,
        VP_REMEDY_NONE,
        "%.1f%% of the cost is in identical functions that were folded into one: "
        "%.1f%% is named by its callers' debug information, and %.1f%% is marked "
        "\"folded with\".",
        vp_percent(open_share + decided_share, 1), vp_percent(decided_share, 1),
        vp_percent(open_share, 1));
}

static int compare_unnamed(gconstpointer a, gconstpointer b, gpointer data)
{
    const VpCost *unnamed = data;
    return VP_COMPARE(unnamed[*(const guint32 *)b].period, unnamed[*(const guint32 *)a].period);
}

void vp_trust_word_names(VpTrust *trust)
{
    trust->unnamed = count_unnamed(trust->selection);
    guint32 count = trust->selection->profile->binaries.len;
    g_autofree guint32 *ids = g_new(guint32, count);
    for (guint32 id = 0; id < count; id++)
        ids[id] = id;
    g_qsort_with_data(ids, (int)count, sizeof *ids, compare_unnamed, trust->unnamed);
    for (guint32 i = 0; i < count; i++)
        word_binary(trust, ids[i]);
    word_folded(trust);
}
