/* A bone is known by a hash of itself and all bones above it, and a top by that of its innermost
 * bone and its own fields. So a skeleton that has been seen costs one look into the table. With 64
 * bits and a million entries, two are mistaken for each other once in 30 million recordings.
 *
 * The zeros are no part of the hash, as data toggles them. The one that ends a stack stays. */
#include "vp-skeleton-writer.h"

#include <stdlib.h>

enum {
    FIRST_SLOT_COUNT = 1024,
    SLOTS_AN_ENTRY = 2,
};

struct __attribute__((packed, aligned(4))) slot {
    uint64_t key;
    uint32_t number; /* 0 if free */
};

struct vp_skeleton_writer {
    uint32_t capacity;
    uint32_t count;
    size_t slot_count; /* a power of 2 */
    struct slot *slots;
    uint64_t last_code, last_sample;
    uint64_t keys[VP_SKELETON_MAX_BONES + 1]; /* of the skeleton at hand; the last is of no bone */
};

struct vp_skeleton_writer *vp_skeleton_writer_new(uint32_t capacity)
{
    struct vp_skeleton_writer *writer = calloc(1, sizeof *writer);
    if (writer)
        writer->capacity = capacity;
    return writer;
}

void vp_skeleton_writer_free(struct vp_skeleton_writer *writer)
{
    if (writer)
        free(writer->slots);
    free(writer);
}

void vp_skeleton_writer_forget(struct vp_skeleton_writer *writer)
{
    writer->count = 0;
}

static uint64_t mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

static struct slot *slot_for(const struct vp_skeleton_writer *writer, uint64_t key)
{
    for (size_t index = (size_t)key;; index++) {
        struct slot *slot = &writer->slots[index & (writer->slot_count - 1)];
        if (!slot->number || slot->key == key)
            return slot;
    }
}

static bool make_room(struct vp_skeleton_writer *writer, size_t entries)
{
    size_t old_count = writer->slot_count, count = old_count ? old_count : FIRST_SLOT_COUNT;
    while (count < SLOTS_AN_ENTRY * entries)
        count *= 2;
    if (count == old_count)
        return true;
    struct slot *old = writer->slots, *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    writer->slots = slots;
    writer->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].number)
            *slot_for(writer, old[i].key) = old[i];
    free(old);
    return true;
}

static void start_afresh(struct vp_skeleton_writer *writer, struct vp_chunk_writer *out)
{
    VP_PUT(out, VP_CHUNK_SKELETONS, .skeleton = {VP_SKELETON_RESET});
    free(writer->slots);
    writer->slots = NULL;
    writer->slot_count = writer->count = 0;
    writer->last_code = writer->last_sample = 0;
}

/* Returns its number. */
static uint32_t put_part(struct vp_skeleton_writer *writer, struct vp_entry *entry, uint64_t key,
                         uint32_t parent, struct vp_chunk_writer *out)
{
    *slot_for(writer, key) = (struct slot){key, ++writer->count};
    entry->skeleton.number = writer->count - parent;
    vp_chunk_writer_put(out, entry);
    return writer->count;
}

static struct vp_skeleton_word word_for(struct vp_skeleton_writer *writer, uint64_t value,
                                        uint64_t place)
{
    if (value - place < 2 * (uint64_t)VP_SKELETON_MAX_SIZE)
        return (struct vp_skeleton_word){value - place + 1};
    struct vp_skeleton_word word = {.step = (int64_t)(value - writer->last_code)};
    writer->last_code = value;
    return word;
}

static uint64_t facts_of(const struct vp_skeleton *skeleton)
{
    const struct vp_walk_state *state = &skeleton->state;
    return (uint64_t)state->arch << 3 | (unsigned)skeleton->filled << 2 |
           (state->flags & (VP_WALK_AFTER_CALL | VP_WALK_THUMB));
}

