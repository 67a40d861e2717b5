#include "vp-sender.h"

#include "vp-memory.h"
#include "vp-time.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP_ALIVE_INTERVAL (500 * VP_MILLISECOND)

enum {
    SECTION_COUNT = VP_CHUNK_TYPE_END,
    MESSAGE_SIZE = 1024,
};

struct vp_sender {
    struct vp_outbox outbox;
    /* By type, which is also the order in which they depend on each other. */
    struct vp_buffer sections[SECTION_COUNT];
    uint64_t last_chunk_time;
    bool echo;
    bool failed;
};

static void put_chunk(struct vp_sender *sender, enum vp_chunk_type type, const void *payload,
                      size_t size)
{
    vp_chunk_write(&sender->outbox.queue, type, payload, size);
    if (sender->outbox.queue.failed)
        vp_out_of_memory();
}

/* Returns whether there were any entries. */
static bool put_sections(struct vp_sender *sender)
{
    bool any = false;
    for (unsigned type = 0; type < SECTION_COUNT; type++) {
        struct vp_buffer *section = &sender->sections[type];
        if (section->failed)
            vp_out_of_memory();
        if (section->size) {
            put_chunk(sender, type, section->bytes, section->size);
            section->size = 0;
            any = true;
        }
    }
    return any;
}

static void put_number_chunk(struct vp_sender *sender, enum vp_chunk_type type, uint64_t number)
{
    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, number);
    vp_sender_chunk(sender, type, payload.bytes, payload.size);
}

struct vp_sender *vp_sender_new(int fd, bool echo)
{
    struct vp_sender *sender = VP_NEW(struct vp_sender);
    sender->echo = echo;
    vp_outbox_open(&sender->outbox, fd);
    put_number_chunk(sender, VP_CHUNK_START, VP_FORMAT_VERSION);
    return sender;
}

void vp_sender_free(struct vp_sender *sender)
{
    for (unsigned type = 0; type < SECTION_COUNT; type++)
        vp_buffer_clear(&sender->sections[type]);
    vp_outbox_close(&sender->outbox);
    free(sender);
}

struct vp_outbox *vp_sender_outbox(struct vp_sender *sender)
{
    return &sender->outbox;
}

struct vp_buffer *vp_sender_section(struct vp_sender *sender, enum vp_chunk_type type)
{
    return &sender->sections[type];
}

void vp_sender_chunk(struct vp_sender *sender, enum vp_chunk_type type, const void *payload,
                     size_t size)
{
    put_sections(sender);
    put_chunk(sender, type, payload, size);
}

void vp_sender_info(struct vp_sender *sender, const char *key, const char *value)
{
    vp_buffer_cstr(&sender->sections[VP_CHUNK_INFO], key);
    vp_buffer_cstr(&sender->sections[VP_CHUNK_INFO], value);
}

void vp_sender_info_number(struct vp_sender *sender, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    vp_sender_info(sender, key, text);
}

/* Messages quote the names of processes, which could hold a terminal's escape sequences. */
static void echo_message(char *message)
{
    for (char *at = message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "vicprof-record: %s\n", message);
}

void vp_sender_notice(struct vp_sender *sender, enum vp_notice_level level, const char *code,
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
    vp_sender_chunk(sender, VP_CHUNK_NOTICE, payload.bytes, payload.size);
    sender->failed |= level == VP_NOTICE_ERROR;
    if (sender->echo)
        echo_message(message);
}

bool vp_sender_failed(const struct vp_sender *sender)
{
    return sender->failed;
}

void vp_sender_flush(struct vp_sender *sender)
{
    if (put_sections(sender) || vp_outbox_backlog(&sender->outbox))
        sender->last_chunk_time = vp_time_now();
    vp_outbox_send(&sender->outbox);
}

void vp_sender_keep_alive(struct vp_sender *sender)
{
    if (vp_time_now() - sender->last_chunk_time < KEEP_ALIVE_INTERVAL)
        return;
    if (!put_sections(sender) && !vp_outbox_backlog(&sender->outbox))
        put_chunk(sender, VP_CHUNK_INFO, NULL, 0);
    vp_sender_flush(sender);
}

void vp_sender_end(struct vp_sender *sender)
{
    put_number_chunk(sender, VP_CHUNK_END, sender->failed);
    vp_sender_flush(sender);
}
