#include "vp-stream-writer.h"

#include "vp-alloc.h"
#include "vp-time.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP_ALIVE_INTERVAL (500 * VP_MILLISECOND)

enum {
    SECTION_COUNT = VP_CHUNK_TYPE_END,
    MESSAGE_SIZE = 1024,
};

struct vp_stream_writer {
    struct vp_send_queue queue;
    /* By type, which is also the order in which they depend on each other. */
    struct vp_buffer sections[SECTION_COUNT];
    uint64_t last_chunk_time;
    bool echo;
    bool failed;
};

static void put_chunk(struct vp_stream_writer *writer, enum vp_chunk_type type, const void *payload,
                      size_t size)
{
    vp_chunk_write(&writer->queue.pending, type, payload, size);
    if (writer->queue.pending.failed)
        vp_out_of_memory();
}

/* Returns whether there were any entries. */
static bool put_sections(struct vp_stream_writer *writer)
{
    bool any = false;
    for (unsigned type = 0; type < SECTION_COUNT; type++) {
        struct vp_buffer *section = &writer->sections[type];
        if (section->failed)
            vp_out_of_memory();
        if (section->size) {
            put_chunk(writer, type, section->bytes, section->size);
            section->size = 0;
            any = true;
        }
    }
    return any;
}

static void put_number_chunk(struct vp_stream_writer *writer, enum vp_chunk_type type,
                             uint64_t number)
{
    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, number);
    vp_stream_writer_chunk(writer, type, payload.bytes, payload.size);
}

struct vp_stream_writer *vp_stream_writer_new(int fd, bool echo)
{
    struct vp_stream_writer *writer = VP_NEW(struct vp_stream_writer);
    writer->echo = echo;
    vp_send_queue_open(&writer->queue, fd);
    put_number_chunk(writer, VP_CHUNK_START, VP_FORMAT_VERSION);
    return writer;
}

void vp_stream_writer_free(struct vp_stream_writer *writer)
{
    for (unsigned type = 0; type < SECTION_COUNT; type++)
        vp_buffer_clear(&writer->sections[type]);
    vp_send_queue_close(&writer->queue);
    free(writer);
}

struct vp_send_queue *vp_stream_writer_queue(struct vp_stream_writer *writer)
{
    return &writer->queue;
}

struct vp_buffer *vp_stream_writer_section(struct vp_stream_writer *writer, enum vp_chunk_type type)
{
    return &writer->sections[type];
}

void vp_stream_writer_chunk(struct vp_stream_writer *writer, enum vp_chunk_type type,
                            const void *payload, size_t size)
{
    put_sections(writer);
    put_chunk(writer, type, payload, size);
}

void vp_stream_writer_info(struct vp_stream_writer *writer, const char *key, const char *value)
{
    vp_buffer_cstr(&writer->sections[VP_CHUNK_INFO], key);
    vp_buffer_cstr(&writer->sections[VP_CHUNK_INFO], value);
}

void vp_stream_writer_info_number(struct vp_stream_writer *writer, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    vp_stream_writer_info(writer, key, text);
}

/* Messages quote the names of processes, which could hold a terminal's escape sequences. */
static void echo_message(char *message)
{
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "vicprof-record: %s\n", message);
}

void vp_stream_writer_notice(struct vp_stream_writer *writer, enum vp_notice_level level,
                             const char *code, const char *format, ...)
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
    vp_stream_writer_chunk(writer, VP_CHUNK_NOTICE, payload.bytes, payload.size);
    writer->failed |= level == VP_NOTICE_ERROR;
    if (writer->echo)
        echo_message(message);
}

bool vp_stream_writer_failed(const struct vp_stream_writer *writer)
{
    return writer->failed;
}

void vp_stream_writer_flush(struct vp_stream_writer *writer)
{
    if (put_sections(writer) || vp_send_queue_backlog(&writer->queue))
        writer->last_chunk_time = vp_time_now();
    vp_send_queue_send(&writer->queue);
}

void vp_stream_writer_keep_alive(struct vp_stream_writer *writer)
{
    if (vp_time_now() - writer->last_chunk_time < KEEP_ALIVE_INTERVAL)
        return;
    if (!put_sections(writer) && !vp_send_queue_backlog(&writer->queue))
        put_chunk(writer, VP_CHUNK_INFO, NULL, 0);
    vp_stream_writer_flush(writer);
}

void vp_stream_writer_end(struct vp_stream_writer *writer)
{
    put_number_chunk(writer, VP_CHUNK_END, writer->failed);
    vp_stream_writer_flush(writer);
}
