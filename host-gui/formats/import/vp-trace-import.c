/* The SIMPLEPERF trace of `simpleperf report-sample --protobuf` and Android Studio. */
#include "vp-importers.h"
#include "vp-limits.h"
#include "vp-perf-names.h"
#include "vp-simpleperf.pb-c.h"
#include "vp-waits.h"

#define MAGIC "SIMPLEPERF"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    VERSION = 1,
};

typedef struct {
    VpInput *input;
    VpNamedStacks *stacks;
    VpProfile *profile;
    GHashTable *files;   /* id to its record */
    GHashTable *threads; /* tid to its record */
    GHashTable *frames;  /* of Frame */
    VpWaits *waits;
} Trace;

typedef struct {
    guint64 vaddr; /* first, for the hash */
    guint32 file;
    gint32 symbol;
    guint32 id;
} Frame;

static gboolean same_frame(gconstpointer first, gconstpointer second)
{
    const Frame *a = first, *b = second;
    return a->vaddr == b->vaddr && a->file == b->file && a->symbol == b->symbol;
}

static void record_free(gpointer record)
{
    vp_simpleperf__record__free_unpacked(record, NULL);
}

gboolean vp_trace_recognise(struct vp_reader head)
{
    const guint8 *magic = vp_reader_bytes(&head, MAGIC_SIZE);
    return magic && memcmp(magic, MAGIC, MAGIC_SIZE) == 0 && vp_reader_u16(&head) <= G_MAXUINT8;
}

/* NULL at the end, and on failure. */
static VpSimpleperf__Record *next_record(VpInput *input, struct vp_reader *records)
{
    input->offset = (guint64)(records->at - input->bytes.at);
    guint32 size = vp_reader_u32(records);
    if (!vp_input_within(input, size, VP_MAX_TEXT_BYTES / 16, "bytes in one record"))
        return NULL;
    const guint8 *bytes = vp_reader_bytes(records, size);
    input->cut_short |= records->failed;
    if (size == 0 || !bytes || !vp_input_advance(input, size))
        return NULL;
    VpSimpleperf__Record *record = vp_simpleperf__record__unpack(NULL, size, bytes);
    if (!record)
        vp_input_fail(input, "a record is no valid protobuf message");
    return record;
}

static void read_meta(Trace *trace, const VpSimpleperf__Meta *meta)
{
    if (!vp_input_within(trace->input, meta->n_event, VP_MAX_EVENTS, "events"))
        return;
    for (gsize i = 0; i < meta->n_event; i++) {
        VpEvent event = vp_event_from_name(meta->event[i]);
        vp_profile_add_event(trace->profile, &event);
    }
    if (meta->package_name && *meta->package_name)
        vp_profile_set_info(trace->profile, "target", meta->package_name);
    if (meta->trace_offcpu)
        trace->waits = vp_waits_new(trace->input, trace->profile);
}

/* Files and threads come after the samples that refer to them. */
static void read_definitions(Trace *trace, struct vp_reader records)
{
    for (VpSimpleperf__Record *record; (record = next_record(trace->input, &records));) {
        if (record->meta && trace->profile->events.len == 0)
            read_meta(trace, record->meta);
        if (record->file)
            g_hash_table_insert(trace->files, GUINT_TO_POINTER(record->file->id), record);
        else if (record->thread)
            g_hash_table_insert(trace->threads, GUINT_TO_POINTER(record->thread->tid), record);
        else
            record_free(record);
        vp_input_within(trace->input, g_hash_table_size(trace->files), VP_MAX_THREADS, "binaries");
        vp_input_within(trace->input, g_hash_table_size(trace->threads), VP_MAX_THREADS, "threads");
    }
    if (trace->profile->events.len == 0)
        vp_profile_add_event(trace->profile, &(VpEvent){"samples"});
}

