/* Between the parts of vp-leaks.h. */
#pragma once

#include "vp-leak-curve.h"
#include "vp-leaks.h"
#include "vp-own-code.h"

#define VP_MINUTE_NS 60e9
/* The truth is within so many deviations 19 times in 20. */
#define VP_ERROR_DEVIATIONS 2

/* A process since its last exec, or else all that were too short-lived to be judged. */
typedef struct {
    gint32 pid;
    guint32 thread;    /* any of its own */
    gboolean is_brief; /* it stands for the short-lived ones */
    gboolean has_ended;
    VpInterval time;   /* that is judged; both ends count */
    guint64 oldest_ns; /* since when its blocks are known: in a catch, before that time */
    VpBlocks blocks;   /* that are live at some of that time, by birth */
    VP_TABLE(VpReading) resident; /* of its heap, in that time */
    VpBlock *moved; /* copies that `blocks` points to, where stalls were cut out; or NULL */
} VpHeapProcess;
typedef VP_TABLE(VpHeapProcess) VpHeapProcesses;

VpHeapProcesses vp_heap_processes_find(const VpSelection *selection);
void vp_heap_processes_clear(VpHeapProcesses *processes);
void vp_heap_process_cut_stalls(VpHeapProcess *process);

/* Whether it lives long enough to show in any trend but churn. */
static inline gboolean vp_block_lasts(const VpBlock *block, const VpHeapProcess *process)
{
    return vp_block_freed_ns(block) - block->born_ns >
           (process->time.to_ns - process->time.from_ns) / VP_CURVE_STEPS;
}

static inline gboolean vp_block_is_kept(const VpBlock *block, const VpHeapProcess *process)
{
    return vp_block_freed_ns(block) > process->time.to_ns;
}

/* Fills in the trend and the figures of some of a process's blocks. Blocks that are in the order of
 * their births may be found to be one that is resized. Churn is also what too few samples show.
 * `caution` is how many more deviations a trend must have than usual. */
void vp_growth_judge(VpGrowth *growth, const VpHeapProcess *process, const VpBlocks *blocks,
                     double caution);
/* The most bytes a minute that an even leak among these blocks can have, by those that it left. */
double vp_growth_bound(const VpHeapProcess *process, const VpBlocks *blocks, double distance);
/* Likewise for a queue that gets longer, whose old blocks are all freed. */
double vp_growth_bound_backlog(const VpHeapProcess *process, const VpBlocks *blocks);

/* Adds a process's growths, without their words. Returns the bound of all that are not steady. */
double vp_leaks_search(VpLeaks *leaks, const VpOwner *owners, const VpHeapProcess *process,
                       double distance);

typedef struct {
    guint32 stack;
    double weight;
} VpWeighedStack;
typedef VP_TABLE(VpWeighedStack) VpWeighedStacks;

/* A stack of the innermost of the program's own functions that leads to most of the weight, or
 * VP_NONE. */
guint32 vp_find_common_caller(const VpProfile *profile, const VpOwner *owners,
                              const VpWeighedStacks *stacks);

/* Holds the growths from `first` on, which are that process's, against its resident heap. That may
 * change their trends, and add warnings. Returns whether it shows growth that they do not. */
gboolean vp_leaks_check_resident(VpLeaks *leaks, guint32 first, const VpHeapProcess *process);

/* Fills in its place, sentence and remarks. */
void vp_words_describe_growth(const VpProfile *profile, const VpOwner *owners, VpGrowth *growth);
/* `lack` says why nothing is known, where no growth does; it may be NULL. */
char *vp_words_describe_leaks(const VpLeaks *leaks, const VpOwner *owners, const char *lack);
/* "1.2 MiB" */
void vp_words_add_bytes(GString *text, double bytes);
/* "vic-engine (812)" */
void vp_words_add_process(GString *text, const VpProfile *profile, guint32 thread);
/* "plan_path (planner.c:88)", of a stack's innermost frame. */
char *vp_words_describe_site(const VpProfile *profile, guint32 stack);

/* Where a block is charged: its stack up to the program's own innermost function, if any. */
static inline guint32 vp_block_site(const VpBlock *block, const VpProfile *profile,
                                    const VpOwner *owners)
{
    guint32 place = vp_owners_place(profile, owners, block->stack);
    return place == VP_NONE ? block->stack : place;
}
