/* Decodes the chunks that define things or hold plain measurements. */
#include "vp-command-line.h"
#include "vp-limits.h"
#include "vp-vprof-private.h"
#include "vp-vprof-sources.h"
#include "vp-vprof-zones.h"

static void decode_info(VpVprofReader *reader, struct vp_reader *payload)
{
    const char *key = vp_vprof_read_text(reader, payload);
    g_autofree char *value = vp_command_line_sift_fact(key, vp_vprof_read_text(reader, payload));
    if (!payload->failed && !g_str_equal(key, "format"))
        vp_profile_set_info(reader->draft, key, value);
}

static void decode_notice(VpVprofReader *reader, struct vp_reader *payload)
{
    guint64 level = vp_reader_varint(payload);
    const char *code = vp_vprof_read_text(reader, payload);
    const char *message = vp_vprof_read_text(reader, payload);
    if (vp_vprof_require(reader, payload, reader->draft->notices.len < VP_MAX_THREADS,
                         TOO_MANY_DEFINITIONS))
        vp_profile_add_notice(reader->draft, MIN(level, VP_NOTICE_ERROR), code, "%s", message);
}

static void decode_event(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    guint32 number = vp_vprof_read_below(reader, payload, MIN(draft->events.len + 1, VP_MAX_EVENTS),
                                         "an event's number is out of range");
    VpEvent event = {.name = vp_profile_intern(draft, vp_vprof_read_text(reader, payload))};
    event.type = (guint32)vp_reader_varint(payload);
    event.config = vp_reader_varint(payload);
    event.frequency = vp_reader_varint(payload);
    event.period = vp_reader_varint(payload);
    vp_event_set_stored_flags(&event, (guint32)vp_reader_varint(payload));
    if (payload->failed)
        return;
    if (number < draft->events.len)
        draft->events.at[number] = event;
    else
        vp_profile_add_event(draft, &event);
}

static void decode_unit(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    guint32 event =
        vp_vprof_read_below(reader, payload, draft->events.len, "a unit's event is not defined");
    const char *unit = vp_vprof_read_text(reader, payload);
    if (!payload->failed)
        vp_event_set_unit(&draft->events.at[event], vp_profile_intern(draft, unit));
}

static void decode_binary(VpVprofReader *reader, struct vp_reader *payload)
{
    guint64 kind = vp_reader_varint(payload);
    guint64 arch = vp_reader_varint(payload);
    VpBinary binary = {
        .kind = MIN(kind, VP_BINARY_UNKNOWN),
        .arch = arch <= VP_ARCH_X86 ? arch : VP_ARCH_UNKNOWN,
        .path = vp_vprof_read_text(reader, payload),
    };
    struct vp_reader id_bytes = vp_reader_blob(payload);
    reader->text_bytes += 2 * vp_reader_left(&id_bytes);
    g_autoptr(GString) build_id = g_string_new(NULL);
    while (vp_reader_left(&id_bytes))
        g_string_append_printf(build_id, "%02x", vp_reader_u8(&id_bytes));
    binary.build_id = build_id->str;
    binary.size = vp_reader_varint(payload);
    binary.crc = (guint32)vp_reader_varint(payload);
    binary.source = vp_vprof_read_text(reader, payload);
    if (!vp_vprof_require(reader, payload, reader->binaries.len < VP_MAX_THREADS,
                          TOO_MANY_DEFINITIONS))
        return;
    guint32 id = vp_resolver_add_binary(reader->resolver, &binary);
    vp_table_add(reader->binaries, id);
}

static void decode_layout(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 binary = vp_vprof_read_binary(reader, payload);
    guint64 text_offset = vp_reader_varint(payload);
    if (payload->failed)
        return;
    reader->draft->binaries.at[binary].text_offset = text_offset;
    vp_namer_set_text_offset(vp_resolver_namer(reader->resolver, binary), text_offset);
}

