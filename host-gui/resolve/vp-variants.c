#include "vp-variants.h"

#include "vp-limits.h"
#include "vp-resolver-private.h"

/* What a node last became. Most samples are like the one before. */
typedef struct {
    gboolean is_open; /* it or a caller of it */
    gboolean is_known;
    guint32 parent;
    guint32 variant;
    guint32 node;
} Decision;

typedef struct {
    VpResolver *resolver;
    const guint8 *open;
    Decision *decisions; /* by node */
    VpMeaning *meanings; /* by address, of generated code */
    VP_TABLE(guint32) path;
} Deciding;

static gboolean is_generated(const VpResolver *resolver, struct vp_walk_frame frame)
{
    return resolver->draft->binaries.at[frame.binary].kind == VP_BINARY_ANONYMOUS;
}

gboolean vp_variants_are_open(VpResolver *resolver, struct vp_walk_frame frame)
{
    if (vp_frame_variant(frame))
        return FALSE;
    if (is_generated(resolver, frame))
        return !vp_generated_is_empty(resolver->naming.generated);
    return vp_namer_is_folded(vp_resolver_namer(resolver, frame.binary), vp_frame_byte(frame));
}

static guint32 variant_by_time(Deciding *deciding, guint32 address, gint32 pid, guint64 time_ns)
{
    VpResolver *resolver = deciding->resolver;
    VpMeaning *meaning = &deciding->meanings[address];
    if (meaning->pid != pid || time_ns < meaning->from_ns || time_ns >= meaning->to_ns)
        *meaning = vp_generated_find(resolver->naming.generated, resolver->spaces, pid, time_ns,
                                     vp_frame_byte(resolver->addresses.at[address]));
    return meaning->line;
}

static guint32 variant_by_caller(VpResolver *resolver, struct vp_walk_frame frame, guint32 parent)
{
    if (parent == VP_NONE)
        return 0;
    struct vp_walk_frame caller = vp_resolver_node_frame(resolver, parent);
    /* Other tools' files do not mark return addresses. */
    VpCallSite site = {caller.binary, caller.file_offset - 1, vp_frame_variant(caller)};
    return vp_namer_choose_variant(vp_resolver_namer(resolver, frame.binary), vp_frame_byte(frame),
                                   vp_resolver_namer(resolver, caller.binary), site);
}

static guint32 decide_node(Deciding *deciding, guint32 node, guint32 parent, gint32 pid,
                           guint64 time_ns)
{
    VpResolver *resolver = deciding->resolver;
    guint32 address = resolver->nodes.at[node].address;
    struct vp_walk_frame frame = resolver->addresses.at[address];
    Decision *decision = &deciding->decisions[node];
    gboolean same_parent = decision->is_known && decision->parent == parent;
    guint32 variant = 0;
    if (deciding->open[address] && is_generated(resolver, frame))
        variant = variant_by_time(deciding, address, pid, time_ns);
    else if (deciding->open[address])
        variant = same_parent ? decision->variant : variant_by_caller(resolver, frame, parent);
    if (!same_parent || decision->variant != variant) {
        frame.flags |= variant << VP_VARIANT_SHIFT;
        *decision =
            (Decision){TRUE, TRUE, parent, variant, vp_resolver_add_node(resolver, parent, frame)};
    }
    return decision->node;
}

static guint32 decide_stack(Deciding *deciding, guint32 node, gint32 pid, guint64 time_ns)
{
    for (deciding->path.len = 0; node != VP_NONE && deciding->decisions[node].is_open;
         node = deciding->resolver->nodes.at[node].parent)
        vp_table_add(deciding->path, node);
    while (deciding->path.len)
        node = decide_node(deciding, deciding->path.at[--deciding->path.len], node, pid, time_ns);
    return node;
}

void vp_variants_decide(VpResolver *resolver, VpProfile *profile, const guint8 *open)
{
    g_autofree Decision *decisions = g_new0(Decision, resolver->nodes.len);
    g_autofree VpMeaning *meanings = g_new0(VpMeaning, resolver->addresses.len);
    for (guint32 id = 0; id < resolver->nodes.len; id++) {
        VpResolverNode node = resolver->nodes.at[id];
        decisions[id].is_open =
            open[node.address] || (node.parent != VP_NONE && decisions[node.parent].is_open);
    }
    Deciding deciding = {resolver, open, decisions, meanings};
    for (guint32 i = 0; i < profile->samples.len && resolver->nodes.len < VP_MAX_STACKS; i++) {
        VpSample *sample = &profile->samples.at[i];
        sample->stack = decide_stack(&deciding, sample->stack,
                                     profile->threads.at[sample->thread].pid, sample->time_ns);
    }
    for (guint32 i = 0; i < profile->blocks.len && resolver->nodes.len < VP_MAX_STACKS; i++) {
        VpBlock *block = &profile->blocks.at[i];
        block->stack = decide_stack(&deciding, block->stack, profile->threads.at[block->thread].pid,
                                    block->born_ns);
    }
    g_free(deciding.path.at);
}
