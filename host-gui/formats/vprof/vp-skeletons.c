#include "vp-skeletons.h"

#include "vp-limits.h"
#include "vp-skeleton-writer.h"

#define NO_BONE G_MAXUINT32

enum {
    MUCH_MEMORY = 16 << 20
};

static const char NOT_DEFINED[] = "a part of an unfinished stack is not defined";
static const char MISSHAPEN[] = "an unfinished stack is misshapen";

void vp_skeletons_clear(VpSkeletons *skeletons)
{
    g_free(skeletons->uses.at);
    g_free(skeletons->tops.at);
    g_free(skeletons->bones.at);
    g_free(skeletons->registers.at);
    g_free(skeletons->numbers.at);
}

guint64 vp_skeletons_size(const VpSkeletons *skeletons)
{
    return skeletons->uses.len * sizeof *skeletons->uses.at +
           skeletons->tops.len * sizeof *skeletons->tops.at +
           skeletons->bones.len * sizeof *skeletons->bones.at +
           skeletons->registers.len * sizeof *skeletons->registers.at +
           skeletons->numbers.len * sizeof *skeletons->numbers.at;
}

gboolean vp_skeletons_are_spent(const VpSkeletons *skeletons)
{
    return !skeletons->numbers.len && vp_skeletons_size(skeletons) > MUCH_MEMORY;
}

void vp_skeletons_empty(VpSkeletons *skeletons)
{
    skeletons->uses.len = skeletons->tops.len = skeletons->bones.len = skeletons->registers.len = 0;
}

static guint64 read_value(VpSkeletons *skeletons, struct vp_reader *payload, guint64 base)
{
    guint64 above = vp_reader_varint(payload);
    return above ? base + above - 1 : (skeletons->last_code += (guint64)vp_reader_zigzag(payload));
}

static guint64 read_place(const VpSkeletons *skeletons, struct vp_reader *payload, guint32 parent)
{
    guint64 place = vp_reader_varint(payload);
    return parent == NO_BONE ? place : skeletons->bones.at[parent].runtime_addr - place;
}

static const char *decode_bone(VpSkeletons *skeletons, struct vp_reader *payload, guint32 parent)
{
    VpSkeletonBone bone = {read_place(skeletons, payload, parent), .parent = parent};
    bone.value = read_value(skeletons, payload, bone.runtime_addr);
    bone.zeros = (guint32)vp_reader_varint(payload);
    if (payload->failed)
        return NULL;
    if (parent != NO_BONE && bone.runtime_addr >= skeletons->bones.at[parent].runtime_addr)
        return MISSHAPEN;
    guint32 index = vp_table_add(skeletons->bones, bone);
    vp_table_add(skeletons->numbers, 2 * index);
    return NULL;
}

static const char *decode_top(VpSkeletons *skeletons, struct vp_reader *payload, guint32 parent)
{
    VpSkeletonTop top = {.bone = parent, .first_register = skeletons->registers.len};
    guint64 sp = read_place(skeletons, payload, parent), size = vp_reader_varint(payload);
    top.size = (guint32)size;
    top.zeros = (guint32)vp_reader_varint(payload);
    guint64 facts = vp_reader_varint(payload);
    top.arch = facts >> 3 <= VP_ARCH_X86 ? facts >> 3 : VP_ARCH_UNKNOWN;
    top.filled = facts >> 2 & 1;
    top.flags = facts & (VP_WALK_AFTER_CALL | VP_WALK_THUMB);
    top.pc = read_value(skeletons, payload, sp);
    top.known = (guint32)vp_reader_varint(payload);
    top.kept = (guint32)vp_reader_varint(payload);
    for (guint32 rest = top.kept; rest; rest &= rest - 1) {
        guint64 value = read_value(skeletons, payload, sp);
        vp_table_add(skeletons->registers, value);
    }
    if (payload->failed)
        return NULL;
    if (size > VP_SKELETON_MAX_SIZE)
        return MISSHAPEN;
    guint32 index = vp_table_add(skeletons->tops, top);
    vp_table_add(skeletons->numbers, 2 * index + 1);
    return NULL;
}

static const char *decode_use(VpSkeletons *skeletons, struct vp_reader *payload, guint64 number,
                              guint64 sample_count)
{
    guint64 sample = skeletons->last_sample += (guint64)vp_reader_zigzag(payload);
    if (payload->failed)
        return NULL;
    if (number - 1 >= skeletons->numbers.len || skeletons->numbers.at[number - 1] % 2 == 0)
        return NOT_DEFINED;
    if (sample >= sample_count)
        return "a sample is not defined";
    VpSkeletonUse use = {(guint32)sample, skeletons->numbers.at[number - 1] / 2};
    vp_table_add(skeletons->uses, use);
    return NULL;
}

const char *vp_skeletons_decode(VpSkeletons *skeletons, struct vp_reader *payload,
                                guint64 sample_count)
{
    guint64 head = vp_reader_varint(payload), number = head >> VP_SKELETON_ENTRY_BITS;
    enum vp_skeleton_entry kind = head & ((1 << VP_SKELETON_ENTRY_BITS) - 1);
    if (payload->failed)
        return NULL;
    if (skeletons->bones.len >= VP_MAX_BONES || skeletons->registers.len >= VP_MAX_BONES ||
        skeletons->tops.len > VP_MAX_SAMPLES || skeletons->uses.len > VP_MAX_SAMPLES)
        return "its unfinished stacks have over 500 million parts, or outnumber its samples";
    if (kind == VP_SKELETON_USE)
        return decode_use(skeletons, payload, number, sample_count);
    if (kind == VP_SKELETON_RESET) {
        skeletons->last_code = skeletons->last_sample = skeletons->numbers.len = 0;
        return NULL;
    }

    guint32 count = skeletons->numbers.len;
    if (number - 1 > count || (number <= count && skeletons->numbers.at[count - number] % 2))
        return NOT_DEFINED;
    guint32 parent = number <= count ? skeletons->numbers.at[count - number] / 2 : NO_BONE;
    return (kind == VP_SKELETON_BONE ? decode_bone : decode_top)(skeletons, payload, parent);
}

void vp_skeletons_get(const VpSkeletons *skeletons, guint32 index, struct vp_skeleton *skeleton)
{
    const VpSkeletonTop *top = &skeletons->tops.at[index];
    skeleton->state = (struct vp_walk_state){top->arch, top->flags, top->pc, top->known};
    guint32 next = top->first_register;
    for (int reg = 0; reg < VP_REG_COUNT; reg++)
        skeleton->state.regs[reg] =
            top->kept >> reg & 1 ? skeletons->registers.at[next++] : VP_SKELETON_BLANK;
    skeleton->size = top->size;
    skeleton->filled = top->filled;
    skeleton->zeros = top->zeros;

    skeleton->bone_count = 0;
    for (guint32 id = top->bone; id != NO_BONE && skeleton->bone_count < VP_SKELETON_MAX_BONES;) {
        const VpSkeletonBone *bone = &skeletons->bones.at[id];
        skeleton->bones[skeleton->bone_count++] =
            (struct vp_bone){bone->runtime_addr, bone->value, bone->zeros};
        id = bone->parent;
    }
}
