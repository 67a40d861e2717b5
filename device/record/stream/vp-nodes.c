#include "vp-nodes.h"

#include "vp-alloc.h"

enum {
    FLAG_BITS = 2,
    SLOTS_A_NODE = 2,
    SHORTCUTS = 1024,
};

struct node {
    uintptr_t file_offset;
    uint32_t binary_and_flags;
    uint32_t parent;
    uint32_t last_child; /* or 0 */
};

/* To the node of known frames. */
struct shortcut {
    uint32_t known, node;
};

struct vp_nodes {
    struct vp_stream_writer *stream;
    uint32_t capacity;
    uint32_t count;     /* the empty stack included */
    struct node *nodes; /* by number */
    uint32_t *slots;    /* numbers, or 0; open addressing */
    struct shortcut shortcuts[SHORTCUTS];
};

struct vp_nodes *vp_nodes_new(struct vp_stream_writer *stream, uint32_t capacity)
{
    struct vp_nodes *nodes = VP_NEW(struct vp_nodes);
    *nodes = (struct vp_nodes){
        .stream = stream,
        .capacity = capacity,
        .count = 1,
        .nodes = vp_alloc(capacity, sizeof *nodes->nodes),
        .slots = vp_alloc(capacity, SLOTS_A_NODE * sizeof *nodes->slots),
    };
    return nodes;
}

void vp_nodes_free(struct vp_nodes *nodes)
{
    free(nodes->nodes);
    free(nodes->slots);
    free(nodes);
}

void vp_nodes_reset(struct vp_nodes *nodes)
{
    VP_STREAM_PUT(nodes->stream, VP_CHUNK_RESET);
    memset(nodes->slots, 0, (size_t)nodes->capacity * SLOTS_A_NODE * sizeof *nodes->slots);
    memset(nodes->shortcuts, 0, sizeof nodes->shortcuts);
    nodes->count = 1;
    nodes->nodes[0].last_child = 0;
}

static uint32_t add(struct vp_nodes *nodes, const struct node *node,
                    const struct vp_walk_frame *frame)
{
    VP_STREAM_PUT_OFTEN(nodes->stream, VP_CHUNK_NODES, node,
                        (struct vp_node_entry){nodes->count - node->parent, *frame});
    nodes->nodes[nodes->count] = *node;
    return nodes->count++;
}

/* In 32 bits, which is what the robot multiplies quickly. */
static uint32_t hash(const struct node *node)
{
    uint32_t mixed = ((uint32_t)node->file_offset + (node->binary_and_flags << 20)) * 0x9e3779b1U +
                     node->parent * 0x85ebca6bU;
    return mixed ^ mixed >> 15;
}

static uint32_t binary_and_flags(const struct vp_walk_frame *frame)
{
    return frame->binary << FLAG_BITS | frame->flags;
}

static bool is_of(const struct node *node, const struct vp_walk_frame *frame)
{
    return node->file_offset == (uintptr_t)frame->file_offset &&
           node->binary_and_flags == binary_and_flags(frame);
}

static uint32_t intern_frame(struct vp_nodes *nodes, uint32_t parent,
                             const struct vp_walk_frame *frame)
{
    struct node wanted = {(uintptr_t)frame->file_offset, binary_and_flags(frame), parent};
    uint32_t mask = nodes->capacity * SLOTS_A_NODE - 1;
    for (uint32_t slot = hash(&wanted) & mask;; slot = (slot + 1) & mask) {
        uint32_t number = nodes->slots[slot];
        if (!number)
            return nodes->slots[slot] = add(nodes, &wanted, frame);
        const struct node *node = &nodes->nodes[number];
        if (node->parent == parent && is_of(node, frame))
            return number;
    }
}

static uint32_t intern_callees(struct vp_nodes *nodes, uint32_t node,
                               const struct vp_walk_frame *frames, size_t count)
{
    /* Most frames call what they called last time, which spares the hash and its cache miss. */
    struct node *all = nodes->nodes;
    for (const struct vp_walk_frame *frame = frames + count; frame != frames;) {
        uint32_t child = all[node].last_child;
        if (!is_of(&all[child], --frame) || !child)
            child = all[node].last_child = intern_frame(nodes, node, frame);
        node = child;
    }
    return node;
}

uint32_t vp_nodes_intern(struct vp_nodes *nodes, const struct vp_walk_frame *frames, size_t count,
                         struct vp_known_frames known)
{
    if (count + known.count > nodes->capacity - nodes->count)
        vp_nodes_reset(nodes);
    struct shortcut *shortcut = &nodes->shortcuts[known.number % SHORTCUTS];
    if (known.count && (shortcut->known != known.number || !shortcut->node))
        *shortcut =
            (struct shortcut){known.number, intern_callees(nodes, 0, known.frames, known.count)};
    return intern_callees(nodes, known.count ? shortcut->node : 0, frames, count);
}
