#include "vp-elders.h"

#include <string.h>

enum {
    /* Past this, a new origin has only its innermost frame. */
    MOST_BYTES = sizeof(long) == 4 ? 2 << 20 : 32 << 20,
    SKELETON_HEAD = offsetof(struct vp_skeleton, bones),
};

/* All that follows `size` tells one from another, and is zeroed first. Then come the frames, and
 * the start of a skeleton if there is one. */
struct vp_origin {
    struct vp_id_entry entry; /* by hash */
    size_t users, size;
    uint32_t thread_plus_one; /* its number in a catch */
    struct {
        uint64_t space_id;
        int pid, tid;
        char name[VP_COMM_SIZE], process_name[VP_COMM_SIZE];
        uint32_t end, frame_count;
    } key;
    struct vp_walk_frame frames[];
};

struct grave {
    struct vp_block block;
    uint64_t time;
    uint32_t segment;
    enum vp_free_kind kind;
};

struct vp_elders {
    struct vp_tasks *tasks;
    struct vp_sample_writer *samples;
    const struct vp_history *history;
    struct vp_id_table origins;
    size_t bytes;
    VP_ARRAY(struct grave) graves;
};

struct vp_elders *vp_elders_new(struct vp_tasks *tasks, struct vp_sample_writer *samples)
{
    struct vp_elders *elders = VP_NEW(struct vp_elders);
    elders->tasks = tasks;
    elders->samples = samples;
    elders->history = tasks->stream->history;
    return elders;
}

static void forget(struct vp_elders *elders, struct vp_origin *origin)
{
    vp_id_table_remove(&elders->origins, &origin->entry);
    elders->bytes -= origin->size;
    free(origin);
}

void vp_elders_free(struct vp_elders *elders)
{
    if (!elders)
        return;
    for (struct vp_origin *origin; (origin = vp_id_table_next(&elders->origins, NULL));)
        forget(elders, origin);
    free(elders->graves.items);
    free(elders);
}

static struct vp_origin *make_origin(const struct vp_thread *thread, const struct vp_sample *sample,
                                     const struct vp_skeleton *skeleton)
{
    size_t count = sample->frame_count + sample->known.count;
    size_t skeleton_size =
        skeleton ? SKELETON_HEAD + skeleton->bone_count * sizeof(struct vp_bone) : 0;
    size_t size = sizeof(struct vp_origin) + count * sizeof *sample->frames + skeleton_size;
    struct vp_origin *origin = vp_alloc(size, 1);
    origin->size = size;
    origin->key.space_id = skeleton ? thread->process->space_id : 0;
    origin->key.pid = thread->process->entry.id;
    origin->key.tid = thread->entry.id;
    strcpy(origin->key.name, thread->name);
    strcpy(origin->key.process_name, thread->process->name);
    origin->key.end = sample->end;
    origin->key.frame_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        origin->frames[i] = i < sample->frame_count ? sample->frames[i]
                                                    : sample->known.frames[i - sample->frame_count];
    if (skeleton)
        memcpy(origin->frames + count, skeleton, skeleton_size);
    return origin;
}

/* Takes `wanted`. Returns NULL if it is new, and the bytes may not grow past `most`. */
static struct vp_origin *intern(struct vp_elders *elders, struct vp_origin *wanted, size_t most)
{
    size_t size = wanted->size - offsetof(struct vp_origin, key);
    uint32_t hash = 0, word;
    for (size_t at = 0; at < size; at += sizeof word) {
        memcpy(&word, (const char *)&wanted->key + at, sizeof word);
        hash = (hash ^ hash >> 15 ^ word) * 0x9e3779b1U;
    }
    int id = (int)(hash >> 2);
    struct vp_origin *known;
    while ((known = vp_id_table_find(&elders->origins, id)) &&
           (known->size != wanted->size || memcmp(&known->key, &wanted->key, size) != 0))
        id++;
    if (known || elders->bytes + wanted->size > most) {
        free(wanted);
        return known;
    }
    vp_id_table_add(&elders->origins, &wanted->entry, id);
    elders->bytes += wanted->size;
    return wanted;
}

