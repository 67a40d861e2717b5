/* Makes a profile of the resolver's draft. It names only the addresses that samples reach. */
#include "vp-limits.h"
#include "vp-memory-need.h"
#include "vp-memory.h"
#include "vp-resolver-private.h"
#include "vp-variants.h"

enum {
    /* A node is a stack of its own under the root of unfinished stacks. */
    WHOLE,
    UNFINISHED,
    ROOTS,
    ADDRESSES_PER_CHECK = 64,
};

typedef struct {
    VpResolver *resolver;
    VpProfile *profile;
    guint8 *reached;       /* by node: a bit for each root */
    guint32 *first_frames; /* by address: where its run starts in `frames`, or VP_NONE */
    guint32 address_count;
    VP_TABLE(guint32) frames; /* runs of frame ids, outermost first, each ended by VP_NONE */
    guint64 text_bytes;
    VpMemoryGauge memory;
    gboolean out_of_memory;
} Naming;

/* A few bytes of a file can stand for a thousand inlined frames, or for a long name. Past a limit,
 * an address has this for its frames, a node for its stack, and their samples an unknown stack. */
#define PAST_LIMITS (VP_NONE - 1)

static gboolean has_too_many_names(const Naming *naming)
{
    return naming->text_bytes > VP_MAX_TEXT_BYTES;
}

static gboolean has_too_many_stacks(const Naming *naming)
{
    return MAX(naming->frames.len, naming->profile->stacks.len) > VP_MAX_STACKS;
}

/* The samples have been copied already, and are only to be sorted and grouped. */
static gboolean has_memory(Naming *naming)
{
    guint64 need = vp_need_to_finish(naming->profile) -
                   naming->profile->samples.len * sizeof(VpSample) -
                   naming->profile->blocks.len * sizeof(VpBlock) + naming->text_bytes / 8;
    if (!naming->out_of_memory)
        naming->out_of_memory = !vp_memory_gauge_check(&naming->memory, need, NULL);
    return !naming->out_of_memory;
}

guint64 vp_resolver_need(const VpResolver *resolver)
{
    return vp_need_to_finish(resolver->draft) +
           vp_need_to_name(resolver->nodes.len, resolver->addresses.len);
}

static guint root_of(enum vp_walk_end end)
{
    return vp_walk_is_unfinished(end) ? UNFINISHED : WHOLE;
}

typedef struct {
    guint32 address;
    guint32 binary;
    guint64 file_offset;
} Wanted;

/* Fills `reached`, and lists those nodes' addresses that have no frames yet, as Wanted. */
static GArray *list_reached(Naming *naming)
{
    const VpResolver *resolver = naming->resolver;
    g_free(naming->reached);
    naming->reached = g_new0(guint8, resolver->nodes.len);
    naming->first_frames = g_renew(guint32, naming->first_frames, resolver->addresses.len);
    while (naming->address_count < resolver->addresses.len)
        naming->first_frames[naming->address_count++] = VP_NONE;
    for (guint32 i = 0; i < naming->profile->samples.len; i++) {
        const VpSample *sample = &naming->profile->samples.at[i];
        if (sample->stack != VP_NONE)
            naming->reached[sample->stack] |= 1 << root_of(sample->end);
    }
    for (guint32 i = 0; i < naming->profile->blocks.len; i++) {
        const VpBlock *block = &naming->profile->blocks.at[i];
        if (block->stack != VP_NONE)
            naming->reached[block->stack] |= 1 << root_of(block->walk_end);
    }
    g_autofree guint8 *addresses = g_new0(guint8, resolver->addresses.len);
    for (guint32 id = resolver->nodes.len; id-- > 0;) {
        const VpResolverNode *node = &resolver->nodes.at[id];
        addresses[node->address] |= naming->reached[id];
        if (node->parent != VP_NONE)
            naming->reached[node->parent] |= naming->reached[id];
    }
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Wanted));
    for (guint32 id = 0; id < resolver->addresses.len; id++) {
        Wanted wanted = {id, resolver->addresses.at[id].binary,
                         resolver->addresses.at[id].file_offset};
        if (addresses[id] && naming->first_frames[id] == VP_NONE)
            g_array_append_val(list, wanted);
    }
    return list;
}

