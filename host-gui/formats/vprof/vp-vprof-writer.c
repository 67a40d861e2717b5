#include "vp-vprof-writer.h"

/* Small enough that a file cut short loses little. */
enum {
    FULL_CHUNK_SIZE = 256 * 1024
};

void vp_vprof_writer_clear(VpVprofWriter *writer)
{
    vp_buffer_clear(&writer->buffer);
}

void vp_vprof_end_chunk(VpVprofWriter *writer)
{
    if (writer->type)
        vp_chunk_end(&writer->buffer, writer->begin);
    writer->type = 0;
}

struct vp_buffer *vp_vprof_entry(VpVprofWriter *writer, enum vp_chunk_type type)
{
    writer->fresh = writer->type != type || writer->buffer.size - writer->begin >= FULL_CHUNK_SIZE;
    if (writer->fresh) {
        vp_vprof_end_chunk(writer);
        writer->begin = vp_chunk_begin(&writer->buffer, type);
        writer->type = type;
    }
    return &writer->buffer;
}

GBytes *vp_vprof_writer_steal(VpVprofWriter *writer)
{
    vp_vprof_end_chunk(writer);
    if (writer->buffer.failed)
        g_error("failed to allocate a recording's chunks");
    GBytes *bytes = g_bytes_new_take(writer->buffer.bytes, writer->buffer.size);
    writer->buffer = (struct vp_buffer){0};
    return bytes;
}

void vp_vprof_write_numbers(struct vp_buffer *buffer, const guint64 *numbers, gsize count)
{
    for (gsize i = 0; i < count; i++)
        vp_buffer_varint(buffer, numbers[i]);
}

void vp_vprof_write_info(VpVprofWriter *writer, const char *key, const char *value)
{
    struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_INFO);
    vp_buffer_cstr(out, key);
    vp_buffer_cstr(out, value);
}

void vp_vprof_write_notice(VpVprofWriter *writer, const VpNotice *notice)
{
    struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_NOTICE);
    vp_buffer_varint(out, notice->level);
    vp_buffer_cstr(out, notice->code);
    vp_buffer_cstr(out, notice->message);
    vp_vprof_end_chunk(writer);
}

void vp_vprof_write_binary(VpVprofWriter *writer, const VpBinary *binary)
{
    struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_BINARIES);
    VP_VPROF_NUMBERS(out, binary->kind, binary->arch);
    vp_buffer_cstr(out, binary->path);
    gsize size = strlen(binary->build_id) / 2;
    vp_buffer_varint(out, size);
    for (const char *hex = binary->build_id; size--; hex += 2)
        vp_buffer_uint(out, g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]), 1);
    VP_VPROF_NUMBERS(out, binary->size, binary->crc);
    vp_buffer_cstr(out, binary->source);
}

guint32 vp_vprof_write_node(VpVprofWriter *writer, guint32 parent_number,
                            struct vp_walk_frame frame)
{
    guint32 number = ++writer->node_count;
    VP_VPROF_NUMBERS(vp_vprof_entry(writer, VP_CHUNK_NODES), number - parent_number, frame.binary,
                     frame.flags, frame.file_offset);
    return number;
}
