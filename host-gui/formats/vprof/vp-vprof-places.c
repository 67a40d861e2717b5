/* Takes the names that a host has stored. */
#include "vp-vprof-private.h"

static void take_place(VpVprofReader *reader, VpStoredNames *stored, const char **strings,
                       const struct vp_place_entry *entry, guint quality)
{
    VpImageFrame frames[VP_MAX_PLACE_FRAMES];
    for (guint32 i = 0; i < entry->frame_count; i++) {
        const struct vp_named_frame *frame = &entry->frames[i];
        frames[i] = (VpImageFrame){strings[frame->name],
                                   strings[frame->raw_name],
                                   frame->function_offset,
                                   strings[frame->function_file],
                                   frame->function_line,
                                   strings[frame->file],
                                   frame->line,
                                   .origin_file = ""};
    }
    VpPlace place = {entry->elf_vaddr, entry->flags, entry->frame_count, frames};
    if (vp_vprof_count_text(reader, place.frame_count * sizeof *frames) &&
        vp_vprof_require(reader, place.frame_count > 0, "an address has no name"))
        vp_stored_names_add(stored, entry->file_offset, place.flags >> VP_VARIANT_SHIFT, &place,
                            quality);
}

void vp_vprof_take_names(VpVprofReader *reader, const struct vp_strings_entry *heading)
{
    VpStoredNames *stored = vp_namer_stored(vp_resolver_namer(reader->resolver, heading->binary));
    g_autofree const char **strings = g_new(const char *, heading->count);
    for (guint64 i = 0; i < heading->count; i++)
        strings[i] = vp_profile_intern(reader->draft, heading->at[i]);
    for (struct vp_entry entry; vp_codec_read(&reader->codec, &entry);) {
        const struct vp_origin_entry *origin = &entry.origin;
        if (entry.type == VP_CHUNK_NAMES)
            take_place(reader, stored, strings, &entry.place,
                       MIN(heading->quality, VP_NAMES_FINAL));
        else
            vp_stored_names_set_origin(stored, origin->file_offset, origin->variant, origin->frame,
                                       strings[origin->file], origin->order);
    }
}
