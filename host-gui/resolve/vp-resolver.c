#include "vp-resolver-private.h"

/* Any other lack is the one binary that was missing. */
#define SEVERAL_BINARIES (VP_NONE - 1)

VpResolver *vp_resolver_new(VpFinder *finder, GCancellable *cancellable)
{
    VpResolver *resolver = g_new0(VpResolver, 1);
    resolver->naming = (VpNaming){
        .finder = vp_finder_ref(finder),
        .cancellable = cancellable ? g_object_ref(cancellable) : NULL,
        .kallsyms = vp_symbol_table_new(),
        .generated = vp_generated_new(),
    };
    resolver->draft = vp_profile_new();
    resolver->spaces = vp_spaces_new();
    resolver->namers = g_ptr_array_new_with_free_func((GDestroyNotify)vp_namer_free);
    resolver->unmapped[0] = resolver->unmapped[1] = VP_NONE;
    return resolver;
}

void vp_resolver_free(VpResolver *resolver)
{
    g_ptr_array_unref(resolver->namers);
    vp_finder_unref(resolver->naming.finder);
    g_clear_object(&resolver->naming.cancellable);
    vp_symbol_table_free(resolver->naming.kallsyms);
    vp_generated_free(resolver->naming.generated);
    vp_profile_unref(resolver->draft);
    vp_spaces_free(resolver->spaces);
    vp_id_index_clear(&resolver->binary_index);
    vp_id_index_clear(&resolver->address_index);
    vp_id_index_clear(&resolver->node_index);
    g_free(resolver->addresses.at);
    g_free(resolver->nodes.at);
    g_free(resolver);
}

VpProfile *vp_resolver_draft(VpResolver *resolver)
{
    return resolver->draft;
}

static gboolean same_binary(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpBinary *a = (const VpBinary *)table + id, *b = wanted;
    return a->path == b->path && a->kind == b->kind && a->build_id == b->build_id &&
           a->size == b->size && a->crc == b->crc && a->source == b->source;
}

guint32 vp_resolver_add_binary(VpResolver *resolver, const VpBinary *binary)
{
    VpProfile *draft = resolver->draft;
    VpBinary wanted = *binary;
    wanted.path = vp_profile_intern(draft, binary->path);
    wanted.build_id = vp_profile_intern(draft, binary->build_id);
    wanted.source = vp_profile_intern(draft, binary->source);
    guint32 hash = vp_id_hash((guintptr)wanted.path, (guintptr)wanted.build_id + wanted.crc);
    guint32 id = vp_id_index_intern(&resolver->binary_index, hash, same_binary, draft->binaries.at,
                                    &wanted, draft->binaries.len);
    if (id == draft->binaries.len) {
        vp_profile_add_binary(draft, &wanted);
        g_ptr_array_add(resolver->namers, vp_namer_new(&resolver->naming, &draft->binaries.at[id]));
    }
    return id;
}

VpNamer *vp_resolver_namer(VpResolver *resolver, guint32 binary)
{
    return resolver->namers->pdata[binary];
}

guint vp_resolver_add_kallsyms(VpResolver *resolver, const char *text, gsize size)
{
    return vp_symbol_table_add_kallsyms(resolver->naming.kallsyms, text, size);
}

guint vp_resolver_add_perf_map(VpResolver *resolver, gint32 pid, guint64 time_ns, const char *text,
                               gsize size)
{
    return vp_generated_add(resolver->naming.generated, pid, time_ns, text, size);
}

void vp_resolver_allow_local_files(VpResolver *resolver)
{
    resolver->naming.may_be_local = TRUE;
}

void vp_resolver_map(VpResolver *resolver, gint32 pid, guint64 time_ns, guint64 runtime_start,
                     guint64 length, guint64 file_offset, guint32 binary)
{
    guint64 runtime_end = runtime_start + MIN(length, G_MAXUINT64 - runtime_start);
    resolver->last = (VpLastMapping){0};
    vp_spaces_map(resolver->spaces, pid,
                  &(VpMapping){runtime_start, runtime_end, file_offset, time_ns, binary});
}

void vp_resolver_fork(VpResolver *resolver, gint32 pid, guint64 time_ns, gint32 parent_pid)
{
    resolver->last = (VpLastMapping){0};
    vp_spaces_fork(resolver->spaces, pid, time_ns, parent_pid);
}

void vp_resolver_exec(VpResolver *resolver, gint32 pid, guint64 time_ns)
{
    resolver->last = (VpLastMapping){0};
    vp_spaces_exec(resolver->spaces, pid, time_ns);
}

static const VpMapping *mapping_at(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                   guint64 runtime_addr)
{
    VpLastMapping *last = &resolver->last;
    if (pid == last->pid && time_ns == last->time_ns &&
        runtime_addr >= last->mapping.runtime_start && runtime_addr < last->mapping.runtime_end)
        return &last->mapping;
    if (!vp_spaces_find(resolver->spaces, pid, time_ns, runtime_addr, &last->mapping))
        return NULL;
    last->pid = pid;
    last->time_ns = time_ns;
    return &last->mapping;
}

struct vp_walk_frame vp_resolver_locate(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                        guint64 runtime_addr, guint32 flags)
{
    const VpMapping *mapping = mapping_at(resolver, pid, time_ns, runtime_addr);
    if (mapping)
        return (struct vp_walk_frame){runtime_addr - mapping->runtime_start + mapping->file_offset,
                                      mapping->binary, flags};

