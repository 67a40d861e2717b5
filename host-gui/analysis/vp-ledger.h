/* Where one tick's time went, beside where that of a usual tick goes. It is a tree of accounts, of
 * which only those that the tick has touched are looked at:
 *
 *                                  usual    tick
 *     code                          8 ms    9 ms
 *     lock                          1 ms   42 ms
 *         read_map                  1 ms   42 ms
 *             the mutex at 0x4a2c8  1 ms   42 ms
 *                 logger            0 ms   40 ms */
#pragma once

#include "vp-explain.h"
#include "vp-id-index.h"

/* The accounts at the top. First come the causes, and after VP_CAUSE_UNKNOWN the puzzles. */
enum {
    VP_FACTOR_COUNT = VP_CAUSE_UNKNOWN + VP_PUZZLE_MIXED,
    VP_ACCOUNT_SAMPLED =
        VP_FACTOR_COUNT, /* of the running time; it has a child for each function */
    VP_ACCOUNT_TOP_COUNT
};

#define VP_FACTOR_OF_PUZZLE(puzzle) ((guint32)VP_CAUSE_UNKNOWN + (puzzle))

/* The longest stretch of an account's time. */
typedef struct {
    VpInterval time;
    guint32 thread, cpu; /* the other thread, and the core */
} VpStretch;

typedef struct {
    guint32 parent;
    guint64 key;
    double usual_ns, tick_ns;
    VpStretch longest;
    /* Of a function. */
    guint32 samples;
    guint64 last_sample;
    double heights; /* how many of the program's own lay inside it, summed over the samples */
    guint32 host;   /* where it was last seen inlined, or VP_NONE */
} VpAccount;

typedef struct {
    const VpWitness *witness;
    VP_TABLE(VpAccount) accounts;
    VP_TABLE(guint32) touched;
    gboolean counts_all; /* the tick is not held against a usual one */
    double preempted_ns; /* the part of its wait for a core in which it had been running */
    double slices_ns[VP_FACTOR_COUNT]; /* of a kind of wait: the doubt that equals' turns leave */
    guint32 call_samples;              /* taken in a function that may make a system call */
    gboolean knows_usual;
    guint64 sample_count;
    VpIdIndex index;
    VpShares shares;
} VpLedger;

VpLedger vp_ledger_make(const VpWitness *witness);
void vp_ledger_clear(VpLedger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpLedger, vp_ledger_clear)

/* Begins another tick. */
void vp_ledger_turn_page(VpLedger *ledger);
/* Takes what has been charged for so many usual ticks. */
void vp_ledger_make_usual(VpLedger *ledger, guint count);
void vp_ledger_charge(VpLedger *ledger, guint32 thread, VpInterval time);

/* For vp-ledger-charge.c. Both return the account, which is made if it is new. */
guint32 vp_ledger_find(VpLedger *ledger, guint32 parent, guint64 key);
guint32 vp_ledger_add(VpLedger *ledger, guint32 account, double ns, VpStretch stretch);

static inline double vp_ledger_excess(const VpLedger *ledger, guint32 account)
{
    const VpAccount *at = &ledger->accounts.at[account];
    return at->tick_ns - (ledger->counts_all ? 0 : at->usual_ns);
}

/* The one with the most excess, of which one whose key is VP_NONE needs far more; or VP_NONE. */
guint32 vp_ledger_worst_child(const VpLedger *ledger, guint32 parent);
guint32 vp_ledger_count_children(const VpLedger *ledger, guint32 parent);
