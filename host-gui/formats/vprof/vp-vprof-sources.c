/* The SOURCES chunk, which tells later whether a source file is still the one that was compiled. */
#include "vp-vprof-sources.h"

#include "vp-limits.h"
#include "vp-recorded-sources.h"
#include "vp-vprof-private.h"

void vp_vprof_write_sources(VpVprofWriter *writer, const VpProfile *profile,
                            const guint32 *binary_numbers)
{
    g_autoptr(VpRecordedSources) sources = vp_recorded_sources_new(profile);
    g_autoptr(GArray) stamps = vp_recorded_sources_stamp(sources);
    for (guint i = 0; i < stamps->len; i++) {
        const VpSourceStamp *stamp = &g_array_index(stamps, VpSourceStamp, i);
        struct vp_buffer *out = vp_vprof_entry(writer, VP_CHUNK_SOURCES);
        VP_VPROF_NUMBERS(out, binary_numbers ? binary_numbers[stamp->binary] : stamp->binary,
                         stamp->built_unix_ns);
        vp_buffer_cstr(out, stamp->path);
        vp_buffer_cstr(out, stamp->md5);
    }
}

void vp_vprof_decode_source(VpVprofReader *reader, struct vp_reader *payload)
{
    VpSourceStamp stamp = {.binary = vp_vprof_read_binary(reader, payload)};
    stamp.built_unix_ns = vp_reader_varint(payload);
    stamp.path = vp_vprof_read_text(reader, payload);
    stamp.md5 = vp_vprof_read_text(reader, payload);
    if (vp_vprof_require(reader, payload, reader->draft->source_stamps.len < VP_MAX_MAPPINGS,
                         "it has over 4 million source files"))
        vp_profile_add_source_stamp(reader->draft, &stamp);
}