static void decode_binary_bytes(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 binary = vp_vprof_read_binary(reader, payload);
    gsize size = vp_reader_left(payload);
    reader->text_bytes += size;
    if (vp_vprof_require(reader, payload, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                         "it carries over 1 GiB of binaries"))
        vp_namer_add_bytes(vp_resolver_namer(reader->resolver, binary),
                           vp_reader_bytes(payload, size), size);
}

static void decode_held(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 binary = vp_vprof_read_binary(reader, payload);
    const char *path = vp_vprof_read_text(reader, payload);
    if (!payload->failed)
        reader->draft->binaries.at[binary].held = vp_profile_intern(reader->draft, path);
}

static void decode_perf_map(VpVprofReader *reader, struct vp_reader *payload)
{
    gint32 pid = (gint32)vp_reader_varint(payload);
    guint64 time_ns = vp_reader_varint(payload);
    gsize size = vp_reader_left(payload);
    reader->text_bytes += size;
    if (!vp_vprof_require(reader, payload, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                          "its names take over 1 GiB"))
        return;
    guint lines = vp_resolver_add_perf_map(reader->resolver, pid, time_ns,
                                           (const char *)vp_reader_bytes(payload, size), size);
    vp_vprof_require(reader, payload, lines <= VP_MAX_MAPPINGS,
                     "it has over 4 million names of generated code");
}

static void decode_space_change(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 change =
        vp_vprof_read_below(reader, payload, VP_SPACE_EXEC + 1, "a change of mappings is unknown");
    gint32 pid = (gint32)vp_reader_varint(payload);
    guint64 time_ns = vp_reader_varint(payload);
    if (!vp_vprof_require(reader, payload, reader->space_changes++ < VP_MAX_MAPPINGS,
                          "it has over 4 million mappings"))
        return;
    if (change == VP_SPACE_EXEC) {
        vp_resolver_exec(reader->resolver, pid, time_ns);
    } else if (change == VP_SPACE_FORK) {
        gint32 parent_pid = (gint32)vp_reader_varint(payload);
        if (!payload->failed)
            vp_resolver_fork(reader->resolver, pid, time_ns, parent_pid);
    } else {
        guint64 runtime_start = vp_reader_varint(payload);
        guint64 length = vp_reader_varint(payload);
        guint64 file_offset = vp_reader_varint(payload);
        guint32 binary = vp_vprof_read_binary(reader, payload);
        if (!payload->failed)
            vp_resolver_map(reader->resolver, pid, time_ns, runtime_start, length, file_offset,
                            binary);
    }
}

static void decode_thread(VpVprofReader *reader, struct vp_reader *payload)
{
    VpThread thread = {.pid = (gint32)vp_reader_varint(payload)};
    thread.tid = (gint32)vp_reader_varint(payload);
    thread.name = vp_vprof_read_text(reader, payload);
    thread.process_name = vp_vprof_read_text(reader, payload);
    if (!vp_vprof_require(reader, payload, reader->threads.len < VP_MAX_THREADS,
                          TOO_MANY_DEFINITIONS))
        return;
    guint32 id = vp_profile_add_thread(reader->draft, &thread);
    vp_table_add(reader->threads, id);
}

static void decode_loss(VpVprofReader *reader, struct vp_reader *payload)
{
    guint64 kind = vp_reader_varint(payload);
    VpLoss loss = {.kind = kind, .from_ns = vp_reader_varint(payload)};
    loss.to_ns = vp_reader_varint(payload);
    loss.count = vp_reader_varint(payload);
    if (vp_vprof_require(reader, payload, reader->draft->losses.len < VP_MAX_SAMPLES,
                         TOO_MANY_MEASUREMENTS) &&
        kind < VP_LOSS_KIND_COUNT)
        vp_profile_add_loss(reader->draft, &loss);
}

