/* Each process is judged over its own life, which may be far shorter than the recording. One that
 * comes and goes beside others is not: whatever it keeps, the machine has back a moment later. */
#include "vp-leaks-private.h"

/* A process that lives this long is judged, however long the recording is. */
#define LONG_LIFE_NS 30e9

typedef struct {
    guint32 thread;
    guint64 reborn_ns; /* when an earlier program with its pid ended, or 0 */
    guint64 exit_ns;   /* or 0 */
    VpInterval seen;
    guint32 judged; /* its index among those that are, or VP_NONE */
} Life;

typedef struct {
    const VpProfile *profile;
    VpInterval range; /* both ends count */
    VP_TABLE(Life) lives;
    guint32 *thread_lives; /* by thread; VP_NONE for those that the filter leaves out */
    guint32 *track_lives;  /* by track; VP_NONE for all but resident heaps */
    gboolean have_all_ended;
} Census;

static void list_lives(Census *census, const VpFilter *filter)
{
    const VpProfile *profile = census->profile;
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL); /* plus one */
    census->thread_lives = g_new(guint32, profile->threads.len);
    for (guint32 id = 0; id < profile->threads.len; id++) {
        const VpThread *thread = &profile->threads.at[id];
        gpointer key = GINT_TO_POINTER(thread->pid);
        gboolean is_admitted = vp_filter_admits_thread(filter, thread);
        if (is_admitted && !g_hash_table_contains(by_pid, key)) {
            vp_table_add(census->lives, ((Life){id, .seen = {G_MAXUINT64, 0}, .judged = VP_NONE}));
            g_hash_table_insert(by_pid, key, GUINT_TO_POINTER(census->lives.len));
        }
        census->thread_lives[id] =
            is_admitted ? GPOINTER_TO_UINT(g_hash_table_lookup(by_pid, key)) - 1 : VP_NONE;
    }
    census->track_lives = g_new(guint32, profile->tracks.len);
    for (guint32 id = 0; id < profile->tracks.len; id++) {
        const VpTrack *track = &profile->tracks.at[id];
        gpointer life = g_hash_table_lookup(by_pid, GINT_TO_POINTER((gint32)track->index));
        census->track_lives[id] =
            track->kind == VP_TRACK_RESIDENT_HEAP ? GPOINTER_TO_UINT(life) - 1 : VP_NONE;
    }
}

static Life *life_of(const Census *census, guint32 index)
{
    return index < census->lives.len ? &census->lives.at[index] : NULL;
}

static void see(Life *life, guint64 time_ns)
{
    if (time_ns >= life->reborn_ns)
        life->seen = (VpInterval){MIN(life->seen.from_ns, time_ns), MAX(life->seen.to_ns, time_ns)};
}

static gboolean went_with_its_program(const VpBlock *block)
{
    return block->ended_ns != VP_STILL_LIVE &&
           (block->ending == VP_FREE_EXIT || block->ending == VP_FREE_EXEC);
}

static void measure_lives(Census *census)
{
    const VpProfile *profile = census->profile;
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        Life *life = life_of(census, census->thread_lives[block->thread]);
        if (!life)
            continue;
        if (life->exit_ns && block->born_ns > life->exit_ns)
            *life =
                (Life){.reborn_ns = life->exit_ns + 1, .seen = {G_MAXUINT64, 0}, .judged = VP_NONE};
        life->thread = block->thread;
        see(life, block->born_ns);
        if (block->ended_ns != VP_STILL_LIVE)
            see(life, block->ended_ns);
        if (went_with_its_program(block))
            life->exit_ns = MAX(life->exit_ns, block->ended_ns);
    }
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        Life *life = life_of(census, census->track_lives[reading->track]);
        if (life && !life->exit_ns)
            see(life, reading->time_ns);
        else if (life)
            see(life, MIN(reading->time_ns, life->exit_ns));
    }
}

static gboolean is_seen(const Life *life)
{
    return life->seen.from_ns <= life->seen.to_ns;
}

static gboolean has_ended(const Census *census, const Life *life)
{
    return life->exit_ns || census->have_all_ended;
}

static VpInterval whole_life(const Census *census, const Life *life)
{
    return (VpInterval){life->seen.from_ns,
                        has_ended(census, life) ? life->seen.to_ns : census->profile->end_ns};
}

static gboolean is_short(const Census *census, const Life *life)
{
    const VpProfile *profile = census->profile;
    for (guint32 i = 0; i < profile->triggers.len; i++)
        if (profile->triggers.at[i].pid == profile->threads.at[life->thread].pid)
            return FALSE;
    double span_ns = (double)(profile->end_ns - profile->start_ns);
    return vp_span_ns(whole_life(census, life)) < MIN(LONG_LIFE_NS, span_ns / 2);
}