    static const VpBinary UNMAPPED[] = {
        {.path = VP_UNKNOWN_NAME, .kind = VP_BINARY_UNKNOWN},
        {.path = "[kernel.kallsyms]", .kind = VP_BINARY_KERNEL},
    };
    int side = pid == VP_KERNEL_PID;
    if (resolver->unmapped[side] == VP_NONE)
        resolver->unmapped[side] = vp_resolver_add_binary(resolver, &UNMAPPED[side]);
    return (struct vp_walk_frame){runtime_addr, resolver->unmapped[side], flags};
}

static gboolean same_address(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const struct vp_walk_frame *a = (const struct vp_walk_frame *)table + id, *b = wanted;
    return a->file_offset == b->file_offset && a->binary == b->binary && a->flags == b->flags;
}

typedef struct {
    guint32 parent;
    struct vp_walk_frame frame;
} WantedNode;

static gboolean same_node(gconstpointer table, guint32 id, gconstpointer data)
{
    const VpResolver *resolver = table;
    const WantedNode *wanted = data;
    VpResolverNode node = resolver->nodes.at[id];
    return node.parent == wanted->parent &&
           same_address(resolver->addresses.at, node.address, &wanted->frame);
}

static guint32 append_node(VpResolver *resolver, guint32 parent, struct vp_walk_frame frame)
{
    guint32 address =
        vp_id_index_intern(&resolver->address_index,
                           vp_id_hash(frame.file_offset, (guint64)frame.flags << 32 | frame.binary),
                           same_address, resolver->addresses.at, &frame, resolver->addresses.len);
    if (address == resolver->addresses.len)
        vp_table_add(resolver->addresses, frame);
    VpResolverNode node = {parent, address, VP_NONE};
    return vp_table_add(resolver->nodes, node);
}

guint32 vp_resolver_add_node(VpResolver *resolver, guint32 parent, struct vp_walk_frame frame)
{
    if (parent != VP_NONE) {
        guint32 first = resolver->nodes.at[parent].first_child;
        if (first == VP_NONE) {
            resolver->nodes.at[parent].first_child = resolver->nodes.len;
            return append_node(resolver, parent, frame);
        }
        if (same_address(resolver->addresses.at, resolver->nodes.at[first].address, &frame))
            return first;
    }
    guint32 hash = vp_id_hash(frame.file_offset ^ (guint64)frame.flags << 32,
                              (guint64)parent << 32 | frame.binary);
    guint32 id = vp_id_index_intern(&resolver->node_index, hash, same_node, resolver,
                                    &(WantedNode){parent, frame}, resolver->nodes.len);
    return id < resolver->nodes.len ? id : append_node(resolver, parent, frame);
}

guint32 vp_resolver_node_count(const VpResolver *resolver)
{
    return resolver->nodes.len;
}

guint32 vp_resolver_node_parent(const VpResolver *resolver, guint32 node)
{
    return resolver->nodes.at[node].parent;
}

struct vp_walk_frame vp_resolver_node_frame(const VpResolver *resolver, guint32 node)
{
    return resolver->addresses.at[resolver->nodes.at[node].address];
}

typedef struct {
    VpResolver *resolver;
    gint32 pid;
    guint64 time_ns;
    guint32 lack; /* see VpWalked */
} Moment;

static bool find_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *found)
{
    Moment *moment = data;
    VpResolver *resolver = moment->resolver;
    const VpMapping *mapping = mapping_at(resolver, moment->pid, moment->time_ns, runtime_addr);
    if (!mapping)
        return false;
    VpNamer *namer = vp_resolver_namer(resolver, mapping->binary);
    *found = (struct vp_walk_mapping){
        mapping->runtime_start,
        mapping->runtime_end,
        mapping->file_offset,
        mapping->binary,
        vp_namer_module(namer),
        resolver->draft->binaries.at[mapping->binary].kind == VP_BINARY_ANONYMOUS};
    if (moment->lack != mapping->binary && vp_namer_lacks_file(namer))
        moment->lack = moment->lack == VP_NONE ? mapping->binary : SEVERAL_BINARIES;
    return true;
}

gboolean vp_resolver_take_skeleton(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                   const struct vp_walk_state *state,
                                   const struct vp_walk_stack *stack, struct vp_skeleton *skeleton)
{
    struct vp_walk_space space = {find_mapping, &(Moment){resolver, pid, time_ns}};
    return vp_skeleton_take(skeleton, &space, state, stack, 0);
}

VpWalked vp_resolver_walk(VpResolver *resolver, gint32 pid, guint64 time_ns,
                          const struct vp_walk_state *state, const struct vp_walk_stack *stack)
{
    Moment moment = {resolver, pid, time_ns, VP_NONE};
    struct vp_walk_space space = {find_mapping, &moment};
    struct vp_walk_state moving = *state;
    size_t count = 0;
    enum vp_walk_end end = vp_walk(&space, stack, &moving, resolver->walked, &count);
    if (!count)
        resolver->walked[count++] =
            vp_resolver_locate(resolver, pid, time_ns, state->pc, state->flags);
    guint32 node = VP_NONE;
    while (count)
        node = vp_resolver_add_node(resolver, node, resolver->walked[--count]);
    return (VpWalked){node, end, moment.lack};
}

gboolean vp_resolver_still_lacks(VpResolver *resolver, guint32 lack)
{
    if (lack == SEVERAL_BINARIES)
        return FALSE;
    VpNamer *namer = vp_resolver_namer(resolver, lack);
    vp_namer_module(namer);
    return vp_namer_lacks_file(namer);
}

void vp_resolver_search_again(VpResolver *resolver)
{
    for (guint32 id = 0; id < resolver->namers->len; id++) {
        VpNamer *namer = vp_resolver_namer(resolver, id);
        if (vp_namer_lacks_file(namer) || *resolver->draft->binaries.at[id].held)
            vp_namer_search_again(namer);
    }
}
