/* perf.data's records. Threads and maps are announced just before the first sample that needs them.
 */
#include "vp-lives.h"
#include "vp-perf-writer.h"
#include "vp-perfdata-format.h"
#include "vp-sample-cursor.h"
#include "vp-states.h"

enum {
    SAMPLES_PER_ROUND = 4096,
    MAX_TEXT = 4095,  /* perf's buffers hold PATH_MAX bytes */
    MAX_CHAIN = 8180, /* entries, for a record's size has 16 bits */
};

typedef struct {
    guint64 time_ns;
    guint32 thread;
    guint16 cpu;
    guint16 misc;
} Switch;

typedef struct {
    const VpSelection *selection;
    const VpPerfLayout *layout;
    GString *out;
    GHashTable *names;  /* tid to the name last announced */
    GHashTable *mapped; /* pid to a flag for each binary */
    GArray *chain;      /* of guint64 */
    GArray *switches;   /* by time */
    guint switches_put;

    /* Of the current sample. */
    VpThread thread;
    guint64 time_ns;
    guint32 cpu;
    guint64 event_id;
} Records;

void vp_perf_put_text(GString *out, const char *text, gsize alignment)
{
    gsize length = strnlen(text, MAX_TEXT);
    g_string_append_len(out, text, (gssize)length);
    do
        g_string_append_c(out, 0);
    while (++length % alignment);
}

gsize vp_perf_begin_record(GString *out, guint32 type, guint16 misc)
{
    struct perf_event_header header = {type, misc};
    g_string_append_len(out, (const char *)&header, sizeof header);
    return out->len - sizeof header;
}

