/* Turns raw samples into a profile: keeps address spaces over time, finishes walks, and names each
 * (binary, address) once. Importers of formats that hold addresses feed it. One thread at a time.
 *
 * Names are looked up only in vp_resolver_finish(), so symbols may be added in any order. */
#pragma once

#include "vp-namer.h"
#include "vp-skeleton.h"

typedef struct VpResolver VpResolver;

/* `cancellable` may be NULL. It interrupts searches for files, and vp_resolver_finish(). */
VpResolver *vp_resolver_new(VpFinder *finder, GCancellable *cancellable);
void vp_resolver_free(VpResolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpResolver, vp_resolver_free)

/* Where to add events, threads, samples, losses, tracks, zones, notices and info. The `stack` of a
 * sample added here is a node of the resolver's, or VP_NONE. */
VpProfile *vp_resolver_draft(VpResolver *resolver);

/* Returns the id of the binary with this path, kind and identity, added if new. */
guint32 vp_resolver_add_binary(VpResolver *resolver, const VpBinary *binary);
/* Takes the symbols and bytes that the recording carries for a binary. The resolver owns it. */
VpNamer *vp_resolver_namer(VpResolver *resolver, guint32 binary);
/* The text of /proc/kallsyms, for every kernel binary. Returns the number of symbols in it. */
guint vp_resolver_add_kallsyms(VpResolver *resolver, const char *text, gsize size);
/* Lines that a process wrote to its perf map at that time. Returns how many all have written. */
guint vp_resolver_add_perf_map(VpResolver *resolver, gint32 pid, guint64 time_ns, const char *text,
                               gsize size);
/* For a recording made on this computer: a binary without an identity is the file at its path. */
void vp_resolver_allow_local_files(VpResolver *resolver);

/* Changes to address spaces, in time order for each process. The kernel's has pid VP_KERNEL_PID.
 * For a binary whose offsets are runtime addresses, `file_offset` equals `runtime_start`. */
#define VP_KERNEL_PID (-1)
void vp_resolver_map(VpResolver *resolver, gint32 pid, guint64 time_ns, guint64 runtime_start,
                     guint64 length, guint64 file_offset, guint32 binary);
void vp_resolver_fork(VpResolver *resolver, gint32 pid, guint64 time_ns, gint32 parent_pid);
void vp_resolver_exec(VpResolver *resolver, gint32 pid, guint64 time_ns);

/* The frame at an address at that time. One in no mapping lies in "[unknown]", or in
 * "[kernel.kallsyms]" for VP_KERNEL_PID. `flags` are of enum vp_walk_flag. */
struct vp_walk_frame vp_resolver_locate(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                        guint64 runtime_addr, guint32 flags);

/* The node for `frame` called from the node `parent`, which is VP_NONE for an outermost frame.
 * Nodes are numbered from 0, a parent before its children. */
guint32 vp_resolver_add_node(VpResolver *resolver, guint32 parent, struct vp_walk_frame frame);
guint32 vp_resolver_node_count(const VpResolver *resolver);
guint32 vp_resolver_node_parent(const VpResolver *resolver, guint32 node);
struct vp_walk_frame vp_resolver_node_frame(const VpResolver *resolver, guint32 node);

typedef struct {
    guint32 node; /* of the innermost frame */
    enum vp_walk_end end;
    guint32 lack; /* the files that it had to do without: VP_NONE, or a token */
} VpWalked;

/* Walks a raw stack from `state`. */
VpWalked vp_resolver_walk(VpResolver *resolver, gint32 pid, guint64 time_ns,
                          const struct vp_walk_state *state, const struct vp_walk_stack *stack);
/* Whether a walk with that lack would certainly still end alike. */
gboolean vp_resolver_still_lacks(VpResolver *resolver, guint32 lack);
/* Looks again for the files that were missing, or about to go, when each is next needed. */
void vp_resolver_search_again(VpResolver *resolver);

/* Keeps of such a stack only what a walk needs. False if none can be made. */
gboolean vp_resolver_take_skeleton(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                   const struct vp_walk_state *state,
                                   const struct vp_walk_stack *stack, struct vp_skeleton *skeleton);

/* The memory that finishing will take, as in vp-memory-need.h. */
guint64 vp_resolver_need(const VpResolver *resolver);
/* The code of the notice in a profile that lacks some stacks, as even more was needed. */
#define VP_NOTICE_OUT_OF_MEMORY "out-of-memory"

/* A finished profile of all that has been added. More may be added, and this called again. NULL
 * only when cancelled. */
VpProfile *vp_resolver_finish(VpResolver *resolver, GError **error);
/* Likewise for a copy of the draft, by vp_profile_copy_without_stacks(), whose samples the caller
 * has changed. Takes it. */
VpProfile *vp_resolver_finish_copy(VpResolver *resolver, VpProfile *copy, GError **error);
