/* Leads a running process's calls of libc's allocator elsewhere, and back again.
 *
 * A call takes its function's address from a slot that the loader has filled, also a call within
 * libc. Each slot is one word, so it can be changed while threads use it. libc's symbols are
 * changed too, so that the loader itself fills the slots of lazy calls and of later libraries. */
#pragma once

#include "vp-heap-region.h"
#include "vp-remote.h"

typedef uintptr_t vp_heap_functions[VP_HEAP_FUNCTION_COUNT];

/* Where libc's symbols lead now. False if one is missing. */
bool vp_slots_read_symbols(const struct vp_remote *remote, const struct vp_remote_object *libc,
                           vp_heap_functions functions);

/* Lists the objects anew, and changes all that leads to one of `from`. Returns how many words it
 * changed, or a negative errno. The loader may be filling a slot just then, so only a later call
 * that returns 0 shows that all are changed. */
int vp_slots_redirect(struct vp_remote *remote, const vp_heap_functions from,
                      const vp_heap_functions to);

/* The object that is glibc, or NULL. */
const struct vp_remote_object *vp_slots_find_libc(const struct vp_remote *remote);
