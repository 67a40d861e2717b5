#include "vp-stream.h"

#include "vp-memory.h"
#include "vp-time.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP_ALIVE_INTERVAL (500 * VP_MILLISECOND)

enum {
    SECTION_COUNT = VP_CHUNK_PROCESSES + 1,
    MESSAGE_SIZE = 1024,
};

struct vp_stream {
    struct vp_outbox outbox;
    /* By type, which is also the order in which they depend on each other. */
    struct vp_buffer sections[SECTION_COUNT];
    uint64_t last_chunk_time;
    bool echo;
    bool failed;
};

static void put_chunk(struct vp_stream *stream, enum vp_chunk_type type, const void *payload,
                      size_t size)
{
    vp_chunk_write(&stream->outbox.queue, type, payload, size);
    if (stream->outbox.queue.failed)
        vp_out_of_memory();
}

/* Returns whether there were any entries. */
static bool put_sections(struct vp_stream *stream)
{
    bool any = false;
    for (unsigned type = 0; type < SECTION_COUNT; type++) {
        struct vp_buffer *section = &stream->sections[type];
        if (section->failed)
            vp_out_of_memory();
        if (section->size) {
            put_chunk(stream, type, section->bytes, section->size);
            section->size = 0;
            any = true;
        }
    }
    return any;
}

static void put_number_chunk(struct vp_stream *stream, enum vp_chunk_type type, uint64_t number)
{
    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, number);
    vp_stream_chunk(stream, type, payload.bytes, payload.size);
}

struct vp_stream *vp_stream_new(int fd, bool echo)
{
    struct vp_stream *stream = VP_NEW(struct vp_stream);
    stream->echo = echo;
    vp_outbox_open(&stream->outbox, fd);
    put_number_chunk(stream, VP_CHUNK_START, VP_FORMAT_VERSION);
    return stream;
}

void vp_stream_free(struct vp_stream *stream)
{
    for (unsigned type = 0; type < SECTION_COUNT; type++)
        vp_buffer_clear(&stream->sections[type]);
    vp_outbox_close(&stream->outbox);
    free(stream);
}

struct vp_outbox *vp_stream_outbox(struct vp_stream *stream)
{
    return &stream->outbox;
}

struct vp_buffer *vp_stream_section(struct vp_stream *stream, enum vp_chunk_type type)
{
    return &stream->sections[type];
}

void vp_stream_chunk(struct vp_stream *stream, enum vp_chunk_type type, const void *payload,
                     size_t size)
{
    put_sections(stream);
    put_chunk(stream, type, payload, size);
}

void vp_stream_info(struct vp_stream *stream, const char *key, const char *value)
{
    vp_buffer_cstr(&stream->sections[VP_CHUNK_INFO], key);
    vp_buffer_cstr(&stream->sections[VP_CHUNK_INFO], value);
}

void vp_stream_info_number(struct vp_stream *stream, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    vp_stream_info(stream, key, text);
}

/* Messages quote the names of processes, which could hold a terminal's escape sequences. */
static void echo_message(char *message)
{
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "vicprof-record: %s\n", message);
}

void vp_stream_notice(struct vp_stream *stream, enum vp_notice_level level, const char *code,
                      const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, level);
    vp_buffer_cstr(&payload, code);
    vp_buffer_cstr(&payload, message);
    vp_stream_chunk(stream, VP_CHUNK_NOTICE, payload.bytes, payload.size);
    stream->failed |= level == VP_NOTICE_ERROR;
    if (stream->echo)
        echo_message(message);
}

bool vp_stream_failed(const struct vp_stream *stream)
{
    return stream->failed;
}

void vp_stream_flush(struct vp_stream *stream)
{
    if (put_sections(stream) || vp_outbox_backlog(&stream->outbox))
        stream->last_chunk_time = vp_time_now();
    vp_outbox_send(&stream->outbox);
}

void vp_stream_keep_alive(struct vp_stream *stream)
{
    if (vp_time_now() - stream->last_chunk_time < KEEP_ALIVE_INTERVAL)
        return;
    if (!put_sections(stream) && !vp_outbox_backlog(&stream->outbox))
        put_chunk(stream, VP_CHUNK_INFO, NULL, 0);
    vp_stream_flush(stream);
}

void vp_stream_end(struct vp_stream *stream)
{
    put_number_chunk(stream, VP_CHUNK_END, stream->failed);
    vp_stream_flush(stream);
}
