/* Decodes the names that a host has stored. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

static const char *read_string(VpVprofReader *reader, struct vp_reader *payload,
                               const GPtrArray *strings)
{
    guint32 index = vp_vprof_read_below(reader, payload, strings->len, "a name is not defined");
    return payload->failed ? "" : strings->pdata[index];
}

/* NULL if that fails. */
static VpStoredNames *read_binary(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 binary = vp_vprof_read_binary(reader, payload);
    return payload->failed ? NULL : vp_namer_stored(vp_resolver_namer(reader->resolver, binary));
}

static GPtrArray *read_strings(VpVprofReader *reader, struct vp_reader *payload,
                               VpStoredNames *stored)
{
    GPtrArray *strings = g_ptr_array_new();
    for (guint64 left = vp_reader_varint(payload); left && !payload->failed; left--)
        g_ptr_array_add(strings, (gpointer)vp_stored_names_keep_text(
                                     stored, vp_vprof_read_text(reader, payload)));
    return strings;
}

void vp_vprof_decode_names(VpVprofReader *reader, struct vp_reader *payload)
{
    VpStoredNames *stored = read_binary(reader, payload);
    guint64 quality = vp_reader_varint(payload);
    g_autoptr(GPtrArray) strings = read_strings(reader, payload, stored);
    g_autofree VpImageFrame *frames = g_new(VpImageFrame, VP_VPROF_MAX_RUN_LENGTH);
    while (vp_reader_left(payload)) {
        guint64 file_offset = vp_reader_varint(payload);
        VpPlace place = {.elf_vaddr = vp_reader_varint(payload), .frames = frames};
        place.flags = (guint)vp_reader_varint(payload);
        place.frame_count = vp_vprof_read_below(reader, payload, VP_VPROF_MAX_RUN_LENGTH + 1,
                                                "an address has over 1,024 inlined frames");
        for (VpImageFrame *frame = frames; frame < frames + place.frame_count; frame++) {
            *frame = (VpImageFrame){.origin_file = ""};
            frame->name = read_string(reader, payload, strings);
            frame->raw_name = read_string(reader, payload, strings);
            frame->function_offset = vp_reader_varint(payload);
            frame->function_file = read_string(reader, payload, strings);
            frame->function_line = (guint)vp_reader_varint(payload);
            frame->file = read_string(reader, payload, strings);
            frame->line = (guint)vp_reader_varint(payload);
        }
        reader->text_bytes += place.frame_count * sizeof *frames;
        vp_vprof_require(reader, payload, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                         "its names take over 1 GiB");
        if (vp_vprof_require(reader, payload, place.frame_count > 0, "an address has no name"))
            vp_stored_names_add(stored, file_offset, place.flags >> VP_VARIANT_SHIFT, &place,
                                MIN(quality, VP_NAMES_FINAL));
    }
}

static guint32 read_variant(VpVprofReader *reader, struct vp_reader *payload)
{
    return vp_vprof_read_below(reader, payload, VP_MAX_VARIANT + 1, "a variant is out of range");
}

void vp_vprof_decode_origins(VpVprofReader *reader, struct vp_reader *payload)
{
    VpStoredNames *stored = read_binary(reader, payload);
    g_autoptr(GPtrArray) strings = read_strings(reader, payload, stored);
    while (vp_reader_left(payload)) {
        guint64 file_offset = vp_reader_varint(payload);
        guint32 variant = read_variant(reader, payload);
        guint64 frame = vp_reader_varint(payload);
        const char *file = read_string(reader, payload, strings);
        guint64 order = vp_reader_varint(payload);
        if (!payload->failed)
            vp_stored_names_set_origin(stored, file_offset, variant, frame, file, order);
    }
}

void vp_vprof_decode_callee(VpVprofReader *reader, struct vp_reader *payload)
{
    enum {
        CALLEE_SIZE = 96
    };
    VpStoredNames *stored = read_binary(reader, payload);
    guint64 file_offset = vp_reader_varint(payload);
    guint32 variant = read_variant(reader, payload);
    VpCallSite site = {vp_vprof_read_binary(reader, payload)};
    site.file_offset = vp_reader_varint(payload);
    site.variant = read_variant(reader, payload);
    reader->text_bytes += CALLEE_SIZE;
    if (vp_vprof_require(reader, payload, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                         "its names take over 1 GiB"))
        vp_stored_names_add_callee(stored, file_offset, site, variant);
}
