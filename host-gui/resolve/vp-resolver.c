#include "vp-resolver.h"

#include "vp-id-index.h"
#include "vp-spaces.h"

typedef struct {
    guint32 parent;
    guint32 address;
    guint32 first_child; /* most nodes have one child at most; only the others are in the index */
} Node;

struct VpResolver {
    VpNaming naming;
    VpProfile *draft;
    VpSpaces *spaces;
    GPtrArray *namers; /* by binary */
    VpIdIndex binary_index;
    guint32 unmapped[2]; /* the binaries of user and kernel addresses in no mapping */

    VP_TABLE(struct vp_walk_frame) addresses;
    VpIdIndex address_index;
    VP_TABLE(Node) nodes;
    VpIdIndex node_index;

    struct vp_walk_frame walked[VP_WALK_MAX_FRAMES];
};

VpResolver *vp_resolver_new(VpFinder *finder, GCancellable *cancellable)
{
    VpResolver *resolver = g_new0(VpResolver, 1);
    resolver->naming = (VpNaming){
        .finder = vp_finder_ref(finder),
        .cancellable = cancellable ? g_object_ref(cancellable) : NULL,
        .kallsyms = vp_symbol_table_new(),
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

void vp_resolver_allow_local_files(VpResolver *resolver)
{
    resolver->naming.may_be_local = TRUE;
}

void vp_resolver_map(VpResolver *resolver, gint32 pid, guint64 time_ns, guint64 runtime_start,
                     guint64 length, guint64 file_offset, guint32 binary)
{
    guint64 runtime_end = runtime_start + MIN(length, G_MAXUINT64 - runtime_start);
    vp_spaces_map(resolver->spaces, pid,
                  &(VpMapping){runtime_start, runtime_end, file_offset, time_ns, binary});
}

void vp_resolver_fork(VpResolver *resolver, gint32 pid, guint64 time_ns, gint32 parent_pid)
{
    vp_spaces_fork(resolver->spaces, pid, time_ns, parent_pid);
}

void vp_resolver_exec(VpResolver *resolver, gint32 pid, guint64 time_ns)
{
    vp_spaces_exec(resolver->spaces, pid, time_ns);
}

struct vp_walk_frame vp_resolver_locate(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                        guint64 runtime_addr, guint32 flags)
{
    VpMapping mapping;
    if (vp_spaces_find(resolver->spaces, pid, time_ns, runtime_addr, &mapping))
        return (struct vp_walk_frame){runtime_addr - mapping.runtime_start + mapping.file_offset,
                                      mapping.binary, flags};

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
    Node node = resolver->nodes.at[id];
    return node.parent == wanted->parent &&
           same_address(resolver->addresses.at, node.address, &wanted->frame);
}

static guint32 append_node(VpResolver *resolver, guint32 parent, struct vp_walk_frame frame)
{
    guint32 address =
        vp_id_index_intern(&resolver->address_index, vp_id_hash(frame.file_offset, frame.binary),
                           same_address, resolver->addresses.at, &frame, resolver->addresses.len);
    if (address == resolver->addresses.len)
        vp_table_add(resolver->addresses, frame);
    Node node = {parent, address, VP_NONE};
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
    guint32 hash = vp_id_hash(frame.file_offset, (guint64)parent << 32 | frame.binary);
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
} Moment;

static bool find_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *found)
{
    const Moment *moment = data;
    VpMapping mapping;
    if (!vp_spaces_find(moment->resolver->spaces, moment->pid, moment->time_ns, runtime_addr,
                        &mapping))
        return false;
    *found = (struct vp_walk_mapping){
        mapping.runtime_start, mapping.runtime_end, mapping.file_offset, mapping.binary,
        vp_namer_module(vp_resolver_namer(moment->resolver, mapping.binary))};
    return true;
}

enum vp_walk_end vp_resolver_walk(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                  const struct vp_walk_state *state,
                                  const struct vp_walk_stack *stack, guint32 *node)
{
    struct vp_walk_space space = {find_mapping, &(Moment){resolver, pid, time_ns}};
    struct vp_walk_state moving = *state;
    size_t count = 0;
    enum vp_walk_end end = vp_walk(&space, stack, &moving, resolver->walked, &count);
    if (!count)
        resolver->walked[count++] =
            vp_resolver_locate(resolver, pid, time_ns, state->pc, state->flags);
    *node = VP_NONE;
    while (count)
        *node = vp_resolver_add_node(resolver, *node, resolver->walked[--count]);
    return end;
}

/* One run of vp_resolver_finish(). It names only what samples reach. */
typedef struct {
    VpResolver *resolver;
    VpProfile *profile;
    guint32 *first_frames;      /* by address: where its run starts in `frames`, plus one */
    VP_TABLE(guint32) frames;   /* runs of frame ids, outermost first, each ended by VP_NONE */
    guint32 *stacks_of_node[2]; /* for whole and for unfinished stacks: the id plus one */
    VP_TABLE(guint32) path;
} Naming;

static void add_frames(Naming *naming, struct vp_walk_frame address)
{
    /* A return address may already lie in the next line or function. */
    guint64 back = address.flags & VP_WALK_AFTER_CALL && address.file_offset ? 1 : 0;
    VpPlace place = vp_namer_lookup(vp_resolver_namer(naming->resolver, address.binary),
                                    address.file_offset - back);
    gboolean thumb = address.flags & VP_WALK_THUMB || place.flags & VP_PLACE_THUMB;
    for (guint i = 0; i < place.frame_count; i++) {
        const VpImageFrame *named = &place.frames[i];
        VpFunction function = {
            .name = named->name,
            .raw_name = named->raw_name,
            .binary = address.binary,
            .flags = i == 0 && place.flags & VP_PLACE_UNNAMED ? VP_FUNCTION_UNNAMED : 0,
            .file_offset = named->function_offset,
            .file = named->function_file,
            .line = named->function_line,
        };
        VpFrame frame = {
            .function = vp_profile_add_function(naming->profile, &function),
            .flags = (i > 0 || place.flags & VP_PLACE_ALL_INLINED ? VP_FRAME_INLINED : 0) |
                     (back ? VP_FRAME_AFTER_CALL : 0) | (thumb ? VP_FRAME_THUMB : 0),
            .file_offset = place.flags & VP_PLACE_MADE_UP ? 0 : address.file_offset,
            .elf_vaddr = place.elf_vaddr + back,
            .file = named->file,
            .line = named->line,
        };
        guint32 id = vp_profile_add_frame(naming->profile, &frame);
        vp_table_add(naming->frames, id);
    }
    vp_table_add(naming->frames, VP_NONE);
}

/* Nodes are distinct already, so their stacks are appended without the profile's interning. */
static guint32 append_stacks(Naming *naming, guint32 parent, guint32 address)
{
    if (!naming->first_frames[address]) {
        naming->first_frames[address] = naming->frames.len + 1;
        add_frames(naming, naming->resolver->addresses.at[address]);
    }
    for (const guint32 *frame = &naming->frames.at[naming->first_frames[address] - 1];
         *frame != VP_NONE; frame++) {
        VpStack stack = {parent, *frame};
        parent = vp_table_add(naming->profile->stacks, stack);
    }
    return parent;
}

static guint32 stack_of_sample(Naming *naming, const VpSample *sample)
{
    if (sample->stack == VP_NONE)
        return vp_profile_unknown_stack(naming->profile);
    gboolean unfinished = sample->end != VP_WALK_WHOLE && sample->end != VP_WALK_UNCHECKED;
    guint32 *stacks = naming->stacks_of_node[unfinished];
    const Node *nodes = naming->resolver->nodes.at;

    guint32 node = sample->stack;
    for (; node != VP_NONE && !stacks[node]; node = nodes[node].parent)
        vp_table_add(naming->path, node);
    guint32 stack = node != VP_NONE ? stacks[node] - 1
                    : unfinished    ? vp_profile_unfinished_root(naming->profile)
                                    : VP_NONE;
    while (naming->path.len) {
        node = naming->path.at[--naming->path.len];
        stack = append_stacks(naming, stack, nodes[node].address);
        stacks[node] = stack + 1;
    }
    return stack;
}

VpProfile *vp_resolver_finish(VpResolver *resolver, GError **error)
{
    enum {
        SAMPLES_PER_CHECK = 256
    };
    GCancellable *cancellable = resolver->naming.cancellable;
    g_autoptr(VpProfile) profile = vp_profile_copy_without_stacks(resolver->draft);
    g_autofree guint32 *first_frames = g_new0(guint32, resolver->addresses.len);
    g_autofree guint32 *whole = g_new0(guint32, resolver->nodes.len);
    g_autofree guint32 *unfinished = g_new0(guint32, resolver->nodes.len);
    Naming naming = {resolver, profile, first_frames, .stacks_of_node = {whole, unfinished}};

    for (guint32 i = 0; i < profile->samples.len; i++) {
        if (i % SAMPLES_PER_CHECK == 0 && g_cancellable_is_cancelled(cancellable))
            break;
        profile->samples.at[i].stack = stack_of_sample(&naming, &profile->samples.at[i]);
    }
    g_free(naming.frames.at);
    g_free(naming.path.at);
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return NULL;

    for (guint32 binary = 0; binary < resolver->namers->len; binary++)
        vp_namer_describe(vp_resolver_namer(resolver, binary), profile, binary);
    vp_profile_finish(profile);
    return g_steal_pointer(&profile);
}
