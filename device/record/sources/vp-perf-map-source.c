/* The names of generated code. The binaries know which processes have some. */
#include "vp-source.h"

static void send_new_lines(void *state, struct vp_context *context)
{
    vp_perf_maps_poll(vp_binaries_perf_maps(context->binaries), &context->clock);
}

static void finish(void *state, struct vp_context *context)
{
    vp_perf_maps_finish(vp_binaries_perf_maps(context->binaries), &context->clock);
}

const struct vp_source vp_perf_map_source = {
    .at =
        {[VP_AT_PREPARE] = send_new_lines, [VP_AT_POLL] = send_new_lines, [VP_AT_FINISH] = finish},
};