/* Returns where their run starts. */
static guint32 add_frames(Naming *naming, struct vp_walk_frame address)
{
    if (has_too_many_names(naming) || has_too_many_stacks(naming) || !has_memory(naming))
        return PAST_LIMITS;
    guint32 first = naming->frames.len;
    guint64 back = address.file_offset - vp_frame_byte(address);
    VpPlace place = vp_namer_lookup(vp_resolver_namer(naming->resolver, address.binary),
                                    vp_frame_byte(address), vp_frame_variant(address));
    gboolean thumb = address.flags & VP_WALK_THUMB || place.flags & VP_PLACE_THUMB;
    for (guint i = 0; i < place.frame_count; i++) {
        const VpImageFrame *named = &place.frames[i];
        VpFunction function = {
            .name = named->name,
            .raw_name = named->raw_name,
            .binary = address.binary,
            .flags = i > 0 ? 0
                           : (place.flags & VP_PLACE_UNNAMED ? VP_FUNCTION_UNNAMED : 0) |
                                 (place.flags & VP_PLACE_FOLDED ? VP_FUNCTION_FOLDED : 0),
            .file_offset = named->function_offset,
            .file = named->function_file,
            .line = named->function_line,
            .origin_file = named->origin_file,
            .origin_order = named->origin_order,
        };
        guint32 known = naming->profile->functions.len;
        VpFrame frame = {
            .function = vp_profile_add_function(naming->profile, &function),
            .flags = (i > 0 || place.flags & VP_PLACE_ALL_INLINED ? VP_FRAME_INLINED : 0) |
                     (back ? VP_FRAME_AFTER_CALL : 0) | (thumb ? VP_FRAME_THUMB : 0),
            .file_offset = place.flags & VP_PLACE_MADE_UP ? 0 : address.file_offset,
            .elf_vaddr = place.elf_vaddr + back,
            .file = vp_profile_intern(naming->profile, named->file),
            .line = named->line,
            .variant = vp_frame_variant(address),
        };
        naming->text_bytes += frame.function == known ? strlen(named->name) : 0;
        /* Looking a frame up is slow, and at a real address it is new. */
        guint32 id = frame.file_offset ? vp_table_add(naming->profile->frames, frame)
                                       : vp_profile_add_frame(naming->profile, &frame);
        vp_table_add(naming->frames, id);
    }
    vp_table_add(naming->frames, VP_NONE);
    return first;
}

/* The binary with the most addresses first; within one, in the order of its debug information. */
static int compare_wanted(gconstpointer a, gconstpointer b, gpointer data)
{
    const Wanted *first = a, *second = b;
    const guint32 *counts = data;
    if (first->binary == second->binary)
        return VP_COMPARE(first->file_offset, second->file_offset);
    int by_count = VP_COMPARE(counts[second->binary], counts[first->binary]);
    return by_count ? by_count : VP_COMPARE(first->binary, second->binary);
}

static gpointer prepare_namers(gpointer data)
{
    const GPtrArray *namers = data;
    for (guint i = 0; i < namers->len; i++)
        vp_namer_prepare(namers->pdata[i]);
    return NULL;
}

/* While the first binary is named, another core inflates and indexes the others' debug files.
 * With `open`, it leaves out the addresses that have variants, marks them there, and returns
 * whether there are any. */
static gboolean name_addresses(Naming *naming, guint8 *open)
{
    g_autoptr(GArray) list = list_reached(naming);
    gboolean any_open = FALSE;
    VpResolver *resolver = naming->resolver;
    GCancellable *cancellable = resolver->naming.cancellable;
    g_autofree guint32 *counts = g_new0(guint32, resolver->namers->len);
    for (guint i = 0; i < list->len; i++)
        counts[g_array_index(list, Wanted, i).binary]++;
    g_array_sort_with_data(list, compare_wanted, counts);
    const Wanted *wanted = (const Wanted *)list->data;

    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 1; i < list->len && !g_cancellable_is_cancelled(cancellable); i++) {
        VpNamer *namer = vp_resolver_namer(resolver, wanted[i].binary);
        if (wanted[i].binary != wanted[i - 1].binary && vp_namer_needs_preparing(namer))
            g_ptr_array_add(others, namer);
    }
    GThread *helper = others->len ? g_thread_new("debug-files", prepare_namers, others) : NULL;
    for (guint i = 0; i < list->len; i++) {
        if (i % ADDRESSES_PER_CHECK == 0 && g_cancellable_is_cancelled(cancellable))
            break;
        if (helper && wanted[i].binary != wanted[0].binary)
            g_thread_join(g_steal_pointer(&helper));
        guint32 id = wanted[i].address;
        if (open && vp_variants_are_open(resolver, resolver->addresses.at[id]))
            any_open = open[id] = TRUE;
        else
            naming->first_frames[id] = add_frames(naming, resolver->addresses.at[id]);
    }
    if (helper)
        g_thread_join(helper);
    return any_open;
}

