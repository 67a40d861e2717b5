#include "vp-source.h"
#include "vp-system.h"

/* Sources are called in this order, but start and close in reverse. The CPU's is first, as its
 * records tell the others of threads and code, and its start and stop are the recording's. The
 * watch is last, as it saves what the others have written. */
#define SOURCES(ROW)                                                                               \
    ROW(vp_cpu_source)                                                                             \
    ROW(vp_heap_source)                                                                            \
    ROW(vp_zone_source)                                                                            \
    ROW(vp_calibration_source)                                                                     \
    ROW(vp_sensor_source)                                                                          \
    ROW(vp_watch_source)

#define DECLARATION(source) extern const struct vp_source source;
#define ADDRESS(source) &(source),
SOURCES(DECLARATION)
static const struct vp_source *const TABLE[] = {SOURCES(ADDRESS)};

enum {
    SEGMENTS_A_RING = 16
};

struct vp_context *vp_sources_new(const struct vp_record_request *options,
                                  struct vp_stream_writer *stream)
{
    struct vp_context *context = vp_alloc(1, sizeof *context + VP_COUNT_OF(TABLE) * sizeof(void *));
    context->options = context->targets.options = options;
    context->stream = context->targets.stream = context->tracks.stream = stream;
    context->walks = VP_CAN_WALK && !options->raw_stacks;
    context->segment_due = UINT64_MAX;
    context->samples = vp_sample_writer_new(stream, !context->walks,
                                            options->is_watch ? options->ring_size / SEGMENTS_A_RING
                                                              : options->segment_size);
    context->binaries = vp_binaries_new(stream);
    context->tasks = vp_tasks_new(stream, context->binaries);
    context->clock.fd = -1;
    for (size_t row = 0; row < VP_COUNT_OF(TABLE); row++)
        context->states[row] = vp_alloc(TABLE[row]->state_size, 1);
    return context;
}

void vp_sources_run(struct vp_context *context, enum vp_moment moment)
{
    bool in_reverse = moment == VP_AT_START || moment == VP_AT_CLOSE;
    for (size_t i = 0; i < VP_COUNT_OF(TABLE); i++) {
        size_t row = in_reverse ? VP_COUNT_OF(TABLE) - 1 - i : i;
        if (TABLE[row]->at[moment])
            TABLE[row]->at[moment](context->states[row], context);
    }
}

void vp_sources_free(struct vp_context *context)
{
    vp_sources_run(context, VP_AT_CLOSE);
    for (size_t row = 0; row < VP_COUNT_OF(TABLE); row++)
        free(context->states[row]);
    vp_tasks_free(context->tasks);
    vp_binaries_free(context->binaries);
    vp_sample_writer_free(context->samples);
    vp_tracks_clear(&context->tracks);
    free(context->family.elders.items);
    free(context->family.outsiders.items);
    free(context->targets.live.items);
    free(context->wake_on.items);
    free(context->triggers);
    free(context);
}