void vp_elders_adopt(struct vp_elders *elders, struct vp_block *block,
                     const struct vp_thread *thread, const struct vp_sample *sample,
                     const struct vp_skeleton *skeleton)
{
    struct vp_sample stump = {.end = VP_WALK_TOO_DEEP,
                              .frames = sample->frame_count ? sample->frames : sample->known.frames,
                              .frame_count = 1};
    block->segment = vp_history_last_segment(elders->history);
    block->origin = intern(elders, make_origin(thread, sample, skeleton), MOST_BYTES)
                        ?: intern(elders, make_origin(thread, &stump, NULL), SIZE_MAX);
    block->origin->users++;
}

static void release(struct vp_elders *elders, struct vp_origin *origin)
{
    if (--origin->users == 0)
        forget(elders, origin);
}

/* One that began and ended in one segment leaves the ring whole. */
void vp_elders_bury(struct vp_elders *elders, const struct vp_block *block, int pieces_left,
                    uint64_t time, enum vp_free_kind kind)
{
    block->origin->users += (size_t)pieces_left;
    if (block->segment == vp_history_last_segment(elders->history))
        release(elders, block->origin);
    else
        *VP_ARRAY_ADD(elders->graves) =
            (struct grave){*block, time, vp_history_last_segment(elders->history), kind};
}

size_t vp_elders_count(const struct vp_elders *elders)
{
    return elders ? elders->graves.count : 0;
}

void vp_elders_keep(struct vp_elders *elders, uint64_t time)
{
    size_t kept = 0;
    VP_ARRAY_EACH (grave, elders->graves)
        if (grave->segment >= elders->history->dropped)
            elders->graves.items[kept++] = *grave;
        else
            release(elders, grave->block.origin);
    elders->graves.count = kept;
    for (const struct vp_origin *origin = NULL;
         (origin = vp_id_table_next(&elders->origins, origin));)
        for (size_t i = 0; i < origin->key.frame_count; i++)
            vp_binaries_use(elders->tasks->binaries, origin->frames[i].binary, time);
}

/* Returns whether it had to. The thread may be long gone, so it is defined anew. */
static bool restate(struct vp_elders *elders, const struct vp_block *block, unsigned event)
{
    static struct vp_skeleton skeleton;
    struct vp_stream_writer *stream = elders->tasks->stream;
    struct vp_origin *origin = block->origin;
    if (block->segment >= elders->history->dropped)
        return false;
    if (!origin->thread_plus_one)
        origin->thread_plus_one =
            1 + VP_STREAM_PUT(stream, VP_CHUNK_THREADS,
                              .thread = {origin->key.pid, origin->key.tid, origin->key.name,
                                         origin->key.process_name});
    uint64_t start = elders->history->segments.items[0].from_ns;
    struct vp_sample sample = {
        start,          vp_block_bytes(block),  event, UINT16_MAX, origin->key.end,
        origin->frames, origin->key.frame_count};
    if (!vp_sample_writer_add(elders->samples, origin->thread_plus_one - 1, &sample))
        return false;
    const char *rest = (const char *)(origin->frames + origin->key.frame_count);
    size_t skeleton_size = (size_t)((const char *)origin + origin->size - rest);
    if (skeleton_size)
        vp_sample_writer_add_skeleton(elders->samples, memcpy(&skeleton, rest, skeleton_size),
                                      origin->key.space_id);
    VP_STREAM_PUT(stream, VP_CHUNK_BLOCKS,
                  .block = {stream->chunks.counts[VP_CHUNK_SAMPLES] - 1, block->size,
                            block->is_mapped ? VP_BLOCK_MAPPED : 0,
                            vp_growth(block->born_at, start) ?: 1});
    return true;
}

void vp_elders_restate_live(struct vp_elders *elders, const struct vp_blocks *blocks,
                            unsigned event)
{
    for (const struct vp_block *block = NULL; (block = vp_blocks_next(blocks, block));)
        restate(elders, block, event);
}

void vp_elders_restate_ended(struct vp_elders *elders, unsigned event)
{
    struct vp_stream_writer *stream = elders->tasks->stream;
    VP_ARRAY_EACH (grave, elders->graves)
        if (grave->segment >= elders->history->dropped && restate(elders, &grave->block, event))
            VP_STREAM_PUT(
                stream, VP_CHUNK_FREES,
                .free = {stream->chunks.counts[VP_CHUNK_SAMPLES] - 1, grave->time, grave->kind});
}