static guint32 add_frame(Trace *trace, const Frame *frame)
{
    const VpSimpleperf__Record *record =
        g_hash_table_lookup(trace->files, GUINT_TO_POINTER(frame->file));
    const VpSimpleperf__File *file = record ? record->file : NULL;
    const char *path = file && file->path ? file->path : VP_UNKNOWN_NAME;
    gsize symbol = (guint32)frame->symbol;
    VpNamedFrame named = {
        .binary = vp_profile_binary_for_path(trace->profile, path, vp_binary_kind_from_path(path)),
        .name = file && symbol < file->n_symbol ? file->symbol[symbol] : NULL,
        .raw_name = file && symbol < file->n_mangled_symbol ? file->mangled_symbol[symbol] : NULL,
        .address = frame->vaddr,
    };
    return vp_named_stacks_frame(trace->stacks, &named);
}

static guint32 find_frame(Trace *trace, const VpSimpleperf__Frame *message)
{
    Frame wanted = {message->vaddr, message->file, message->symbol};
    const Frame *known = g_hash_table_lookup(trace->frames, &wanted);
    if (known)
        return known->id;
    wanted.id = add_frame(trace, &wanted);
    g_hash_table_add(trace->frames, g_memdup2(&wanted, sizeof wanted));
    return wanted.id;
}

static guint32 find_thread(Trace *trace, gint32 tid)
{
    const VpSimpleperf__Record *own = g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(tid));
    VpThread thread = {.pid = -1, .tid = tid};
    if (own) {
        const VpSimpleperf__Record *first =
            g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(own->thread->pid));
        thread = (VpThread){(gint32)own->thread->pid, tid, own->thread->name,
                            first ? first->thread->name : NULL};
    }
    return vp_profile_add_thread(trace->profile, &thread);
}

static void read_sample(Trace *trace, const VpSimpleperf__Sample *message)
{
    if (message->event >= trace->profile->events.len) {
        vp_input_fail(trace->input, "a sample is of event %u, which is not defined",
                      message->event);
        return;
    }
    trace->stacks->frames.len = 0;
    for (gsize i = 0; i < message->n_frame; i++)
        if (!vp_named_stacks_push(trace->stacks, find_frame(trace, message->frame[i])))
            return;
    VpSample sample = {
        .time_ns = message->time,
        .period = message->has_event_count ? message->event_count : 1,
        .count = 1,
        .thread = find_thread(trace, message->tid),
        .event = message->event,
        .cpu = VP_CPU_UNKNOWN,
    };
    if (vp_named_stacks_add_sample(trace->stacks, sample) && trace->waits)
        vp_waits_take_last_sample(trace->waits);
}

static void read_measurements(Trace *trace, struct vp_reader records)
{
    for (VpSimpleperf__Record *record; (record = next_record(trace->input, &records));) {
        const VpSimpleperf__Switch *change = record->context_switch;
        if (record->sample)
            read_sample(trace, record->sample);
        if (record->lost)
            vp_input_add_loss(trace->input, trace->profile,
                              &(VpLoss){VP_LOSS_RING, .count = record->lost->lost_count});
        if (change && change->switched_in && trace->waits)
            vp_waits_switch_in(trace->waits, (gint32)change->tid, change->time);
        record_free(record);
    }
}

void vp_trace_read(VpNamedStacks *stacks)
{
    VpInput *input = stacks->input;
    struct vp_reader records = input->bytes;
    vp_reader_bytes(&records, MAGIC_SIZE);
    guint version = vp_reader_u16(&records);
    if (version != VERSION) {
        input->offset = MAGIC_SIZE;
        vp_input_fail(input, "the trace has version %u, and only %d is known", version, VERSION);
        return;
    }
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, record_free);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, record_free);
    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_int64_hash, same_frame, g_free, NULL);
    Trace trace = {input, stacks, stacks->profile, files, threads, frames};
    read_definitions(&trace, records);
    read_measurements(&trace, records);
    if (trace.waits)
        vp_waits_finish(trace.waits);
    g_clear_pointer(&trace.waits, vp_waits_free);
}
