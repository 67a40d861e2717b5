/* A process that lives for 30 ms may spend a third of that waiting for a core, and then no line is
 * straight. So its stalls are cut out, and the rest is stretched over the same time again, which
 * keeps the mean rate. A stall is a gap after which the same stacks go on at the same pace. */
#include "vp-leaks-private.h"

#include "vp-bisect.h"

#define LONGEST_LIFE_NS 2e9

enum {
    NEIGHBOURS = 8, /* blocks on each side that show the pace */
};

typedef struct {
    VpInterval time;
    guint64 earlier_ns; /* the length of the stalls before it */
} Stall;
typedef VP_TABLE(Stall) Stalls;

static gboolean follows_stall(const VpHeapProcess *process, guint32 index)
{
    const VpBlock *const *next = &process->blocks.at[index];
    guint64 gap_ns = next[0]->born_ns - next[-1]->born_ns;
    if (next[-1]->born_ns < process->time.from_ns ||
        (double)gap_ns < vp_span_ns(process->time) / VP_CURVE_STEPS ||
        gap_ns < 2 * (next[-1]->born_ns - next[-NEIGHBOURS]->born_ns) ||
        gap_ns < 2 * (next[NEIGHBOURS - 1]->born_ns - next[0]->born_ns))
        return FALSE;
    for (int before = -NEIGHBOURS; before < 0; before++)
        for (int after = 0; after < NEIGHBOURS; after++)
            if (next[before]->stack == next[after]->stack)
                return TRUE;
    return FALSE;
}

static guint64 move(const Stalls *stalls, VpInterval time, guint64 stalled_ns, guint64 time_ns)
{
    if (time_ns <= time.from_ns || time_ns >= time.to_ns)
        return time_ns;
    guint32 count = VP_BISECT(i, 0, stalls->len, stalls->at[i].time.from_ns < time_ns);
    const Stall *last = count ? &stalls->at[count - 1] : NULL;
    guint64 cut_ns =
        last ? last->earlier_ns + MIN(time_ns, last->time.to_ns) - last->time.from_ns : 0;
    guint64 span_ns = time.to_ns - time.from_ns;
    return time.from_ns + vp_scale(time_ns - time.from_ns - cut_ns, span_ns, span_ns - stalled_ns);
}

void vp_heap_process_cut_stalls(VpHeapProcess *process)
{
    VpBlocks *blocks = &process->blocks;
    if (vp_span_ns(process->time) > LONGEST_LIFE_NS)
        return;
    Stalls stalls = {0};
    guint64 stalled_ns = 0;
    for (guint32 i = NEIGHBOURS; i + NEIGHBOURS <= blocks->len; i++) {
        if (!follows_stall(process, i))
            continue;
        Stall stall = {{blocks->at[i - 1]->born_ns, blocks->at[i]->born_ns}, stalled_ns};
        vp_table_add(stalls, stall);
        stalled_ns += stall.time.to_ns - stall.time.from_ns;
    }
    /* One that nearly always rests takes steps, and is not held up. */
    if (stalls.len && (double)stalled_ns < 0.9 * vp_span_ns(process->time)) {
        process->moved = g_new(VpBlock, blocks->len);
        for (guint32 i = 0; i < blocks->len; i++) {
            VpBlock *block = &process->moved[i];
            *block = *blocks->at[i];
            block->born_ns = move(&stalls, process->time, stalled_ns, block->born_ns);
            block->ended_ns = move(&stalls, process->time, stalled_ns, block->ended_ns);
            blocks->at[i] = block;
        }
    }
    g_free(stalls.at);
}
