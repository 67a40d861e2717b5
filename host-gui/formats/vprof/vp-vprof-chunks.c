/* Takes a chunk's entries into the profile. The codec has checked their references, and has put the
 * resolver's ids in place of the stream's numbers. */
#include "vp-command-line.h"
#include "vp-elf-file.h"
#include "vp-heap-events.h"
#include "vp-limits.h"
#include "vp-vprof-private.h"

enum {
    MAX_TRIGGERS = 256
};

gboolean vp_vprof_count_text(VpVprofReader *reader, guint64 size)
{
    reader->text_bytes += size + reader->codec.text_bytes;
    reader->codec.text_bytes = 0;
    vp_vprof_require(reader, reader->codec.longest_text <= VP_MAX_NAME_LENGTH,
                     "a name is over 1 MiB long");
    return vp_vprof_require(reader, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                            "its names take over 1 GiB");
}

static gboolean may_define(VpVprofReader *reader, guint32 count)
{
    return vp_vprof_require(reader, count < VP_MAX_THREADS,
                            "it defines over a million of one kind of thing");
}

static gboolean may_measure(VpVprofReader *reader, guint32 count)
{
    return vp_vprof_require(reader, count < VP_MAX_SAMPLES,
                            "it has over 50 million measurements of one kind");
}

static void take_info(VpProfile *draft, const char *key, const char *value)
{
    g_autofree char *sifted = vp_command_line_sift_fact(key, value);
    if (!g_str_equal(key, "format"))
        vp_profile_set_info(draft, key, sifted);
}

static void take_event(VpVprofReader *reader, const struct vp_event_entry *entry)
{
    VpProfile *draft = reader->draft;
    if (!vp_vprof_require(reader, entry->number < MIN(draft->events.len + 1, VP_MAX_EVENTS),
                          "an event's number is out of range"))
        return;
    VpEvent event = {.name = vp_profile_intern(draft, entry->name),
                     .type = entry->type,
                     .config = entry->config,
                     .frequency = entry->frequency,
                     .period = entry->period};
    vp_event_set_stored_flags(&event, entry->flags);
    guint32 heap = vp_profile_heap_event(draft, VP_HEAP_ALLOCATED);
    if (!vp_vprof_require(reader,
                          heap == VP_NONE
                              ? !event.heap || entry->number == draft->events.len
                              : entry->number <= heap && !event.heap == (entry->number < heap),
                          "the heap's event is not the last, or changes its kind"))
        return;
    if (entry->number < draft->events.len)
        draft->events.at[entry->number] = event;
    else
        vp_profile_add_event(draft, &event);
}

static void take_binary(VpVprofReader *reader, const struct vp_binary_entry *entry)
{
    if (!vp_vprof_count_text(reader, 2 * vp_reader_left(&entry->build_id)) ||
        !may_define(reader, reader->binaries.len))
        return;
    g_autofree char *build_id = vp_hex(entry->build_id.at, vp_reader_left(&entry->build_id));
    VpBinary binary = {.path = entry->path,
                       .kind = entry->kind,
                       .arch = entry->arch,
                       .build_id = build_id,
                       .size = entry->size,
                       .crc = entry->crc,
                       .source = entry->source};
    vp_table_add(reader->binaries, vp_resolver_add_binary(reader->resolver, &binary));
}

static void take_detail(VpVprofReader *reader, guint32 type, const struct vp_detail_entry *detail)
{
    enum {
        SYMBOL_OVERHEAD = 32
    };
    VpBinary *binary = &reader->draft->binaries.at[detail->binary];
    VpNamer *namer = vp_resolver_namer(reader->resolver, detail->binary);
    if (type == VP_CHUNK_LAYOUTS) {
        binary->text_offset = detail->offset;
        vp_namer_set_text_offset(namer, detail->offset);
    } else if (type == VP_CHUNK_HELD) {
        binary->held = vp_profile_intern(reader->draft, detail->text);
    } else if (type == VP_CHUNK_BINARY_BYTES) {
        reader->text_bytes += vp_reader_left(&detail->bytes);
        if (vp_vprof_require(reader, reader->text_bytes <= VP_MAX_TEXT_BYTES,
                             "it carries over 1 GiB of binaries"))
            vp_namer_add_bytes(namer, detail->bytes.at, vp_reader_left(&detail->bytes));
    } else if (vp_vprof_count_text(reader, SYMBOL_OVERHEAD)) {
        vp_namer_add_symbol(namer, detail->offset, detail->size, detail->text);
        if (g_str_equal(detail->text, "_stext"))
            vp_namer_set_anchor(namer, detail->text, detail->offset);
    }
}

