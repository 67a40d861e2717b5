/* Each layout is stated once, and serves both directions. NUMBER(thread->pid) writes that field if
 * WRITING, and else reads it. After that line the field is known either way, so a layout can go on
 * to use it as a count or a condition.
 *
 * Only the writer and the reader include this, each with its own WRITING, so that neither pays for
 * the other's half. */
#pragma once

#include "vp-codec.h"

enum {
    DEFINITION = VP_CHUNK_IS_DEFINITION,
    SINGLE = VP_CHUNK_IS_SINGLE,
    HEADED = VP_CHUNK_HAS_HEADING,
};

/* Chunks leave with the definitions first, and otherwise in this order. So a kind must have a
 * higher number than those that it refers to. */
static const struct {
    unsigned traits;
    const char *undefined; /* what is wrong with a reference to one that has not come */
} KINDS[VP_CHUNK_TYPE_END] = {
    [VP_CHUNK_START] = {DEFINITION | SINGLE},
    [VP_CHUNK_END] = {DEFINITION | SINGLE},
    [VP_CHUNK_INFO] = {DEFINITION},
    [VP_CHUNK_NOTICE] = {DEFINITION | SINGLE},
    [VP_CHUNK_EVENTS] = {DEFINITION, "an event is not defined"},
    [VP_CHUNK_BINARIES] = {DEFINITION, "a binary is not defined"},
    [VP_CHUNK_BINARY_BYTES] = {DEFINITION | SINGLE},
    [VP_CHUNK_SPACES] = {DEFINITION},
    [VP_CHUNK_THREADS] = {DEFINITION, "a thread is not defined"},
    [VP_CHUNK_NODES] = {0, "a stack is not defined"},
    [VP_CHUNK_RESET] = {SINGLE},
    [VP_CHUNK_SYMBOLS] = {DEFINITION},
    [VP_CHUNK_TRACKS] = {DEFINITION, "a track is not defined"},
    [VP_CHUNK_ZONE_KINDS] = {DEFINITION, "a zone is not defined"},
    [VP_CHUNK_NAMES] = {DEFINITION | HEADED},
    [VP_CHUNK_ACCOUNTS] = {HEADED},
    [VP_CHUNK_LAYOUTS] = {DEFINITION},
    [VP_CHUNK_ORIGINS] = {DEFINITION | HEADED},
    [VP_CHUNK_CALLEES] = {DEFINITION},
    [VP_CHUNK_PERF_MAP] = {DEFINITION | SINGLE},
    [VP_CHUNK_HELD] = {DEFINITION},
    [VP_CHUNK_SOURCES] = {DEFINITION},
    [VP_CHUNK_UNITS] = {DEFINITION},
    [VP_CHUNK_SEGMENT] = {DEFINITION | SINGLE},
    [VP_CHUNK_APPENDIX] = {DEFINITION | SINGLE},
    [VP_CHUNK_REASONS] = {DEFINITION, "a wait's reason is not defined"},
    [VP_CHUNK_PRIORITIES] = {DEFINITION},
    [VP_CHUNK_TRIGGERS] = {DEFINITION},
    /* All others are measurements that repeat. */
};

