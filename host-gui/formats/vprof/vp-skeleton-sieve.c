#include "vp-skeleton-sieve.h"

#include "vp-bisect.h"
#include "vp-skeleton-writer.h"
#include "vp-skeletons.h"

enum {
    /* Past this many bones the output starts afresh with the input, so that a reader can let go. */
    MANY_WRITTEN = 400 << 10
};

struct VpSkeletonSieve {
    VpSkeletons skeletons;
    GArray *numbers;    /* of guint32, by skeleton: its number as written, or 0 */
    GHashTable *walked; /* likewise, by what a walk gave */
    struct vp_skeleton_writer *writer;
    guint32 last_written;
    guint64 space_id; /* new for each, as the input has told apart all that differ */
    struct vp_skeleton skeleton, lean; /* the one at hand */
};

/* The writer's table never fills, so its numbers stay good until the next call. */
static void start_afresh(VpSkeletonSieve *sieve)
{
    sieve->last_written = 0;
    g_hash_table_remove_all(sieve->walked);
    vp_skeleton_writer_free(sieve->writer);
    if (!(sieve->writer = vp_skeleton_writer_new(G_MAXUINT32)))
        g_error("failed to allocate a table of stacks");
}

VpSkeletonSieve *vp_skeleton_sieve_new(void)
{
    VpSkeletonSieve *sieve = g_new0(VpSkeletonSieve, 1);
    sieve->numbers = g_array_new(FALSE, TRUE, sizeof(guint32));
    sieve->walked = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    start_afresh(sieve);
    return sieve;
}

void vp_skeleton_sieve_free(VpSkeletonSieve *sieve)
{
    vp_skeletons_clear(&sieve->skeletons);
    g_array_unref(sieve->numbers);
    g_hash_table_unref(sieve->walked);
    vp_skeleton_writer_free(sieve->writer);
    g_free(sieve);
}

static guint32 define(VpSkeletonSieve *sieve, const struct vp_skeleton *skeleton,
                      VpVprofWriter *out)
{
    return sieve->last_written =
               vp_skeleton_writer_define(sieve->writer, skeleton, sieve->space_id++, out);
}

static gboolean points_into_stack(const struct vp_skeleton *skeleton, const struct vp_bone *bone)
{
    return bone->value - bone->runtime_addr <= skeleton->size;
}

/* A frame pointer points at a return address, or at the word below it. */
static gboolean points_at_record(const struct vp_skeleton *skeleton, guint64 pointer)
{
    const struct vp_bone *bones = skeleton->bones;
    size_t at = VP_BISECT(i, 0, skeleton->bone_count, bones[i].runtime_addr < pointer);
    return at < skeleton->bone_count && bones[at].runtime_addr - pointer <= sizeof(guint64);
}

/* Leaves out the pointers that look like no frame pointers, so that more bones are shared. */
static void make_lean(const struct vp_skeleton *skeleton, struct vp_skeleton *lean)
{
    memcpy(lean, skeleton, offsetof(struct vp_skeleton, bones));
    lean->bone_count = 0;
    for (const struct vp_bone *bone = skeleton->bones;
         bone < skeleton->bones + skeleton->bone_count; bone++)
        if (!points_into_stack(skeleton, bone) || points_at_record(skeleton, bone->value))
            lean->bones[lean->bone_count++] = *bone;
}

static guint32 find_or_define(VpSkeletonSieve *sieve, VpSkeletonUse first,
                              const VpSieveJudge *judge, VpVprofWriter *out)
{
    vp_skeletons_get(&sieve->skeletons, first.top, &sieve->skeleton);
    guint64 walked = judge->walk ? judge->walk(judge->data, first.sample, &sieve->skeleton) : 0;
    if (!walked)
        return define(sieve, &sieve->skeleton, out);
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(sieve->walked, &walked));
    if (number)
        return number;
    make_lean(&sieve->skeleton, &sieve->lean);
    gboolean suffices = judge->walk(judge->data, first.sample, &sieve->lean) == walked;
    number = define(sieve, suffices ? &sieve->lean : &sieve->skeleton, out);
    g_hash_table_insert(sieve->walked, g_memdup2(&walked, sizeof walked), GUINT_TO_POINTER(number));
    return number;
}

static void pass_use(VpSkeletonSieve *sieve, VpSkeletonUse entry, const VpSegments *segments,
                     const VpSieveJudge *judge, VpVprofWriter *out)
{
    if (judge->is_finished && judge->is_finished(judge->data, entry.sample))
        return;
    g_array_set_size(sieve->numbers, sieve->skeletons.tops.len);
    guint32 *number = &g_array_index(sieve->numbers, guint32, entry.top);
    if (!*number)
        *number = find_or_define(sieve, entry, judge, out);
    vp_skeleton_writer_use(sieve->writer, *number, vp_segments_number(segments, entry.sample), out);
}

const char *vp_skeleton_sieve_pass(VpSkeletonSieve *sieve, struct vp_reader entries,
                                   const VpSegments *segments, const VpSieveJudge *judge,
                                   VpVprofWriter *out)
{
    VpSkeletons *skeletons = &sieve->skeletons;
    VP_AUTO_CODEC codec = {{VP_CHUNK_SKELETONS, entries}};
    for (struct vp_entry entry; vp_codec_read(&codec, &entry);) {
        const char *problem = vp_skeletons_add(skeletons, &entry.skeleton, segments);
        if (problem)
            return problem;
        if (skeletons->uses.len)
            pass_use(sieve, skeletons->uses.at[--skeletons->uses.len], segments, judge, out);
        if (!vp_skeletons_are_spent(skeletons))
            continue;
        vp_skeletons_empty(skeletons);
        g_array_set_size(sieve->numbers, 0);
        if (sieve->last_written > MANY_WRITTEN)
            start_afresh(sieve);
    }
    return codec.problem;
}

void vp_skeleton_sieve_add(VpSkeletonSieve *sieve, guint64 sample,
                           const struct vp_skeleton *skeleton, VpVprofWriter *out)
{
    vp_skeleton_writer_use(sieve->writer, define(sieve, skeleton, out), sample, out);
}
