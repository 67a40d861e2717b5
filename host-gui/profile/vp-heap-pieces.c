#include "vp-heap-pieces.h"

#include "vp-bisect.h"
#include "vp-heap-events.h"
#include "vp-zone-cover.h"

#include <math.h>

/* The filter's time range on the blocks' clock. Unlike the selection's, it is open at the end. */
static VpInterval range_of(const VpSelection *selection)
{
    guint64 start_ns = selection->profile->start_ns, room_ns = G_MAXUINT64 - start_ns;
    return (VpInterval){start_ns + MIN(selection->filter->from_ns, room_ns),
                        start_ns + MIN(selection->filter->to_ns, room_ns)};
}

/* Of a block that was born before the range's end. For the peak, whether it can be part of that. */
static gboolean belongs(const VpSelection *selection, VpHeapMeasure measure, VpInterval range,
                        const VpBlock *block)
{
    gboolean is_new = block->born_ns >= range.from_ns;
    gboolean is_live = (is_new || vp_selection_owns_older(selection, block)) &&
                       vp_block_freed_ns(block) >= range.to_ns;
    gboolean counts = is_new && !(block->flags & VP_BLOCK_PART);
    switch (measure) {
    case VP_HEAP_LIVE:
        return is_live;
    case VP_HEAP_SHORT_LIVED:
        return counts && vp_block_is_short_lived(block) && block->ended_ns < range.to_ns;
    case VP_HEAP_BLOCKS:
        return counts;
    case VP_HEAP_ALLOCATED:
        return is_new;
    default:
        return is_new || is_live || block->ended_ns >= range.from_ns;
    }
}

/* The heap is largest at the range's start or at some birth. Each block adds its bytes at its own
 * birth, and takes them away at the first that does not come before its end. */
static guint64 find_peak(const VpSelection *selection, guint64 from_ns)
{
    const VpBlock *blocks = selection->profile->blocks.at;
    const guint32 *picks = selection->blocks.at;
    guint32 count = selection->blocks.len;
    g_autofree guint64 *moments = g_new(guint64, count), *gone = g_new0(guint64, count + 1);
    for (guint32 i = 0; i < count; i++)
        moments[i] = MAX(blocks[picks[i]].born_ns, from_ns);
    guint64 held = 0, most = 0, peak_ns = from_ns;
    for (guint32 i = 0; i < count; i++) {
        const VpBlock *block = &blocks[picks[i]];
        gone[VP_BISECT(k, i, count, moments[k] < block->ended_ns)] += block->bytes;
        held += block->bytes - gone[i];
        if (held > most) {
            most = held;
            peak_ns = moments[i];
        }
    }
    return peak_ns;
}

static void keep_peak(VpSelection *selection, guint64 from_ns)
{
    guint64 peak_ns = selection->peak_ns = find_peak(selection, from_ns);
    guint32 kept = 0;
    for (guint32 i = 0; i < selection->blocks.len; i++) {
        const VpBlock *block = &selection->profile->blocks.at[selection->blocks.at[i]];
        if (block->born_ns <= peak_ns && block->ended_ns > peak_ns)
            selection->blocks.at[kept++] = selection->blocks.at[i];
    }
    selection->blocks.len = kept;
}

void vp_selection_pick_blocks(VpSelection *selection, const guint8 *admitted)
{
    const VpProfile *profile = selection->profile;
    VpHeapMeasure measure = vp_selection_event(selection)->heap;
    VpInterval range = range_of(selection);
    if (range.from_ns >= range.to_ns || range.from_ns > profile->end_ns)
        return;
    g_autoptr(VpZoneCover) cover = vp_zone_cover_new(profile, selection->filter);
    for (guint32 i = 0; i < profile->blocks.len && profile->blocks.at[i].born_ns < range.to_ns;
         i++) {
        const VpBlock *block = &profile->blocks.at[i];
        if (admitted[vp_profile_block_group(profile, i)] &&
            belongs(selection, measure, range, block) &&
            (!cover || vp_zone_cover_holds(cover, block->thread, block->born_ns)))
            vp_table_add(selection->blocks, i);
    }
    if (measure == VP_HEAP_PEAK)
        keep_peak(selection, range.from_ns);
}

/* Periods are whole numbers, so what rounding takes from a count is carried to its group's next
 * block, and from a group's last to the next group. Returns what each group starts with. */
static double *carry_between_groups(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    double *by_group = g_new0(double, profile->groups.len), carried = 0;
    for (guint32 i = 0; i < selection->blocks.len; i++)
        by_group[vp_profile_block_group(profile, selection->blocks.at[i])] +=
            vp_block_count(vp_selection_block(selection, i));
    for (guint32 group = 0; group < profile->groups.len; group++) {
        double exact = by_group[group] + carried;
        by_group[group] = carried;
        carried = exact - round(exact);
    }
    return by_group;
}

static guint64 round_count(const VpBlock *block, double *carried)
{
    double exact = vp_block_count(block) + *carried;
    if (exact >= 0x1p53)
        return block->bytes / MAX(block->size, 1);
    double whole = fmax(round(exact), 0);
    *carried = exact - whole;
    return (guint64)whole;
}

void vp_selection_weigh_blocks(VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    gboolean is_all = selection->event == VP_ALL_EVENTS;
    guint32 event = is_all ? vp_profile_heap_event(profile, VP_HEAP_ALLOCATED) : selection->event;
    g_autofree double *carried = vp_profile_event(profile, event)->unit == VP_UNIT_COUNT
                                     ? carry_between_groups(selection)
                                     : NULL;
    for (guint32 i = 0; i < selection->blocks.len; i++) {
        const VpBlock *block = vp_selection_block(selection, i);
        guint32 group = vp_profile_block_group(profile, selection->blocks.at[i]);
        VpSample piece = {MAX(block->born_ns, selection->start_ns),
                          carried ? round_count(block, &carried[group]) : block->bytes,
                          !(block->flags & VP_BLOCK_PART),
                          block->thread,
                          block->stack,
                          event,
                          VP_CPU_UNKNOWN,
                          block->walk_end};
        vp_table_add(selection->pieces, piece);
        vp_selection_add_cost(selection, group, &piece);
    }
}