static uint64_t hash_all(struct vp_skeleton_writer *writer, const struct vp_skeleton *skeleton,
                         uint64_t space_id)
{
    const struct vp_walk_state *state = &skeleton->state;
    uint64_t key = writer->keys[skeleton->bone_count] = 1;
    for (size_t i = skeleton->bone_count; i-- > 0;)
        key = writer->keys[i] =
            mix(mix(key, skeleton->bones[i].runtime_addr), skeleton->bones[i].value);
    key = mix(mix(key, facts_of(skeleton) << 32 | skeleton->size), space_id);
    key = mix(mix(key, state->pc), state->known);
    for (uint32_t rest = state->known; rest; rest &= rest - 1)
        key = mix(key, state->regs[__builtin_ctz(rest)]);
    return mix(key, vp_walk_state_sp(state));
}

/* Returns the number of the innermost, or 0. */
static uint32_t define_bones(struct vp_skeleton_writer *writer, const struct vp_skeleton *skeleton,
                             struct vp_chunk_writer *out)
{
    size_t fresh = 0;
    uint32_t parent = 0;
    while (fresh < skeleton->bone_count &&
           !(parent = slot_for(writer, writer->keys[fresh])->number))
        fresh++;
    struct vp_entry entry = {VP_CHUNK_SKELETONS, .skeleton = {VP_SKELETON_BONE}};
    while (fresh--) {
        const struct vp_bone *bone = &skeleton->bones[fresh];
        entry.skeleton.place =
            parent ? bone[1].runtime_addr - bone->runtime_addr : bone->runtime_addr;
        entry.skeleton.value = word_for(writer, bone->value, bone->runtime_addr);
        entry.skeleton.zeros = bone->zeros;
        parent = put_part(writer, &entry, writer->keys[fresh], parent, out);
    }
    return parent;
}

uint32_t vp_skeleton_writer_define(struct vp_skeleton_writer *writer,
                                   const struct vp_skeleton *skeleton, uint64_t space_id,
                                   struct vp_chunk_writer *out)
{
    uint64_t key = hash_all(writer, skeleton, space_id);
    uint32_t number = writer->count ? slot_for(writer, key)->number : 0;
    if (number)
        return number;
    if (!writer->count || skeleton->bone_count >= writer->capacity - writer->count)
        start_afresh(writer, out);
    if (!make_room(writer, writer->count + skeleton->bone_count + 1)) {
        out->chunks.failed = true;
        return 0;
    }

    const struct vp_walk_state *state = &skeleton->state;
    uint64_t sp = vp_walk_state_sp(state);
    uint32_t parent = define_bones(writer, skeleton, out);
    struct vp_skeleton_word registers[VP_REG_COUNT], *next = registers;
    struct vp_skeleton_entry top = {
        .part = VP_SKELETON_TOP,
        .place = parent ? skeleton->bones[0].runtime_addr - sp : sp,
        .size = skeleton->size,
        .zeros = skeleton->zeros,
        .arch = state->arch,
        .filled = skeleton->filled,
        .flags = state->flags & (VP_WALK_AFTER_CALL | VP_WALK_THUMB),
        .value = word_for(writer, state->pc, sp),
        .known = state->known,
        .registers = registers,
    };
    for (uint32_t rest = state->known; rest; rest &= rest - 1) {
        uint64_t value = state->regs[__builtin_ctz(rest)];
        if (value != VP_SKELETON_BLANK) {
            top.kept |= rest & -rest;
            *next++ = word_for(writer, value, sp);
        }
    }
    return put_part(writer, &(struct vp_entry){VP_CHUNK_SKELETONS, .skeleton = top}, key, parent,
                    out);
}

void vp_skeleton_writer_use(struct vp_skeleton_writer *writer, uint32_t number, uint64_t sample,
                            struct vp_chunk_writer *out)
{
    VP_PUT(out, VP_CHUNK_SKELETONS,
           .skeleton = {VP_SKELETON_USE, .number = number,
                        .sample_step = (int64_t)(sample - writer->last_sample)});
    writer->last_sample = sample;
}
