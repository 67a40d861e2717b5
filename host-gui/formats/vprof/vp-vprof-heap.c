/* Takes the heap's blocks. Their samples stay in the draft, as the stream numbers them with the
 * others and their walks may be finished later, but no copy of the draft has them. */
#include "vp-bisect.h"
#include "vp-limits.h"
#include "vp-vprof-private.h"

#include <math.h>

static void add_block(VpVprofReader *reader, guint32 sample, VpBlock block)
{
    vp_table_add(reader->block_samples, sample);
    vp_profile_add_block(reader->draft, &block);
}

void vp_vprof_begin_block(VpVprofReader *reader, guint32 index)
{
    const VpSample *sample = &reader->draft->samples.at[index];
    vp_table_add(reader->whole_blocks, reader->draft->blocks.len);
    /* Until its size comes, it is one block. */
    add_block(reader, index,
              (VpBlock){MIN(sample->time_ns, VP_STILL_LIVE - 1), VP_STILL_LIVE, sample->period,
                        sample->period, sample->thread, .flags = VP_BLOCK_WITNESSED});
}

/* VP_NONE if its sample was dropped, or is refused. */
static guint32 find_block(VpVprofReader *reader, guint64 number)
{
    const VpSample *sample = vp_vprof_find_sample(reader, number);
    if (!sample || !vp_vprof_require(reader, reader->draft->events.at[sample->event].heap,
                                     "a block's sample is not of the heap"))
        return VP_NONE;
    guint32 index = sample - reader->draft->samples.at;
    const guint32 *blocks = reader->whole_blocks.at;
    return blocks[VP_BISECT(i, 0, reader->whole_blocks.len,
                            reader->block_samples.at[blocks[i]] < index)];
}

void vp_vprof_take_block(VpVprofReader *reader, const struct vp_block_entry *entry)
{
    guint32 id = find_block(reader, entry->sample);
    if (id == VP_NONE)
        return;
    VpBlock *block = &reader->draft->blocks.at[id];
    if (!vp_vprof_require(reader, entry->age_ns <= block->born_ns,
                          "a block is older than its clock"))
        return;
    block->born_ns -= entry->age_ns;
    block->size = entry->size;
    block->flags = entry->flags & (VP_BLOCK_MAPPED | VP_BLOCK_BEFORE_RANGE | VP_BLOCK_PART);
    block->flags |= entry->age_ns ? 0 : VP_BLOCK_WITNESSED;
}

void vp_vprof_take_free(VpVprofReader *reader, const struct vp_free_entry *entry)
{
    guint32 id = find_block(reader, entry->sample);
    if (id == VP_NONE || reader->draft->blocks.at[id].ended_ns != VP_STILL_LIVE)
        return;
    VpBlock *block = &reader->draft->blocks.at[id], ended = *block;
    /* The clocks of two cores may differ a little. */
    ended.ended_ns = CLAMP(entry->time_ns, block->born_ns, VP_STILL_LIVE - 1);
    ended.ending = entry->kind;
    if (entry->kind != VP_FREE_PART || entry->size >= block->size) {
        *block = ended;
    } else if (entry->size && vp_vprof_require(reader, reader->draft->blocks.len < VP_MAX_SAMPLES,
                                               "it has over 50 million blocks")) {
        ended.size = entry->size;
        double bytes = round((double)block->bytes / (double)block->size * (double)entry->size);
        ended.bytes = bytes < (double)block->bytes ? (guint64)bytes : block->bytes;
        ended.flags |= VP_BLOCK_PART;
        block->size -= ended.size;
        block->bytes -= ended.bytes;
        add_block(reader, reader->block_samples.at[id], ended);
    }
}

void vp_vprof_update_blocks(VpVprofReader *reader)
{
    VpProfile *draft = reader->draft;
    for (guint32 i = 0; i < draft->blocks.len; i++) {
        const VpSample *sample = &draft->samples.at[reader->block_samples.at[i]];
        draft->blocks.at[i].stack = sample->stack;
        draft->blocks.at[i].walk_end =
            sample->end == VP_WALK_UNSAMPLED ? VP_WALK_UNCHECKED : sample->end;
    }
}