/* The first of `processes` is for the brief ones. Beside them, a young one is likely the next. */
static void choose_judged(Census *census, VpHeapProcesses *processes)
{
    const VpProfile *profile = census->profile;
    guint32 seen = 0, brief = 0;
    for (guint32 i = 0; i < census->lives.len; i++) {
        const Life *life = &census->lives.at[i];
        seen += is_seen(life);
        brief += is_seen(life) && has_ended(census, life) && is_short(census, life);
    }
    vp_table_add(*processes, ((VpHeapProcess){-1, VP_NONE, TRUE, TRUE, census->range}));
    for (guint32 i = 0; i < census->lives.len; i++) {
        Life *life = &census->lives.at[i];
        VpInterval whole = whole_life(census, life);
        VpInterval time = {MAX(whole.from_ns, census->range.from_ns),
                           MIN(whole.to_ns, census->range.to_ns)};
        if (!is_seen(life) || time.from_ns >= time.to_ns ||
            (seen > 1 && brief && is_short(census, life)))
            continue;
        VpHeapProcess process = {
            profile->threads.at[life->thread].pid, life->thread, .time = time,
            .has_ended = has_ended(census, life) && time.to_ns == whole.to_ns,
            .oldest_ns = census->range.from_ns == profile->start_ns ? whole.from_ns : time.from_ns};
        life->judged = vp_table_add(*processes, process);
    }
}

/* A program that frees its containers as it ends has grown no less until then. */
static void leave_out_teardown(VpHeapProcess *process)
{
    VpCurve curve;
    vp_curve_measure(&curve, &process->blocks, process->time, 0, VP_CHANCE_OF_SAMPLING);
    guint peak = VP_CURVE_STEPS;
    for (guint point = peak;
         point > VP_CURVE_STEPS / 2 && curve.level[point - 1] >= curve.level[point]; point--)
        peak = curve.level[point - 1] > curve.level[point] ? point - 1 : peak;
    guint64 to_ns = MAX(vp_span_point_ns(process->time, peak - 1), process->time.from_ns + 1);
    guint64 torn_ns = vp_span_point_ns(process->time, MIN(peak + 1, VP_CURVE_STEPS));
    double fall = -vp_curve_gain_since(&curve, peak), refilled = 0;
    guint32 count = process->blocks.len;
    for (; count && process->blocks.at[count - 1]->born_ns > to_ns; count--) {
        const VpBlock *block = process->blocks.at[count - 1];
        refilled +=
            block->born_ns > torn_ns && vp_block_lasts(block, process) ? (double)block->bytes : 0;
    }
    /* A few frees after which it only rests are no teardown. */
    if (fall <= curve.level[peak] / (peak < VP_CURVE_STEPS - 2 ? 5 : 100) || refilled > fall / 20)
        return;
    process->time.to_ns = to_ns;
    process->blocks.len = count;
}

static void hand_out(const Census *census, VpHeapProcesses *processes)
{
    const VpProfile *profile = census->profile;
    for (guint32 i = 0; i < profile->blocks.len; i++) {
        const VpBlock *block = &profile->blocks.at[i];
        const Life *life = life_of(census, census->thread_lives[block->thread]);
        if (!life || block->born_ns > census->range.to_ns ||
            block->ended_ns < census->range.from_ns)
            continue;
        gboolean is_judged = life->judged != VP_NONE && block->born_ns >= life->reborn_ns;
        vp_table_add(processes->at[is_judged ? life->judged : 0].blocks, block);
    }
    for (guint32 i = 1; i < processes->len; i++) {
        if (!processes->at[i].has_ended)
            continue;
        vp_heap_process_cut_stalls(&processes->at[i]);
        leave_out_teardown(&processes->at[i]);
    }
    for (guint32 i = 0; i < profile->readings.len; i++) {
        const VpReading *reading = &profile->readings.at[i];
        const Life *life = life_of(census, census->track_lives[reading->track]);
        VpHeapProcess *process =
            life && life->judged != VP_NONE ? &processes->at[life->judged] : NULL;
        /* One that is ending has no memory left. */
        if (process && reading->value > 0 && reading->time_ns >= process->time.from_ns &&
            reading->time_ns <= process->time.to_ns)
            vp_table_add(process->resident, *reading);
    }
}

VpHeapProcesses vp_heap_processes_find(const VpSelection *selection)
{
    const char *command_end = vp_profile_get_info(selection->profile, "command_end");
    Census census = {selection->profile,
                     {selection->start_ns, selection->start_ns + selection->duration_ns},
                     .have_all_ended = command_end && g_str_equal(command_end, "exit 0")};
    VpHeapProcesses processes = {0};
    list_lives(&census, selection->filter);
    measure_lives(&census);
    choose_judged(&census, &processes);
    hand_out(&census, &processes);
    g_free(census.lives.at);
    g_free(census.thread_lives);
    g_free(census.track_lives);
    return processes;
}

void vp_heap_processes_clear(VpHeapProcesses *processes)
{
    for (guint32 i = 0; i < processes->len; i++) {
        g_free(processes->at[i].blocks.at);
        g_free(processes->at[i].resident.at);
        g_free(processes->at[i].moved);
    }
    g_free(processes->at);
}
