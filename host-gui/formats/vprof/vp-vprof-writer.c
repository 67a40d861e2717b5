#include "vp-vprof-writer.h"

#include "vp-recorded-sources.h"

GBytes *vp_vprof_writer_steal(VpVprofWriter *writer)
{
    vp_chunk_writer_seal(writer);
    if (writer->chunks.failed)
        g_error("failed to allocate a recording's chunks");
    GBytes *bytes = g_bytes_new_take(writer->chunks.bytes, writer->chunks.size);
    writer->chunks = (struct vp_buffer){0};
    return bytes;
}

void vp_vprof_write_info(VpVprofWriter *writer, const char *key, const char *value)
{
    VP_PUT(writer, VP_CHUNK_INFO, .info = {key, value});
}

void vp_vprof_write_binary(VpVprofWriter *writer, const VpBinary *binary)
{
    VP_AUTO_BUFFER id = {0};
    for (const char *hex = binary->build_id; hex[0] && hex[1]; hex += 2)
        vp_buffer_uint(&id, g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1]), 1);
    VP_PUT(writer, VP_CHUNK_BINARIES,
           .binary = {binary->kind, binary->arch, binary->path, binary->source,
                      vp_reader_make(id.bytes, id.size), binary->size, binary->crc});
}

guint32 vp_vprof_write_node(VpVprofWriter *writer, guint32 parent_number,
                            struct vp_walk_frame frame)
{
    guint32 number = writer->counts[VP_CHUNK_NODES] + 1;
    VP_PUT(writer, VP_CHUNK_NODES, .node = {number - parent_number, frame});
    return number;
}

void vp_vprof_write_sources(VpVprofWriter *writer, const VpProfile *profile,
                            const guint32 *binary_numbers)
{
    g_autoptr(VpRecordedSources) sources = vp_recorded_sources_new(profile);
    g_autoptr(GArray) stamps = vp_recorded_sources_stamp(sources);
    for (guint i = 0; i < stamps->len; i++) {
        VpSourceStamp stamp = g_array_index(stamps, VpSourceStamp, i);
        stamp.binary = binary_numbers ? binary_numbers[stamp.binary] : stamp.binary;
        VP_PUT(writer, VP_CHUNK_SOURCES, .source = stamp);
    }
}