__attribute__((always_inline)) static inline void write_number(struct vp_buffer *out,
                                                               uint64_t value)
{
    enum {
        MAX_SIZE = 10
    };
    if (out->capacity - out->size < MAX_SIZE && !vp_buffer_grow(out, MAX_SIZE))
        return;
    uint8_t *to = out->bytes + out->size;
    for (; value > UINT32_MAX; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    uint32_t rest = (uint32_t)value; /* which the robot shifts in one instruction */
    for (; rest >= 0x80; rest >>= 7)
        *to++ = (uint8_t)(rest | 0x80);
    *to++ = (uint8_t)rest;
    out->size = (size_t)(to - out->bytes);
}

/* These write their argument and return it, or return what they read. */
__attribute__((always_inline)) static inline uint64_t number(struct vp_codec *codec, uint64_t value)
{
    struct vp_reader *in = &codec->chunk.payload;
    if (!WRITING)
        return in->at < in->end && *in->at < 0x80 ? *in->at++ : vp_reader_varint(in);
    write_number(codec->out, value);
    return value;
}

static inline int64_t zigzag(struct vp_codec *codec, int64_t value)
{
    uint64_t folded = number(codec, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
    return WRITING ? value : (int64_t)(folded >> 1 ^ (0 - (folded & 1)));
}

static struct vp_reader bytes(struct vp_codec *codec, struct vp_reader value, uint64_t size)
{
    if (!WRITING)
        return vp_reader_sub(&codec->chunk.payload, size);
    vp_buffer_bytes(codec->out, value.at, vp_reader_left(&value));
    return value;
}

static const char *text(struct vp_codec *codec, const char *value)
{
    if (WRITING) {
        vp_buffer_cstr(codec->out, value);
        return value;
    }
    value = vp_reader_cstr(&codec->chunk.payload);
    size_t length = strlen(value);
    codec->text_bytes += length;
    codec->longest_text = length > codec->longest_text ? length : codec->longest_text;
    return value;
}

/* A reader takes only a value below `count`, and gives 0 for another. */
static inline uint64_t below(struct vp_codec *codec, uint64_t value, uint64_t count,
                             const char *problem)
{
    return WRITING || vp_codec_require(codec, value < count, problem) ? value : 0;
}

/* A kind from a later release is taken for the nearest known one. */
static inline uint64_t known(uint64_t value, uint64_t count, uint64_t otherwise)
{
    return value < count ? value : otherwise;
}

static inline uint32_t id_of(struct vp_codec *codec, enum vp_chunk_type kind, uint64_t value)
{
    if (WRITING || !codec->definitions)
        return (uint32_t)value;
    const struct vp_numbering *defined = &codec->definitions->of[kind];
    if (value < defined->count)
        return defined->ids ? defined->ids[value] : (uint32_t)value;
    if (codec->definitions->look_up)
        return codec->definitions->look_up(codec->definitions->data, kind, (uint32_t)value);
    vp_codec_require(codec, false, KINDS[kind].undefined);
    return 0;
}

/* A reader gets zeroed room for the items, or NULL. */
static void *list(struct vp_codec *codec, unsigned which, void *items, size_t size)
{
    if (WRITING)
        return items;
    codec->lists[which].size = 0;
    items = vp_buffer_extend(&codec->lists[which], size);
    return vp_codec_require(codec, items, "there is no memory for it") ? memset(items, 0, size)
                                                                       : NULL;
}

#define NUMBER(field) ((field) = number(codec, field))
#define SIGNED(field) ((field) = zigzag(codec, field))
#define TEXT(field) ((field) = text(codec, field))
#define PID(field) ((field) = (int32_t)number(codec, (uint32_t)(field)))
#define BLOB(field) ((field) = bytes(codec, field, number(codec, vp_reader_left(&(field)))))
#define REST(field) ((field) = bytes(codec, field, vp_reader_left(&codec->chunk.payload)))
#define DELTA(field, last) ((field) = (last) += (uint64_t)zigzag(codec, (field) - (last)))
#define BELOW(field, count, problem) ((field) = below(codec, number(codec, field), count, problem))
#define KIND(field, count, otherwise) ((field) = known(number(codec, field), count, otherwise))
#define ARCH(field) KIND(field, VP_ARCH_X86 + 1, VP_ARCH_UNKNOWN)
#define REFERENCE(field, kind) ((field) = id_of(codec, kind, number(codec, field)))
#define STRING(field) BELOW(field, codec->heading_count, "a name is not defined")
#define VARIANT(field) BELOW(field, VP_MAX_VARIANT + 1, "a variant is out of range")
/* Loops over `items`, with `item` pointing at each. */
#define EACH(item, items, count, which)                                                            \
    for (__typeof__(items)(item) = (items) = list(codec, which, items, (count) * sizeof *(items)); \
         (item) && (item) < (items) + (count); (item)++)

static void code_space(struct vp_codec *codec, struct vp_space_entry *space)
{
    BELOW(space->change, VP_SPACE_EXEC + 1, "a change of mappings is unknown");
    PID(space->pid);
    NUMBER(space->time_ns);
    if (space->change == VP_SPACE_FORK) {
        PID(space->parent_pid);
    } else if (space->change == VP_SPACE_MAP) {
        NUMBER(space->runtime_start);
        NUMBER(space->length);
        NUMBER(space->file_offset);
        REFERENCE(space->binary, VP_CHUNK_BINARIES);
    }
}

static inline void code_node(struct vp_codec *codec, struct vp_node_entry *node)
{
    NUMBER(node->parent_distance);
    REFERENCE(node->frame.binary, VP_CHUNK_BINARIES);
    NUMBER(node->frame.flags);
    NUMBER(node->frame.file_offset);
}

static void code_sample(struct vp_codec *codec, struct vp_sample_entry *sample)
{
    enum {
        END_MASK = 0x0f,
        NEW_THREAD = 0x10,
        NEW_SOURCE = 0x20,
        NEW_PERIOD = 0x40,
        HAS_COUNT = 0x80,
    };
    __typeof__(codec->last) *last = &codec->last;
    uint16_t cpu_plus_one = sample->cpu + 1;
    uint8_t head;
    if (WRITING) {
        bool new_source = sample->event != last->event || cpu_plus_one != last->cpu_plus_one;
        head = sample->end | (sample->thread != last->thread ? NEW_THREAD : 0) |
               (new_source ? NEW_SOURCE : 0) | (sample->period != last->period ? NEW_PERIOD : 0) |
               (sample->count != 1 ? HAS_COUNT : 0);
        uint8_t *to = vp_buffer_extend(codec->out, 1);
        if (to)
            *to = head;
    } else {
        head = vp_reader_u8(&codec->chunk.payload);
    }
    sample->end = known(head & END_MASK, VP_WALK_END_COUNT, VP_WALK_NO_RULE);
    DELTA(sample->time_ns, last->time_ns);
    REFERENCE(sample->stack, VP_CHUNK_NODES);
    if (head & NEW_THREAD)
        last->thread = number(codec, sample->thread);
    if (head & NEW_SOURCE) {
        last->event = number(codec, sample->event);
        last->cpu_plus_one = number(codec, cpu_plus_one);
    }
    if (head & NEW_PERIOD)
        DELTA(sample->period, last->period);
    sample->count = head & HAS_COUNT ? number(codec, sample->count) : 1;
    sample->thread = id_of(codec, VP_CHUNK_THREADS, last->thread);
    sample->event = id_of(codec, VP_CHUNK_EVENTS, last->event);
    sample->cpu = last->cpu_plus_one - 1;
    sample->period = last->period;
}

static void code_raw_stack(struct vp_codec *codec, struct vp_raw_stack_entry *raw)
{
    NUMBER(raw->sample);
    EACH (state, raw->state, 1, 0) {
        ARCH(state->arch);
        NUMBER(state->flags);
        NUMBER(state->pc);
        NUMBER(state->known);
        for (uint32_t rest = state->known; rest; rest &= rest - 1)
            NUMBER(state->regs[__builtin_ctz(rest)]);
    }
    NUMBER(raw->stack.runtime_addr);
    NUMBER(raw->stack.filled);
    struct vp_reader copy = vp_reader_make(raw->stack.bytes, raw->stack.size);
    BLOB(copy);
    raw->stack.bytes = copy.at;
    raw->stack.size = vp_reader_left(&copy);
}

static inline void code_word(struct vp_codec *codec, struct vp_skeleton_word *word)
{
    if (!NUMBER(word->above))
        SIGNED(word->step);
}

static void code_skeleton(struct vp_codec *codec, struct vp_skeleton_entry *entry)
{
    uint64_t head = number(codec, entry->number << 2 | entry->part);
    entry->number = head >> 2;
    entry->part = head & 3;
    if (entry->part == VP_SKELETON_USE) {
        SIGNED(entry->sample_step);
    } else if (entry->part == VP_SKELETON_BONE) {
        NUMBER(entry->place);
        code_word(codec, &entry->value);
        NUMBER(entry->zeros);
    } else if (entry->part == VP_SKELETON_TOP) {
        NUMBER(entry->place);
        BELOW(entry->size, VP_SKELETON_MAX_SIZE + 1, "an unfinished stack is misshapen");
        NUMBER(entry->zeros);
        uint64_t facts = number(codec, entry->arch << 3 | entry->filled << 2 | entry->flags);
        entry->arch = known(facts >> 3, VP_ARCH_X86 + 1, VP_ARCH_UNKNOWN);
        entry->filled = facts >> 2 & 1;
        entry->flags = facts & 3;
        code_word(codec, &entry->value);
        NUMBER(entry->known);
        size_t count = (size_t)__builtin_popcount(NUMBER(entry->kept));
        EACH (word, entry->registers, count, 0)
            code_word(codec, word);
    }
}

static void code_zone(struct vp_codec *codec, struct vp_zone_entry *zone, uint64_t *last_ns)
{
    REFERENCE(zone->kind, VP_CHUNK_ZONE_KINDS);
    if (!WRITING && codec->definitions && !codec->chunk.payload.failed)
        zone->is_cpu_timed =
            codec->definitions->zone_kinds[zone->kind].flags & VP_ZONE_IS_CPU_TIMED;
    REFERENCE(zone->thread, VP_CHUNK_THREADS);
    BELOW(zone->depth, VP_MAX_ZONE_DEPTH, "zones are nested too deeply");
    DELTA(zone->start_ns, *last_ns);
    NUMBER(zone->duration_ns);
    if (zone->is_cpu_timed)
        NUMBER(zone->cpu_ns);
}

/* 0 is all the rest, and any other number 1 more than the length. */
static inline uint64_t code_part(struct vp_codec *codec, uint64_t length_ns, unsigned shift)
{
    uint64_t steps = number(codec, length_ns == VP_ALL_THE_REST ? 0 : (length_ns >> shift) + 1);
    return steps ? (steps - 1) << shift : VP_ALL_THE_REST;
}

static void code_pause(struct vp_codec *codec, struct vp_stored_pause *pause)
{
    enum {
        FLAGS_MASK = 0x07,
        HAS_SAMPLE = 0x08,
        FOLLOWS_TURN = 0x10,
    };
    uint64_t head = number(codec, pause->flags | (pause->has_sample ? HAS_SAMPLE : 0) |
                                      (pause->follows_turn ? FOLLOWS_TURN : 0));
    pause->flags = head & FLAGS_MASK;
    pause->has_sample = head & HAS_SAMPLE;
    pause->follows_turn = pause->has_sample && head & FOLLOWS_TURN;
    if (pause->has_sample) {
        DELTA(pause->sample, codec->last.pause_sample);
    } else {
        REFERENCE(pause->thread, VP_CHUNK_THREADS);
        DELTA(pause->from_ns, codec->last.pause_ns);
        NUMBER(pause->length_ns);
    }
    REFERENCE(pause->reason, VP_CHUNK_REASONS);
    unsigned shift = pause->has_sample ? VP_WAKE_SHIFT : 0;
    pause->ready_ns = code_part(codec, pause->ready_ns, shift);
    if (pause->ready_ns != VP_ALL_THE_REST)
        pause->doubt_ns = code_part(codec, pause->doubt_ns, shift);
}

static void code_turn(struct vp_codec *codec, struct vp_turn_entry *turn)
{
    __typeof__(codec->last) *last = &codec->last;
    uint64_t head = number(codec, (uint64_t)turn->thread << 1 | (turn->cpu != last->turn_cpu));
    turn->thread = id_of(codec, VP_CHUNK_THREADS, head >> 1);
    if (head & 1) {
        uint64_t other = turn->cpu - (turn->cpu > last->turn_cpu);
        BELOW(other, VP_MAX_CORES - 1, "a core's number is over 4,095");
        last->turn_cpu = other + (other >= last->turn_cpu);
    }
    turn->cpu = (uint32_t)last->turn_cpu;
    DELTA(turn->from_ns, last->turn_ns);
    last->turn_ns = turn->to_ns = turn->from_ns + number(codec, turn->to_ns - turn->from_ns);
}

static void code_trigger(struct vp_codec *codec, struct vp_trigger_entry *trigger)
{
    KIND(trigger->kind, VP_TRIGGER_KIND_COUNT, VP_TRIGGER_OTHER);
    NUMBER(trigger->from_ns);
    trigger->to_ns = trigger->from_ns + number(codec, trigger->to_ns - trigger->from_ns);
    PID(trigger->pid);
    PID(trigger->tid);
    SIGNED(trigger->value);
    TEXT(trigger->subject);
    NUMBER(trigger->repeats);
}

static void code_block(struct vp_codec *codec, struct vp_block_entry *block)
{
    DELTA(block->sample, codec->last.block_sample);
    NUMBER(block->size);
    NUMBER(block->flags);
    NUMBER(block->age_ns);
}

static void code_free(struct vp_codec *codec, struct vp_free_entry *entry)
{
    DELTA(entry->sample, codec->last.free_sample);
    DELTA(entry->time_ns, codec->last.free_ns);
    BELOW(entry->kind, VP_FREE_KIND_COUNT, "a block's end is of an unknown kind");
    entry->size = entry->kind == VP_FREE_PART ? number(codec, entry->size) : 0;
}

static void code_stretch(struct vp_codec *codec, struct vp_stretch_entry *stretch)
{
    NUMBER(stretch->from_ns);
    NUMBER(stretch->length_ns);
    NUMBER(stretch->flags);
    codec->heading_count = BELOW(stretch->event_count, VP_MAX_ACCOUNTED_EVENTS + 1,
                                 "its accounts are of other events than it has");
    EACH (count, stretch->counts, stretch->event_count, 0) {
        NUMBER(count->counted);
        NUMBER(count->passed_over);
        NUMBER(count->enabled_ns);
        NUMBER(count->running_ns);
    }
    BELOW(stretch->core_count, UINT16_MAX, "it has too many cores");
    EACH (core, stretch->cores, stretch->core_count, 1) {
        NUMBER(core->busy_ns);
        NUMBER(core->samples);
        NUMBER(core->periods);
        NUMBER(core->strangers);
    }
}

static void code_account(struct vp_codec *codec, struct vp_account_entry *entry)
{
    struct vp_account *account = &entry->of;
    BELOW(account->kind, VP_ACCOUNT_KIND_COUNT, "an account's kind is unknown");
    if (account->kind == VP_ACCOUNT_ENDED_PROCESSES)
        account->thread = UINT32_MAX;
    else
        REFERENCE(account->thread, VP_CHUNK_THREADS);
    SIGNED(account->cpu_ns);
    SIGNED(account->user_ns);
    SIGNED(account->system_ns);
    NUMBER(account->switches);
    NUMBER(account->life_ns);
    if (!WRITING)
        entry->event_count = (uint32_t)codec->heading_count;
    EACH (periods, entry->left_out, entry->event_count, 0)
        NUMBER(*periods);
}

static void code_balance(struct vp_codec *codec, struct vp_balance_entry *balance)
{
    BELOW(balance->scope, VP_BALANCE_SCOPE_COUNT, "a balance's kind is unknown");
    if (balance->scope == VP_BALANCE_THREAD)
        REFERENCE(balance->subject, VP_CHUNK_THREADS);
    else
        NUMBER(balance->subject);
    REFERENCE(balance->event, VP_CHUNK_EVENTS);
    NUMBER(balance->cpu_ns);
    NUMBER(balance->samples);
    NUMBER(balance->counted);
    NUMBER(balance->sampled);
    NUMBER(balance->left_out);
    NUMBER(balance->weighted);
    NUMBER(balance->unsampled);
}

static void code_strings(struct vp_codec *codec, struct vp_strings_entry *strings, bool has_quality)
{
    REFERENCE(strings->binary, VP_CHUNK_BINARIES);
    if (has_quality)
        NUMBER(strings->quality);
    size_t room = vp_reader_left(&codec->chunk.payload);
    codec->heading_count = BELOW(strings->count, room, "an entry is cut short");
    EACH (string, strings->at, strings->count, 0)
        TEXT(*string);
}

static void code_place(struct vp_codec *codec, struct vp_place_entry *place)
{
    NUMBER(place->file_offset);
    NUMBER(place->elf_vaddr);
    NUMBER(place->flags);
    BELOW(place->frame_count, VP_MAX_PLACE_FRAMES + 1, "an address has over 1,024 inlined frames");
    EACH (frame, place->frames, place->frame_count, 0) {
        STRING(frame->name);
        STRING(frame->raw_name);
        NUMBER(frame->function_offset);
        STRING(frame->function_file);
        NUMBER(frame->function_line);
        STRING(frame->file);
        NUMBER(frame->line);
    }
}

static void code_origin(struct vp_codec *codec, struct vp_origin_entry *origin)
{
    NUMBER(origin->file_offset);
    VARIANT(origin->variant);
    NUMBER(origin->frame);
    STRING(origin->file);
    NUMBER(origin->order);
}

static void code_site(struct vp_codec *codec, struct vp_call_site *site)
{
    REFERENCE(site->binary, VP_CHUNK_BINARIES);
    NUMBER(site->file_offset);
    VARIANT(site->variant);
}

__attribute__((always_inline)) static inline void code_entry(struct vp_codec *codec,
                                                             struct vp_entry *entry)
{
    switch (entry->type) {
    case VP_CHUNK_START:
        NUMBER(entry->version);
        break;
    case VP_CHUNK_END:
        NUMBER(entry->status);
        break;
    case VP_CHUNK_INFO:
        TEXT(entry->info.key);
        TEXT(entry->info.value);
        break;
    case VP_CHUNK_NOTICE:
        KIND(entry->notice.level, VP_NOTICE_ERROR, VP_NOTICE_ERROR);
        TEXT(entry->notice.code);
        TEXT(entry->notice.message);
        break;
    case VP_CHUNK_EVENTS:
        NUMBER(entry->event.number);
        TEXT(entry->event.name);
        NUMBER(entry->event.type);
        NUMBER(entry->event.config);
        NUMBER(entry->event.frequency);
        NUMBER(entry->event.period);
        NUMBER(entry->event.flags);
        break;
    case VP_CHUNK_UNITS:
        NUMBER(entry->unit.event);
        TEXT(entry->unit.name);
        break;
    case VP_CHUNK_BINARIES:
        KIND(entry->binary.kind, VP_BINARY_UNKNOWN, VP_BINARY_UNKNOWN);
        ARCH(entry->binary.arch);
        TEXT(entry->binary.path);
        BLOB(entry->binary.build_id);
        NUMBER(entry->binary.size);
        NUMBER(entry->binary.crc);
        TEXT(entry->binary.source);
        break;
    case VP_CHUNK_BINARY_BYTES:
        REFERENCE(entry->detail.binary, VP_CHUNK_BINARIES);
        REST(entry->detail.bytes);
        break;
    case VP_CHUNK_LAYOUTS:
        REFERENCE(entry->detail.binary, VP_CHUNK_BINARIES);
        NUMBER(entry->detail.offset);
        break;
    case VP_CHUNK_SYMBOLS:
        REFERENCE(entry->detail.binary, VP_CHUNK_BINARIES);
        NUMBER(entry->detail.offset);
        NUMBER(entry->detail.size);
        TEXT(entry->detail.text);
        break;
    case VP_CHUNK_HELD:
        REFERENCE(entry->detail.binary, VP_CHUNK_BINARIES);
        TEXT(entry->detail.text);
        break;
    case VP_CHUNK_PERF_MAP:
        PID(entry->perf_map.pid);
        NUMBER(entry->perf_map.time_ns);
        REST(entry->perf_map.lines);
        break;
    case VP_CHUNK_SPACES:
        code_space(codec, &entry->space);
        break;
    case VP_CHUNK_THREADS:
        PID(entry->thread.pid);
        PID(entry->thread.tid);
        TEXT(entry->thread.name);
        TEXT(entry->thread.process_name);
        break;
    case VP_CHUNK_NODES:
        code_node(codec, &entry->node);
        break;
    case VP_CHUNK_SAMPLES:
        code_sample(codec, &entry->sample);
        break;
    case VP_CHUNK_STACKS:
        code_raw_stack(codec, &entry->raw_stack);
        break;
    case VP_CHUNK_SKELETONS:
        code_skeleton(codec, &entry->skeleton);
        break;
    case VP_CHUNK_WALKS:
        NUMBER(entry->walk.sample);
        KIND(entry->walk.end, VP_WALK_END_COUNT, VP_WALK_NO_RULE);
        REFERENCE(entry->walk.node, VP_CHUNK_NODES);
        break;
    case VP_CHUNK_LOSSES:
        KIND(entry->loss.kind, VP_LOSS_KIND_COUNT, VP_LOSS_KIND_COUNT);
        NUMBER(entry->loss.from_ns);
        NUMBER(entry->loss.to_ns);
        NUMBER(entry->loss.count);
        break;
    case VP_CHUNK_TRACKS:
        KIND(entry->track.kind, VP_TRACK_KIND_COUNT, VP_TRACK_COUNTER);
        NUMBER(entry->track.index);
        TEXT(entry->track.name);
        break;
    case VP_CHUNK_READINGS:
        REFERENCE(entry->reading.track, VP_CHUNK_TRACKS);
        DELTA(entry->reading.time_ns, codec->last.reading_ns);
        SIGNED(entry->reading.value);
        break;
    case VP_CHUNK_ZONE_KINDS:
        NUMBER(entry->zone_kind.flags);
        NUMBER(entry->zone_kind.budget_ns);
        TEXT(entry->zone_kind.name);
        break;
    case VP_CHUNK_ZONES:
        code_zone(codec, &entry->zone, &codec->last.zone_ns);
        break;
    case VP_CHUNK_CUT_ZONES:
        NUMBER(entry->zone.flags);
        code_zone(codec, &entry->zone, &(uint64_t){0});
        break;
    case VP_CHUNK_ZONE_WATCHES:
        REFERENCE(entry->zone_watch.thread, VP_CHUNK_THREADS);
        NUMBER(entry->zone_watch.until_ns);
        NUMBER(entry->zone_watch.flags);
        break;
    case VP_CHUNK_REASONS:
        KIND(entry->reason.kind, VP_REASON_KIND_COUNT, VP_REASON_UNKNOWN);
        PID(entry->reason.pid);
        NUMBER(entry->reason.runtime_addr);
        TEXT(entry->reason.call);
        TEXT(entry->reason.object);
        break;
    case VP_CHUNK_PAUSES:
        code_pause(codec, &entry->pause);
        break;
    case VP_CHUNK_TURNS:
        code_turn(codec, &entry->turn);
        break;
    case VP_CHUNK_HOLDS:
        DELTA(entry->hold.time_ns, codec->last.hold_ns);
        REFERENCE(entry->hold.waiter, VP_CHUNK_THREADS);
        REFERENCE(entry->hold.holder, VP_CHUNK_THREADS);
        break;
    case VP_CHUNK_PRIORITIES:
        NUMBER(entry->priority.time_ns);
        REFERENCE(entry->priority.thread, VP_CHUNK_THREADS);
        NUMBER(entry->priority.policy);
        SIGNED(entry->priority.level);
        break;
    case VP_CHUNK_TRIGGERS:
        code_trigger(codec, &entry->trigger);
        break;
    case VP_CHUNK_BLOCKS:
        code_block(codec, &entry->block);
        break;
    case VP_CHUNK_FREES:
        code_free(codec, &entry->free);
        break;
    case VP_CHUNK_PROCESSES:
        NUMBER(entry->process.pid);
        NUMBER(entry->process.uid);
        NUMBER(entry->process.threads);
        NUMBER(entry->process.cpu_per_mille);
        NUMBER(entry->process.resident_kb);
        TEXT(entry->process.name);
        TEXT(entry->process.executable);
        break;
    case VP_CHUNK_ACCOUNTS:
        if (entry->is_heading)
            code_stretch(codec, &entry->stretch);
        else
            code_account(codec, &entry->account);
        break;
    case VP_CHUNK_BALANCES:
        code_balance(codec, &entry->balance);
        break;
    case VP_CHUNK_NAMES:
    case VP_CHUNK_ORIGINS:
        if (entry->is_heading)
            code_strings(codec, &entry->strings, entry->type == VP_CHUNK_NAMES);
        else if (entry->type == VP_CHUNK_NAMES)
            code_place(codec, &entry->place);
        else
            code_origin(codec, &entry->origin);
        break;
    case VP_CHUNK_CALLEES:
        code_site(codec, &entry->call.callee);
        code_site(codec, &entry->call.caller);
        break;
    case VP_CHUNK_SOURCES:
        REFERENCE(entry->source.binary, VP_CHUNK_BINARIES);
        NUMBER(entry->source.built_unix_ns);
        TEXT(entry->source.path);
        TEXT(entry->source.md5);
        break;
    case VP_CHUNK_SEGMENT:
    case VP_CHUNK_APPENDIX:
        NUMBER(entry->boundary.next_sample);
        if (entry->type == VP_CHUNK_SEGMENT)
            NUMBER(entry->boundary.time_ns);
        break;
    case VP_CHUNK_RESET:
    case VP_CHUNK_TYPE_END:
        break;
    }
}