static void take_perf_map(VpVprofReader *reader, gint32 pid, guint64 time_ns, struct vp_reader text)
{
    if (!vp_vprof_count_text(reader, vp_reader_left(&text)))
        return;
    guint lines = vp_resolver_add_perf_map(reader->resolver, pid, time_ns, (const char *)text.at,
                                           vp_reader_left(&text));
    vp_vprof_require(reader, lines <= VP_MAX_MAPPINGS,
                     "it has over 4 million names of generated code");
}

static void take_space(VpVprofReader *reader, const struct vp_space_entry *space)
{
    if (!vp_vprof_require(reader, reader->space_changes++ < VP_MAX_MAPPINGS,
                          "it has over 4 million mappings"))
        return;
    if (space->change == VP_SPACE_EXEC)
        vp_resolver_exec(reader->resolver, space->pid, space->time_ns);
    else if (space->change == VP_SPACE_FORK)
        vp_resolver_fork(reader->resolver, space->pid, space->time_ns, space->parent_pid);
    else
        vp_resolver_map(reader->resolver, space->pid, space->time_ns, space->runtime_start,
                        space->length, space->file_offset, space->binary);
}

static void take_node(VpVprofReader *reader, const struct vp_node_entry *node)
{
    if (!vp_vprof_require(reader, node->parent_distance - 1 < reader->nodes.len,
                          "a stack's caller is not defined"))
        return;
    guint32 parent = reader->nodes.len - node->parent_distance;
    guint32 depth = reader->node_depths.at[parent] + 1;
    vp_vprof_require(reader, depth <= VP_MAX_STACK_DEPTH, "a stack is over 16,384 frames deep");
    if (!vp_vprof_require(reader, reader->node_count++ < VP_MAX_STACKS,
                          "it has over 50 million stacks"))
        return;
    /* Field by field: a wider load would wait for the codec's narrow stores. */
    guint32 flags = node->frame.flags & (VP_WALK_AFTER_CALL | VP_WALK_THUMB |
                                         (guint32)VP_MAX_VARIANT << VP_VARIANT_SHIFT);
    struct vp_walk_frame frame = {node->frame.file_offset, node->frame.binary, flags};
    guint32 id = vp_resolver_add_node(reader->resolver, reader->nodes.at[parent], frame);
    vp_table_add(reader->nodes, id);
    vp_table_add(reader->node_depths, depth);
}

static void take_sample(VpVprofReader *reader, const VpSample *sample)
{
    guint64 weight = MAX(sample->period, sample->count);
    vp_vprof_require(reader, g_uint64_checked_add(&reader->weight, reader->weight, weight),
                     "the samples' weights add up to more than 64 bits can hold");
    if (!vp_vprof_require(reader, reader->draft->samples.len < VP_MAX_SAMPLES,
                          "it has over 50 million samples"))
        return;
    vp_profile_add_sample(reader->draft, sample);
    reader->draft->has_placed_unsampled |= sample->end == VP_WALK_UNSAMPLED;
    if (reader->draft->events.at[sample->event].heap)
        vp_vprof_begin_block(reader, reader->draft->samples.len - 1);
    vp_table_add(reader->recorded_nodes, sample->stack);
    reader->segments.sample_count++;
}

