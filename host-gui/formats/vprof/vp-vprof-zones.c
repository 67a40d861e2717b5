#include "vp-vprof-zones.h"

#include "vp-limits.h"

void vp_vprof_decode_zone_kind(VpVprofReader *reader, struct vp_reader *payload)
{
    VpZoneKind kind = {.flags = (guint32)vp_reader_varint(payload)};
    kind.budget_ns = vp_reader_varint(payload);
    kind.name = vp_vprof_read_text(reader, payload);
    if (!vp_vprof_require(reader, payload, reader->zone_kinds.len < VP_MAX_THREADS,
                          TOO_MANY_DEFINITIONS))
        return;
    guint32 id = vp_profile_add_zone_kind(reader->draft, &kind);
    vp_table_add(reader->zone_kinds, id);
}

/* `zone` comes with its flags, and with the time that its start counts from. */
static void decode_run(VpVprofReader *reader, struct vp_reader *payload, VpZone *zone)
{
    VpProfile *draft = reader->draft;
    guint32 kind =
        vp_vprof_read_below(reader, payload, reader->zone_kinds.len, "a zone is not defined");
    if (payload->failed)
        return;
    zone->kind = reader->zone_kinds.at[kind];
    zone->thread = vp_vprof_read_thread(reader, payload);
    zone->depth = (guint16)vp_vprof_read_below(reader, payload, VP_MAX_STACK_DEPTH,
                                               "zones are nested too deeply");
    zone->start_ns += (guint64)vp_reader_zigzag(payload);
    zone->duration_ns = vp_reader_varint(payload);
    gboolean cpu_timed = draft->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED;
    zone->cpu_ns = cpu_timed ? vp_reader_varint(payload) : 0;
    if (vp_vprof_require(reader, payload, draft->zones.len < VP_MAX_SAMPLES, TOO_MANY_MEASUREMENTS))
        vp_profile_add_zone(draft, zone);
}

void vp_vprof_decode_zones(VpVprofReader *reader, struct vp_reader *payload)
{
    VpZone zone = {0};
    while (vp_reader_left(payload))
        decode_run(reader, payload, &zone);
}

void vp_vprof_decode_cut_zone(VpVprofReader *reader, struct vp_reader *payload)
{
    VpZone zone = {.flags = vp_reader_varint(payload) & (VP_RUN_OPEN | VP_RUN_BEGAN_EARLIER)};
    decode_run(reader, payload, &zone);
}

void vp_vprof_decode_zone_watch(VpVprofReader *reader, struct vp_reader *payload)
{
    VpZoneWatch watch = {.thread = vp_vprof_read_thread(reader, payload)};
    watch.until_ns = vp_reader_varint(payload);
    watch.flags = (guint32)vp_reader_varint(payload);
    if (vp_vprof_require(reader, payload, reader->draft->zone_watches.len < VP_MAX_THREADS,
                         TOO_MANY_DEFINITIONS))
        vp_table_add(reader->draft->zone_watches, watch);
}

void vp_vprof_write_zones(const VpSelection *selection, VpVprofWriter *writer)
{
    const VpProfile *profile = selection->profile;
    guint64 last_ns = 0;
    for (guint32 i = 0; i < profile->zones.len; i++) {
        const VpZone *zone = &profile->zones.at[i];
        if (!vp_selection_overlaps(selection, zone->start_ns,
                                   vp_profile_zone_reach(profile, zone).to_ns))
            continue;
        struct vp_buffer *out =
            vp_vprof_entry(writer, zone->flags ? VP_CHUNK_CUT_ZONES : VP_CHUNK_ZONES);
        if (zone->flags)
            vp_buffer_varint(out, zone->flags);
        VP_VPROF_NUMBERS(out, zone->kind, zone->thread, zone->depth);
        vp_buffer_zigzag(out,
                         (gint64)(zone->start_ns - (writer->fresh || zone->flags ? 0 : last_ns)));
        vp_buffer_varint(out, zone->duration_ns);
        if (profile->zone_kinds.at[zone->kind].flags & VP_ZONE_IS_CPU_TIMED)
            vp_buffer_varint(out, zone->cpu_ns);
        last_ns = zone->start_ns;
    }
    /* The ticks after the range are left out, which must not look like a stall. */
    guint64 end_ns = selection->start_ns + selection->duration_ns;
    for (guint32 i = 0; i < profile->zone_watches.len; i++) {
        const VpZoneWatch *watch = &profile->zone_watches.at[i];
        VP_VPROF_NUMBERS(vp_vprof_entry(writer, VP_CHUNK_ZONE_WATCHES), watch->thread,
                         end_ns < profile->end_ns ? MIN(watch->until_ns, end_ns) : watch->until_ns,
                         watch->flags);
    }
}