void vp_perf_end_record(GString *out, gsize start)
{
    guint16 size = out->len - start;
    memcpy(out->str + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

const char *vp_perf_binary_path(const VpBinary *binary)
{
    if (binary->kind == VP_BINARY_KERNEL && vp_perf_is_main_kernel(binary))
        return "[kernel.kallsyms]";
    return *binary->path ? binary->path : VP_UNKNOWN_NAME;
}

static void put_ids(GString *out, gint32 pid, gint32 tid)
{
    vp_perf_put_u32(out, pid);
    vp_perf_put_u32(out, tid);
}

static void end_with_sample_id(Records *records, gsize start)
{
    put_ids(records->out, records->thread.pid, records->thread.tid);
    vp_perf_put_u64(records->out, records->time_ns);
    vp_perf_put_u64(records->out, records->cpu);
    vp_perf_put_u64(records->out, records->event_id);
    vp_perf_end_record(records->out, start);
}

static void put_name(Records *records, gint32 tid, const char *name)
{
    if (g_hash_table_lookup(records->names, GINT_TO_POINTER(tid)) == name)
        return;
    g_hash_table_insert(records->names, GINT_TO_POINTER(tid), (gpointer)name);
    gsize start = vp_perf_begin_record(records->out, PERF_RECORD_COMM, 0);
    put_ids(records->out, records->thread.pid, tid);
    vp_perf_put_text(records->out, name, 8);
    end_with_sample_id(records, start);
}

static void put_maps(Records *records, guint32 id)
{
    const VpBinary *binary = &records->selection->profile->binaries.at[id];
    const GArray *maps = records->layout->binaries[id].maps;
    gboolean is_kernel = binary->kind == VP_BINARY_KERNEL;
    GString *out = records->out;
    for (guint i = 0; i < maps->len; i++) {
        const VpPerfMap *map = &g_array_index(maps, VpPerfMap, i);
        gsize start = vp_perf_begin_record(
            out, PERF_RECORD_MMAP, is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
        put_ids(out, is_kernel ? -1 : records->thread.pid, is_kernel ? 0 : records->thread.pid);
        vp_perf_put_u64(out, map->runtime_start);
        vp_perf_put_u64(out, map->length);
        /* For the kernel, anything else would be taken as the address of a symbol to align by. */
        vp_perf_put_u64(out, is_kernel ? 0 : map->file_offset);
        vp_perf_put_text(out, vp_perf_binary_path(binary), 8);
        end_with_sample_id(records, start);
    }
}

/* Begins the process if it is new. */
static guint8 *mapped_binaries(Records *records)
{
    gpointer pid = GINT_TO_POINTER(records->thread.pid);
    guint8 *mapped = g_hash_table_lookup(records->mapped, pid);
    if (!mapped) {
        mapped = g_new0(guint8, records->layout->binary_count);
        g_hash_table_insert(records->mapped, pid, mapped);
        put_name(records, records->thread.pid, records->thread.process_name);
    }
    return mapped;
}

static void append_to_chain(Records *records, guint64 entry)
{
    g_array_append_val(records->chain, entry);
}

/* Fills the chain, innermost first, and announces the maps that it needs. */
static void make_chain(Records *records, guint32 stack)
{
    const VpProfile *profile = records->selection->profile;
    guint8 *mapped = mapped_binaries(records);
    guint64 context = 0;
    g_array_set_size(records->chain, 0);
    for (guint32 s = stack; s != VP_NONE && records->chain->len < MAX_CHAIN;
         s = vp_selection_caller(records->selection, s)) {
        guint64 runtime_addr = records->layout->runtime_addrs[profile->stacks.at[s].frame];
        if (!runtime_addr)
            continue;
        guint32 binary = vp_profile_stack_function(profile, s)->binary;
        gboolean is_kernel = profile->binaries.at[binary].kind == VP_BINARY_KERNEL;
        if (!is_kernel && !mapped[binary]) {
            mapped[binary] = TRUE;
            put_maps(records, binary);
        }
        guint64 needed = is_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
        if (context != needed)
            append_to_chain(records, needed);
        context = needed;
        append_to_chain(records, runtime_addr);
    }
}

static void put_sample(Records *records, const VpSampleCursor *cursor)
{
    records->thread = vp_sample_thread(records->selection->profile, cursor->sample->thread);
    records->time_ns = cursor->time_ns;
    records->cpu = cursor->sample->cpu == VP_CPU_UNKNOWN ? 0 : cursor->sample->cpu;
    records->event_id = vp_perf_event_id(cursor->sample->event);
    make_chain(records, cursor->stack);
    put_name(records, records->thread.tid, records->thread.name);

    GString *out = records->out;
    const guint64 *chain = (const guint64 *)(gpointer)records->chain->data;
    guint length = records->chain->len;
    gboolean in_kernel = length && chain[0] == PERF_CONTEXT_KERNEL;
    gsize start = vp_perf_begin_record(out, PERF_RECORD_SAMPLE,
                                       in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    vp_perf_put_u64(out, records->event_id);
    vp_perf_put_u64(out, length ? chain[1] : 0);
    put_ids(out, records->thread.pid, records->thread.tid);
    vp_perf_put_u64(out, records->time_ns);
    vp_perf_put_u64(out, records->cpu);
    vp_perf_put_u64(out, cursor->period);
    vp_perf_put_u64(out, length);
    g_string_append_len(out, records->chain->data, (gssize)(length * sizeof *chain));
    vp_perf_end_record(out, start);
}

static guint64 first_event_id(const VpSelection *selection)
{
    return vp_perf_event_id(selection->event == VP_ALL_EVENTS ? 0 : selection->event);
}

/* At one time, a thread leaves a core before the next gets it. */
static int compare_switches(gconstpointer a, gconstpointer b)
{
    const Switch *one = a, *other = b;
    return VP_COMPARE(one->time_ns, other->time_ns) ?: VP_COMPARE(other->misc, one->misc);
}

/* A pair for each recorded wait, as the filter clips it. */
static GArray *list_switches(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    GArray *switches = g_array_new(FALSE, FALSE, sizeof(Switch));
    if (!vp_profile_has_states(profile))
        return switches;
    g_auto(VpLives) lives = vp_lives_make(profile, selection->filter);
    while (vp_lives_next(&lives)) {
        gboolean is_away = FALSE;
        for (guint32 i = 0; i < lives.stints.len; i++) {
            const VpStint *stint = &lives.stints.at[i];
            if (!stint->spell || stint->state == VP_STATE_RUNNING)
                continue;
            const VpStint *next = i + 1 < lives.stints.len ? stint + 1 : NULL;
            if (!is_away) {
                const VpSpell *run =
                    i && stint[-1].to_ns == stint->from_ns ? stint[-1].spell : NULL;
                Switch out = {stint->from_ns, stint->thread, (run ?: stint->spell)->cpu,
                              PERF_RECORD_MISC_SWITCH_OUT};
                if (vp_spell_reason(profile, stint->spell)->kind == VP_REASON_PREEMPTED)
                    out.misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
                g_array_append_val(switches, out);
            }
            is_away = next && next->from_ns == stint->to_ns && next->spell &&
                      next->state != VP_STATE_RUNNING;
            if (!is_away)
                g_array_append_vals(switches,
                                    &(Switch){stint->to_ns, stint->thread, stint->spell->cpu}, 1);
        }
    }
    g_array_sort(switches, compare_switches);
    return switches;
}

static void put_switches_until(VpWriter *writer, Records *records, guint64 time_ns)
{
    for (; records->switches_put < records->switches->len && vp_writer_spill(writer);
         records->switches_put++) {
        const Switch *change = &g_array_index(records->switches, Switch, records->switches_put);
        if (change->time_ns > time_ns)
            return;
        records->thread = vp_sample_thread(records->selection->profile, change->thread);
        records->time_ns = change->time_ns;
        records->cpu = change->cpu == VP_CPU_UNKNOWN ? 0 : change->cpu;
        records->event_id = first_event_id(records->selection);
        mapped_binaries(records);
        put_name(records, records->thread.tid, records->thread.name);
        end_with_sample_id(records,
                           vp_perf_begin_record(records->out, PERF_RECORD_SWITCH, change->misc));
    }
}

/* As one record at the end, since perf only adds them up. */
static void put_losses(Records *records)
{
    const VpProfile *profile = records->selection->profile;
    guint64 lost = 0;
    for (guint32 i = 0; i < profile->losses.len; i++)
        if (profile->losses.at[i].kind == VP_LOSS_RING ||
            profile->losses.at[i].kind == VP_LOSS_LINK)
            lost += profile->losses.at[i].count;
    if (lost == 0)
        return;
    gsize start = vp_perf_begin_record(records->out, PERF_RECORD_LOST, 0);
    vp_perf_put_u64(records->out, records->event_id);
    vp_perf_put_u64(records->out, lost);
    end_with_sample_id(records, start);
}

void vp_perf_write_records(VpWriter *writer, const VpSelection *selection,
                           const VpPerfLayout *layout)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mapped = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(guint64));
    GString *out = writer->text;
    g_autoptr(GArray) switches = list_switches(selection);
    Records records = {selection, layout, out, names, mapped, chain, switches};
    records.event_id = first_event_id(selection);

    for (guint32 i = 0; i < layout->binary_count; i++)
        if (selection->profile->binaries.at[i].kind == VP_BINARY_KERNEL)
            put_maps(&records, i);
    VpSampleCursor cursor = vp_sample_cursor_make(selection);
    while (vp_writer_advance(writer, cursor.steps, cursor.step_count) &&
           vp_sample_cursor_next(&cursor)) {
        put_switches_until(writer, &records, cursor.time_ns);
        put_sample(&records, &cursor);
        /* Records are in time order, so readers need not hold them all to sort them. */
        if (cursor.steps % SAMPLES_PER_ROUND == 0)
            vp_perf_end_record(out, vp_perf_begin_record(out, VP_RECORD_FINISHED_ROUND, 0));
    }
    put_switches_until(writer, &records, G_MAXUINT64);
    put_losses(&records);
    /* perf takes an empty data section for the mark of a recorder that was killed. */
    vp_perf_end_record(out, vp_perf_begin_record(out, VP_RECORD_FINISHED_ROUND, 0));
}