VpSample *vp_vprof_find_sample(VpVprofReader *reader, guint64 number)
{
    guint32 index;
    vp_vprof_require(reader, vp_segments_find(&reader->segments, number, &index),
                     "a sample is not defined");
    return index == VP_NONE ? NULL : &reader->draft->samples.at[index];
}

static void take_boundary(VpVprofReader *reader, guint64 next_sample, guint64 time_ns)
{
    VpSegments *segments = &reader->segments;
    VpBoundary boundary = {next_sample, segments->sample_count, time_ns};
    vp_vprof_require(reader,
                     next_sample >= vp_segments_number(segments, boundary.index) &&
                         next_sample <= G_MAXINT64,
                     "its segments are out of order");
    if (may_measure(reader, segments->boundaries.len))
        vp_table_add(segments->boundaries, boundary);
}

static void take_walk(VpVprofReader *reader, const struct vp_walk_entry *walk)
{
    VpSample *sample = vp_vprof_find_sample(reader, walk->sample);
    /* Its skeleton may have been walked already, and with better files. */
    if (!sample || (sample->end == VP_WALK_WHOLE && walk->end != VP_WALK_WHOLE))
        return;
    sample->end = walk->end;
    sample->stack = walk->node;
}

static void take_zone(VpVprofReader *reader, const struct vp_zone_entry *entry)
{
    VpZone zone = {entry->start_ns,
                   entry->duration_ns,
                   entry->cpu_ns,
                   entry->kind,
                   entry->thread,
                   entry->depth,
                   entry->flags & (VP_RUN_OPEN | VP_RUN_BEGAN_EARLIER)};
    if (may_measure(reader, reader->draft->zones.len))
        vp_profile_add_zone(reader->draft, &zone);
}

static void take_callee(VpVprofReader *reader, VpCallSite callee, VpCallSite caller)
{
    enum {
        CALLEE_SIZE = 96
    };
    VpStoredNames *stored = vp_namer_stored(vp_resolver_namer(reader->resolver, callee.binary));
    if (vp_vprof_count_text(reader, CALLEE_SIZE))
        vp_stored_names_add_callee(stored, callee.file_offset, caller, callee.variant);
}

