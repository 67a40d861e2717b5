/* Makes an ordinary recording of a ring. */
#pragma once

#include "vp-history.h"

struct vp_catch {
    const struct vp_trigger_entry *triggers; /* at least one */
    size_t trigger_count;
    uint64_t start_ns; /* of the watch */
    uint64_t end_ns, end_unix_ns;
};

/* The file's bytes, for vp_buffer_clear(). They have `failed` set without memory. */
struct vp_buffer vp_catch_encode(struct vp_history *history, const struct vp_catch *facts);
