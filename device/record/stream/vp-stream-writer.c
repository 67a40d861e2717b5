#include "vp-stream-writer.h"

#include "vp-alloc.h"
#include "vp-time.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP_ALIVE_INTERVAL (500 * VP_MILLISECOND)

enum {
    MESSAGE_SIZE = 1024
};

struct vp_stream_writer *vp_stream_writer_new(int fd, bool echo)
{
    struct vp_stream_writer *writer = VP_NEW(struct vp_stream_writer);
    writer->echo = echo;
    vp_send_queue_open(&writer->queue, fd, &writer->chunks.chunks);
    VP_PUT(&writer->chunks, VP_CHUNK_START, .version = VP_FORMAT_VERSION);
    return writer;
}

void vp_stream_writer_free(struct vp_stream_writer *writer)
{
    vp_chunk_writer_clear(&writer->chunks);
    vp_chunk_writer_clear(&writer->told);
    if (writer->history)
        vp_history_clear(writer->history);
    free(writer->history);
    vp_send_queue_close(&writer->queue);
    free(writer);
}

void vp_stream_writer_keep_history(struct vp_stream_writer *writer)
{
    writer->history = VP_NEW(struct vp_history);
    writer->told.chunks = writer->chunks.chunks;
    writer->chunks.chunks = (struct vp_buffer){0};
    writer->queue.pending = &writer->told.chunks;
}

void vp_stream_writer_info(struct vp_stream_writer *writer, const char *key, const char *value)
{
    VP_PUT(&writer->chunks, VP_CHUNK_INFO, .info = {key, value});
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

    VP_PUT(&writer->chunks, VP_CHUNK_NOTICE, .notice = {level, code, message});
    if (level == VP_NOTICE_ERROR && !writer->failed)
        snprintf(writer->first_error, sizeof writer->first_error, "%.255s", message);
    writer->failed |= level == VP_NOTICE_ERROR;
    if (writer->history)
        vp_stream_writer_tell(writer, level, code, message);
    else if (writer->echo)
        echo_message(message);
}

void vp_stream_writer_tell(struct vp_stream_writer *writer, enum vp_notice_level level,
                           const char *code, const char *message)
{
    if (writer->is_mute)
        return;
    VP_PUT(&writer->told, VP_CHUNK_NOTICE, .notice = {level, code, message});
    vp_send_queue_send(&writer->queue);
}

void vp_stream_writer_flush(struct vp_stream_writer *writer)
{
    vp_chunk_writer_seal(&writer->chunks);
    struct vp_buffer *chunks = &writer->chunks.chunks;
    if (chunks->failed || writer->queue.pending->failed)
        vp_out_of_memory();
    if (writer->history) {
        vp_history_take(writer->history, vp_reader_make(chunks->bytes, chunks->size));
        chunks->size = 0;
    }
    if (writer->is_mute)
        return;
    if (vp_send_queue_backlog(&writer->queue))
        writer->last_chunk_time = vp_time_now();
    vp_send_queue_send(&writer->queue);
}

void vp_stream_writer_keep_alive(struct vp_stream_writer *writer)
{
    if (writer->is_mute || vp_time_now() - writer->last_chunk_time < KEEP_ALIVE_INTERVAL)
        return;
    vp_chunk_writer_seal(&writer->chunks);
    if (!vp_send_queue_backlog(&writer->queue))
        vp_chunk_write(writer->queue.pending, VP_CHUNK_INFO, NULL, 0);
    vp_stream_writer_flush(writer);
}

void vp_stream_writer_end(struct vp_stream_writer *writer)
{
    if (!writer->is_mute)
        VP_PUT(writer->history ? &writer->told : &writer->chunks, VP_CHUNK_END,
               .status = writer->failed);
    vp_stream_writer_flush(writer);
}