static void take_entry(VpVprofReader *reader, struct vp_entry *entry)
{
    VpProfile *draft = reader->draft;
    switch (entry->type) {
    case VP_CHUNK_INFO:
        take_info(draft, entry->info.key, entry->info.value);
        break;
    case VP_CHUNK_NOTICE:
        if (may_define(reader, draft->notices.len))
            vp_profile_add_notice(draft, entry->notice.level, entry->notice.code, "%s",
                                  entry->notice.message);
        break;
    case VP_CHUNK_EVENTS:
        take_event(reader, &entry->event);
        break;
    case VP_CHUNK_UNITS:
        if (vp_vprof_require(reader, entry->unit.event < draft->events.len,
                             "a unit's event is not defined") &&
            !draft->events.at[entry->unit.event].heap)
            vp_event_set_unit(&draft->events.at[entry->unit.event],
                              vp_profile_intern(draft, entry->unit.name));
        break;
    case VP_CHUNK_BINARIES:
        take_binary(reader, &entry->binary);
        break;
    case VP_CHUNK_BINARY_BYTES:
    case VP_CHUNK_LAYOUTS:
    case VP_CHUNK_SYMBOLS:
    case VP_CHUNK_HELD:
        take_detail(reader, entry->type, &entry->detail);
        break;
    case VP_CHUNK_PERF_MAP:
        take_perf_map(reader, entry->perf_map.pid, entry->perf_map.time_ns, entry->perf_map.lines);
        break;
    case VP_CHUNK_SPACES:
        take_space(reader, &entry->space);
        break;
    case VP_CHUNK_THREADS:
        if (may_define(reader, reader->threads.len))
            vp_table_add(reader->threads, vp_profile_add_thread(draft, &entry->thread));
        break;
    case VP_CHUNK_STACKS:
        vp_vprof_take_raw_stack(reader, &entry->raw_stack);
        break;
    case VP_CHUNK_SKELETONS:
        vp_vprof_take_skeleton(reader, &entry->skeleton);
        break;
    case VP_CHUNK_WALKS:
        take_walk(reader, &entry->walk);
        break;
    case VP_CHUNK_LOSSES:
        if (may_measure(reader, draft->losses.len) && entry->loss.kind < VP_LOSS_KIND_COUNT)
            vp_profile_add_loss(draft, &entry->loss);
        break;
    case VP_CHUNK_TRACKS:
        if (may_define(reader, draft->tracks.len))
            vp_profile_add_track(draft, &entry->track);
        break;
    case VP_CHUNK_READINGS:
        if (may_measure(reader, draft->readings.len))
            vp_profile_add_reading(draft, &entry->reading);
        break;
    case VP_CHUNK_ZONE_KINDS:
        if (may_define(reader, reader->zone_kinds.len))
            vp_table_add(reader->zone_kinds, vp_profile_add_zone_kind(draft, &entry->zone_kind));
        break;
    case VP_CHUNK_ZONES:
    case VP_CHUNK_CUT_ZONES:
        take_zone(reader, &entry->zone);
        break;
    case VP_CHUNK_ZONE_WATCHES:
        if (may_define(reader, draft->zone_watches.len))
            vp_table_add(draft->zone_watches, entry->zone_watch);
        break;
    case VP_CHUNK_REASONS:
    case VP_CHUNK_PAUSES:
    case VP_CHUNK_TURNS:
    case VP_CHUNK_HOLDS:
    case VP_CHUNK_PRIORITIES:
        vp_vprof_take_state(reader, entry);
        break;
    case VP_CHUNK_BLOCKS:
        vp_vprof_take_block(reader, &entry->block);
        break;
    case VP_CHUNK_FREES:
        vp_vprof_take_free(reader, &entry->free);
        break;
    case VP_CHUNK_TRIGGERS:
        if (vp_vprof_require(reader, draft->triggers.len < MAX_TRIGGERS,
                             "it has over 256 triggers"))
            vp_profile_add_trigger(draft, &entry->trigger);
        break;
    case VP_CHUNK_ACCOUNTS:
        vp_vprof_take_stretch(reader, &entry->stretch);
        break;
    case VP_CHUNK_BALANCES:
        if (vp_vprof_require(reader, draft->balances.len < VP_MAX_ACCOUNTS, TOO_MANY_ACCOUNTS) &&
            !draft->events.at[entry->balance.event].heap)
            vp_table_add(draft->balances, entry->balance);
        break;
    case VP_CHUNK_NAMES:
    case VP_CHUNK_ORIGINS:
        vp_vprof_take_names(reader, &entry->strings);
        break;
    case VP_CHUNK_CALLEES:
        take_callee(reader, entry->call.callee, entry->call.caller);
        break;
    case VP_CHUNK_SOURCES:
        if (vp_vprof_require(reader, draft->source_stamps.len < VP_MAX_MAPPINGS,
                             "it has over 4 million source files"))
            vp_profile_add_source_stamp(draft, &entry->source);
        break;
    case VP_CHUNK_SEGMENT:
    case VP_CHUNK_APPENDIX:
        take_boundary(reader, entry->boundary.next_sample, entry->boundary.time_ns);
        break;
    default: /* it says nothing about the profile */
        break;
    }
}

void vp_vprof_take_entries(VpVprofReader *reader)
{
    struct vp_codec *codec = &reader->codec;
    if (codec->chunk.type == VP_CHUNK_SAMPLES && vp_reader_left(&codec->chunk.payload))
        vp_vprof_require(reader, reader->threads.len && reader->draft->events.len,
                         "samples come before their thread or event");
    for (struct vp_entry entry; vp_codec_read(codec, &entry);)
        if (entry.type == VP_CHUNK_NODES)
            take_node(reader, &entry.node);
        else if (entry.type == VP_CHUNK_SAMPLES)
            take_sample(reader, &entry.sample);
        else if (!codec->text_bytes || vp_vprof_count_text(reader, 0))
            take_entry(reader, &entry);
}