/* Nodes are distinct already, so their stacks are appended without the profile's interning. */
static guint32 append_stacks(Naming *naming, guint32 parent, guint32 address)
{
    if (parent == PAST_LIMITS || naming->first_frames[address] == PAST_LIMITS ||
        naming->profile->stacks.len > VP_MAX_STACKS || !has_memory(naming))
        return PAST_LIMITS;
    for (const guint32 *frame = &naming->frames.at[naming->first_frames[address]];
         *frame != VP_NONE; frame++) {
        VpStack stack = {parent, *frame};
        parent = vp_table_add(naming->profile->stacks, stack);
    }
    return parent;
}

static guint32 stack_of_node(VpProfile *profile, const guint32 *stacks, guint32 node)
{
    return node == VP_NONE || stacks[node] == PAST_LIMITS ? vp_profile_unknown_stack(profile)
                                                          : stacks[node];
}

/* Gives the samples and blocks under one root their stacks in place of their nodes. */
static void add_stacks(Naming *naming, guint root)
{
    VpProfile *profile = naming->profile;
    const VpResolver *resolver = naming->resolver;
    g_autofree guint32 *stacks = g_new(guint32, resolver->nodes.len);
    for (guint32 id = 0; id < resolver->nodes.len; id++) {
        const VpResolverNode *node = &resolver->nodes.at[id];
        if (!(naming->reached[id] & 1 << root))
            continue;
        guint32 caller = node->parent != VP_NONE ? stacks[node->parent]
                         : root == UNFINISHED    ? vp_profile_unfinished_root(profile)
                                                 : VP_NONE;
        stacks[id] = append_stacks(naming, caller, node->address);
    }
    for (guint32 i = 0; i < profile->samples.len; i++) {
        VpSample *sample = &profile->samples.at[i];
        if (root_of(sample->end) != root)
            continue;
        if (sample->end == VP_WALK_UNSAMPLED)
            sample->stack = vp_profile_unsampled_stack(profile);
        else
            sample->stack = stack_of_node(profile, stacks, sample->stack);
    }
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        VpBlock *block = &profile->blocks.at[i];
        if (root_of(block->walk_end) == root)
            block->stack = stack_of_node(profile, stacks, block->stack);
    }
}

VpProfile *vp_resolver_finish(VpResolver *resolver, GError **error)
{
    return vp_resolver_finish_copy(resolver, vp_profile_copy_without_stacks(resolver->draft),
                                   error);
}

VpProfile *vp_resolver_finish_copy(VpResolver *resolver, VpProfile *copy, GError **error)
{
    g_autoptr(VpProfile) profile = copy;
    g_autofree guint8 *open = g_new0(guint8, resolver->addresses.len);
    /* So much was found free while the draft was filled. */
    Naming naming = {resolver, profile, .memory = {vp_resolver_need(resolver)}};
    if (name_addresses(&naming, open)) {
        vp_variants_decide(resolver, profile, open);
        name_addresses(&naming, NULL);
    }
    gboolean cancelled = g_cancellable_set_error_if_cancelled(resolver->naming.cancellable, error);
    for (guint root = 0; root < ROOTS && !cancelled; root++)
        add_stacks(&naming, root);
    g_free(naming.frames.at);
    g_free(naming.first_frames);
    g_free(naming.reached);
    if (cancelled)
        return NULL;

    if (has_too_many_names(&naming) || has_too_many_stacks(&naming))
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, "limit",
                              "The recording goes past the limit of %s. Some samples lack their "
                              "stacks.",
                              has_too_many_names(&naming) ? "1 GiB of names" : "50 million stacks");
    if (naming.out_of_memory)
        vp_profile_add_notice(profile, VP_NOTICE_WARNING, VP_NOTICE_OUT_OF_MEMORY,
                              "There is not enough memory to name all stacks. Save the recording, "
                              "and open it with more.");
    for (guint32 binary = 0; binary < resolver->namers->len; binary++)
        vp_namer_describe(vp_resolver_namer(resolver, binary), profile, binary);
    vp_profile_finish(profile);
    return g_steal_pointer(&profile);
}
