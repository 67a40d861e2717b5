/* Turns raw samples into a profile: keeps address spaces over time, finishes walks, and names each
 * (binary, address) once. Importers of formats that hold addresses feed it. One thread at a time.
 *
 * Names are looked up only in vp_resolver_finish(), so symbols may be added in any order. */
#pragma once

#include "vp-finder.h"
#include "vp-profile.h"
#include "vp-walk.h"

typedef struct VpResolver VpResolver;

VpResolver *vp_resolver_new(VpFinder *finder);
void vp_resolver_free(VpResolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpResolver, vp_resolver_free)

/* Where to add events, threads, samples, losses, tracks, zones, notices and info. The `stack` of a
 * sample added here is a node of the resolver's, or VP_NONE. */
VpProfile *vp_resolver_draft(VpResolver *resolver);

/* Returns the id of the binary with this path, kind and identity, added if new. */
guint32 vp_resolver_add_binary(VpResolver *resolver, const VpBinary *binary);
/* Appends to the image of a kernel-provided page, or to the perf map of anonymous code. */
void vp_resolver_add_binary_bytes(VpResolver *resolver, guint32 binary, const void *bytes,
                                  gsize size);
/* A symbol that the recording itself carries, used where no better file is found. `start` counts
 * like the binary's frames, as a file offset or runtime address; size 0 reaches to the next. */
void vp_resolver_add_symbol(VpResolver *resolver, guint32 binary, guint64 start, guint64 size,
                            const char *raw_name);
/* Says that elf_vaddr = file_offset + bias, for when the file is not found. */
void vp_resolver_set_bias(VpResolver *resolver, guint32 binary, guint64 bias);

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

/* The node for `frame` called from the node `parent`, which is VP_NONE for an outermost frame. */
guint32 vp_resolver_add_node(VpResolver *resolver, guint32 parent, struct vp_walk_frame frame);

/* Walks a raw stack from `state`, and gives the node of its innermost frame. */
enum vp_walk_end vp_resolver_walk(VpResolver *resolver, gint32 pid, guint64 time_ns,
                                  const struct vp_walk_state *state,
                                  const struct vp_walk_stack *stack, guint32 *node);

/* A finished profile of all that has been added. More may be added, and this called again. NULL
 * only when cancelled. */
VpProfile *vp_resolver_finish(VpResolver *resolver, GCancellable *cancellable, GError **error);