static void decode_symbol(VpVprofReader *reader, struct vp_reader *payload)
{
    enum {
        SYMBOL_OVERHEAD = 32
    };
    reader->text_bytes += SYMBOL_OVERHEAD;
    guint32 binary = vp_vprof_read_binary(reader, payload);
    guint64 start = vp_reader_varint(payload);
    guint64 size = vp_reader_varint(payload);
    const char *name = vp_vprof_read_text(reader, payload);
    if (payload->failed)
        return;
    VpNamer *namer = vp_resolver_namer(reader->resolver, binary);
    vp_namer_add_symbol(namer, start, size, name);
    if (g_str_equal(name, "_stext"))
        vp_namer_set_anchor(namer, name, start);
}

static void decode_track(VpVprofReader *reader, struct vp_reader *payload)
{
    guint64 kind = vp_reader_varint(payload);
    VpTrack track = {.kind = kind < VP_TRACK_KIND_COUNT ? kind : VP_TRACK_COUNTER};
    track.index = (guint32)vp_reader_varint(payload);
    track.name = vp_vprof_read_text(reader, payload);
    if (vp_vprof_require(reader, payload, reader->draft->tracks.len < VP_MAX_THREADS,
                         TOO_MANY_DEFINITIONS))
        vp_profile_add_track(reader->draft, &track);
}

static void decode_readings(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    VpReading reading = {0};
    while (vp_reader_left(payload)) {
        reading.track =
            vp_vprof_read_below(reader, payload, draft->tracks.len, "a track is not defined");
        reading.time_ns += (guint64)vp_reader_zigzag(payload);
        reading.value = vp_reader_zigzag(payload);
        if (vp_vprof_require(reader, payload, draft->readings.len < VP_MAX_SAMPLES,
                             TOO_MANY_MEASUREMENTS))
            vp_profile_add_reading(draft, &reading);
    }
}

VpDecodeFunc vp_vprof_decoder(guint32 type)
{
    static const VpDecodeFunc DECODERS[] = {
        [VP_CHUNK_INFO] = decode_info,
        [VP_CHUNK_NOTICE] = decode_notice,
        [VP_CHUNK_EVENTS] = decode_event,
        [VP_CHUNK_BINARIES] = decode_binary,
        [VP_CHUNK_BINARY_BYTES] = decode_binary_bytes,
        [VP_CHUNK_SPACES] = decode_space_change,
        [VP_CHUNK_THREADS] = decode_thread,
        [VP_CHUNK_NODES] = vp_vprof_decode_node,
        [VP_CHUNK_SAMPLES] = vp_vprof_decode_samples,
        [VP_CHUNK_STACKS] = vp_vprof_decode_stack,
        [VP_CHUNK_LOSSES] = decode_loss,
        [VP_CHUNK_SYMBOLS] = decode_symbol,
        [VP_CHUNK_TRACKS] = decode_track,
        [VP_CHUNK_READINGS] = decode_readings,
        [VP_CHUNK_ZONE_KINDS] = vp_vprof_decode_zone_kind,
        [VP_CHUNK_ZONES] = vp_vprof_decode_zones,
        [VP_CHUNK_CUT_ZONES] = vp_vprof_decode_cut_zone,
        [VP_CHUNK_ZONE_WATCHES] = vp_vprof_decode_zone_watch,
        [VP_CHUNK_WALKS] = vp_vprof_decode_walk,
        [VP_CHUNK_NAMES] = vp_vprof_decode_names,
        [VP_CHUNK_SOURCES] = vp_vprof_decode_source,
        [VP_CHUNK_ACCOUNTS] = vp_vprof_decode_accounts,
        [VP_CHUNK_BALANCES] = vp_vprof_decode_balance,
        [VP_CHUNK_LAYOUTS] = decode_layout,
        [VP_CHUNK_ORIGINS] = vp_vprof_decode_origins,
        [VP_CHUNK_CALLEES] = vp_vprof_decode_callee,
        [VP_CHUNK_PERF_MAP] = decode_perf_map,
        [VP_CHUNK_HELD] = decode_held,
        [VP_CHUNK_UNITS] = decode_unit,
        [VP_CHUNK_SKELETONS] = vp_vprof_decode_skeleton,
    };
    return type < G_N_ELEMENTS(DECODERS) ? DECODERS[type] : NULL;
}
