#include "vp-skeletons.h"

#include "vp-limits.h"

#define NO_BONE G_MAXUINT32

enum {
    MUCH_MEMORY = 16 << 20
};

static const char NOT_DEFINED[] = "a part of an unfinished stack is not defined";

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

static guint64 value_of(VpSkeletons *skeletons, struct vp_skeleton_word word, guint64 place)
{
    return word.above ? place + word.above - 1 : (skeletons->last_code += (guint64)word.step);
}

static const char *add_part(VpSkeletons *skeletons, const struct vp_skeleton_entry *entry,
                            guint32 parent)
{
    guint64 parent_addr = parent == NO_BONE ? 0 : skeletons->bones.at[parent].runtime_addr;
    guint64 place = parent == NO_BONE ? entry->place : parent_addr - entry->place;
    guint64 value = value_of(skeletons, entry->value, place);
    if (entry->part == VP_SKELETON_BONE) {
        if (parent != NO_BONE && place >= parent_addr)
            return "an unfinished stack is misshapen";
        VpSkeletonBone bone = {place, value, entry->zeros, parent};
        vp_table_add(skeletons->numbers, 2 * vp_table_add(skeletons->bones, bone));
        return NULL;
    }
    VpSkeletonTop top = {value,
                         parent,
                         entry->size,
                         entry->zeros,
                         entry->known,
                         entry->kept,
                         skeletons->registers.len,
                         entry->arch,
                         entry->flags,
                         entry->filled};
    for (int i = 0; i < __builtin_popcount(top.kept); i++)
        vp_table_add(skeletons->registers, value_of(skeletons, entry->registers[i], place));
    vp_table_add(skeletons->numbers, 2 * vp_table_add(skeletons->tops, top) + 1);
    return NULL;
}

static const char *add_use(VpSkeletons *skeletons, guint64 number, guint64 sample,
                           const VpSegments *segments)
{
    if (number - 1 >= skeletons->numbers.len || skeletons->numbers.at[number - 1] % 2 == 0)
        return NOT_DEFINED;
    VpSkeletonUse use = {.top = skeletons->numbers.at[number - 1] / 2};
    if (!vp_segments_find(segments, sample, &use.sample))
        return "a sample is not defined";
    if (use.sample != VP_NONE)
        vp_table_add(skeletons->uses, use);
    return NULL;
}

const char *vp_skeletons_add(VpSkeletons *skeletons, const struct vp_skeleton_entry *entry,
                             const VpSegments *segments)
{
    guint64 number = entry->number;
    if (skeletons->bones.len >= VP_MAX_BONES || skeletons->registers.len >= VP_MAX_BONES ||
        skeletons->tops.len > VP_MAX_SAMPLES || skeletons->uses.len > VP_MAX_SAMPLES)
        return "its unfinished stacks have over 500 million parts, or outnumber its samples";
    if (entry->part == VP_SKELETON_USE)
        return add_use(skeletons, number, skeletons->last_sample += (guint64)entry->sample_step,
                       segments);
    if (entry->part == VP_SKELETON_RESET) {
        skeletons->last_code = skeletons->last_sample = skeletons->numbers.len = 0;
        return NULL;
    }

    guint32 count = skeletons->numbers.len;
    if (number - 1 > count || (number <= count && skeletons->numbers.at[count - number] % 2))
        return NOT_DEFINED;
    guint32 parent = number <= count ? skeletons->numbers.at[count - number] / 2 : NO_BONE;
    return add_part(skeletons, entry, parent);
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
