/* Finishes the walks that the robot could not. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

static guint32 depth_of(const VpResolver *resolver, guint32 node)
{
    guint32 depth = 0;
    for (; node != VP_NONE; node = vp_resolver_node_parent(resolver, node))
        depth++;
    return depth;
}

/* Puts the frames of `inner` on `outer`, all but the outermost, where the two walks met. */
static guint32 join(VpResolver *resolver, guint32 outer, guint32 inner)
{
    guint32 depth = depth_of(resolver, inner);
    g_autofree guint32 *path = g_new(guint32, depth);
    for (guint32 i = depth; i-- > 0; inner = vp_resolver_node_parent(resolver, inner))
        path[i] = inner;
    for (guint32 i = 1; i < depth; i++)
        outer = vp_resolver_add_node(resolver, outer, vp_resolver_node_frame(resolver, path[i]));
    return outer;
}

static gboolean is_better(const VpResolver *resolver, const VpSample *sample, enum vp_walk_end end,
                          guint32 node)
{
    if (end == VP_WALK_WHOLE || sample->end == VP_WALK_DEFERRED)
        return TRUE;
    guint32 depth = depth_of(resolver, node), old_depth = depth_of(resolver, sample->stack);
    return depth > old_depth ||
           (depth == old_depth && sample->end == VP_WALK_NO_CODE && end != VP_WALK_NO_CODE);
}

static VpWalked walk(VpVprofReader *reader, const VpSample *sample,
                     const struct vp_walk_state *state, const struct vp_walk_stack *stack)
{
    return vp_resolver_walk(reader->resolver, reader->draft->threads.at[sample->thread].pid,
                            sample->time_ns, state, stack);
}

static VpWalked walk_skeleton(VpVprofReader *reader, const VpSample *sample,
                              const struct vp_skeleton *skeleton)
{
    g_autofree guint8 *bytes = g_malloc(VP_SKELETON_MAX_SIZE);
    struct vp_walk_stack stack = vp_skeleton_flesh_out(skeleton, bytes);
    return walk(reader, sample, &skeleton->state, &stack);
}

static void keep_if_better(VpVprofReader *reader, guint32 number, VpWalked walked)
{
    VpSample *sample = &reader->draft->samples.at[number];
    guint32 node = join(reader->resolver, walked.node, reader->recorded_nodes.at[number]);
    if (is_better(reader->resolver, sample, walked.end, node)) {
        sample->stack = node;
        sample->end = walked.end;
        vp_table_add(reader->improved, number);
        if (number < reader->thinning.taken)
            vp_thinning_clear(&reader->thinning);
    }
}

void vp_vprof_take_raw_stack(VpVprofReader *reader, const struct vp_raw_stack_entry *raw)
{
    const VpSample *sample = vp_vprof_find_sample(reader, raw->sample);
    if (vp_vprof_require(reader, vp_resolver_node_count(reader->resolver) < VP_MAX_STACKS,
                         "it has over 50 million stacks") &&
        sample && sample->end != VP_WALK_WHOLE)
        keep_if_better(reader, sample - reader->draft->samples.at,
                       walk(reader, sample, raw->state, &raw->stack));
}

void vp_vprof_take_skeleton(VpVprofReader *reader, const struct vp_skeleton_entry *entry)
{
    const char *problem = vp_skeletons_add(&reader->skeletons, entry, &reader->segments);
    if (!vp_vprof_require(reader, !problem, problem) || !vp_skeletons_are_spent(&reader->skeletons))
        return;
    vp_vprof_finish_walks(reader);
    if (!reader->skeletons.uses.len) {
        vp_skeletons_empty(&reader->skeletons);
        reader->dropped_provisional |= reader->provisional.len > 0;
        reader->walked.len = reader->provisional.len = 0;
    }
}

void vp_vprof_finish_walks(VpVprofReader *reader)
{
    VpSkeletons *skeletons = &reader->skeletons;
    while (reader->walked.len < skeletons->tops.len)
        vp_table_add(reader->walked, ((VpWalked){VP_NONE}));
    g_autofree struct vp_skeleton *skeleton = g_new(struct vp_skeleton, 1);

    guint32 done = 0;
    for (; done < skeletons->uses.len && !g_cancellable_is_cancelled(reader->cancellable); done++) {
        VpSkeletonUse use = skeletons->uses.at[done];
        const VpSample *sample = &reader->draft->samples.at[use.sample];
        VpWalked *walked = &reader->walked.at[use.top];
        if (sample->end == VP_WALK_WHOLE ||
            vp_resolver_node_count(reader->resolver) >= VP_MAX_STACKS)
            continue;
        if (walked->node == VP_NONE) {
            vp_skeletons_get(skeletons, use.top, skeleton);
            *walked = walk_skeleton(reader, sample, skeleton);
        }
        if (walked->lack != VP_NONE)
            vp_table_add(reader->provisional, ((VpProvisional){use, sample->stack, sample->end}));
        keep_if_better(reader, use.sample, *walked);
    }
    if (done == skeletons->uses.len)
        skeletons->uses.len = 0;
}

/* Takes back the walks that may now go further, and leaves them for vp_vprof_finish_walks(). */
gboolean vp_vprof_reader_use_new_files(VpVprofReader *reader)
{
    if (reader->dropped_provisional)
        return FALSE;
    vp_resolver_search_again(reader->resolver);
    vp_thinning_clear(&reader->thinning);
    g_autofree guint8 *taken_back = g_new0(guint8, reader->draft->samples.len);
    guint32 kept = 0;
    for (guint32 i = 0; i < reader->provisional.len; i++) {
        VpProvisional before = reader->provisional.at[i];
        VpWalked *walked = &reader->walked.at[before.use.top];
        if (vp_resolver_still_lacks(reader->resolver, walked->lack)) {
            reader->provisional.at[kept++] = before;
            continue;
        }
        walked->node = VP_NONE;
        reader->draft->samples.at[before.use.sample].stack = before.stack;
        reader->draft->samples.at[before.use.sample].end = before.end;
        taken_back[before.use.sample] = TRUE;
        vp_table_add(reader->skeletons.uses, before.use);
    }
    reader->provisional.len = kept;

    kept = 0;
    for (guint32 i = 0; i < reader->improved.len; i++)
        if (!taken_back[reader->improved.at[i]])
            reader->improved.at[kept++] = reader->improved.at[i];
    reader->improved.len = kept;
    return TRUE;
}

/* The process is part of it, as a skeleton is walked among the mappings of its first sample. */
static guint64 name_final_walk(gpointer data, guint32 number, const struct vp_skeleton *skeleton)
{
    VpVprofReader *reader = data;
    const VpSample *sample = &reader->draft->samples.at[number];
    if (vp_resolver_node_count(reader->resolver) >= VP_MAX_STACKS)
        return 0;
    VpWalked walked = walk_skeleton(reader, sample, skeleton);
    guint64 pid = (guint32)reader->draft->threads.at[sample->thread].pid;
    return vp_walk_end_is_final(walked.end)
               ? pid << 36 | (guint64)walked.end << 32 | (walked.node + 1)
               : 0;
}

GBytes *vp_vprof_reader_sift(VpVprofReader *reader, VpSkeletonSieve *sieve, GBytes *entries,
                             GError **error)
{
    g_auto(VpVprofWriter) writer = {0};
    const char *problem =
        vp_skeleton_sieve_pass(sieve, vp_vprof_reader_of(entries), &reader->segments,
                               &(VpSieveJudge){.walk = name_final_walk, .data = reader}, &writer);
    if (!problem)
        return vp_vprof_writer_steal(&writer);
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, problem);
    return NULL;
}
