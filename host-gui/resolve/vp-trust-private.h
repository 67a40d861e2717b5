/* What the files that word the trust report share. */
#pragma once

#include "vp-trust.h"

/* Smaller shares are listed in the tables, but make no finding. */
#define VP_NOTEWORTHY_SHARE 0.001
#define VP_GOOD_WHOLE_SHARE 0.99

#define VP_SYMBOLS_ADVICE "Add the folder with its unstripped file as a symbol folder (--symfs)."

/* `code` and `advice` must be static. */
void vp_trust_add_finding(VpTrust *trust, gboolean warning, const char *code, const char *advice,
                          VpRemedy remedy, const char *format, ...) G_GNUC_PRINTF(6, 7);
/* One that is no warning, and calls for nothing. */
#define vp_trust_add_note(trust, code, ...)                                                        \
    vp_trust_add_finding(trust, FALSE, code, NULL, VP_REMEDY_NONE, __VA_ARGS__)

void vp_trust_word_balance(VpTrust *trust);
void vp_trust_word_heap(VpTrust *trust);
void vp_trust_word_states(VpTrust *trust);
void vp_trust_word_walks(VpTrust *trust);
void vp_trust_word_names(VpTrust *trust);

/* Of the sampled cost: the rest has neither stacks nor names to judge. */
static inline double vp_trust_share(const VpTrust *trust, VpCost cost)
{
    return vp_cost_share(cost, vp_selection_sampled(trust->selection));
}

static inline gboolean vp_binary_could_be_better(const VpBinary *binary)
{
    return binary->kind == VP_BINARY_FILE && binary->quality < VP_NAMES_DEBUG;
}
