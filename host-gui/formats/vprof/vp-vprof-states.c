/* Takes the states of threads: reasons, pauses, turns, holds and priorities. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

static gboolean may_add(VpVprofReader *reader, guint32 count)
{
    return vp_vprof_require(reader, count < VP_MAX_SAMPLES,
                            "it has over 50 million pauses, turns, holders or priorities");
}

static gboolean same_reason(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpReason *a = (const VpReason *)table + id, *b = wanted;
    return a->kind == b->kind && a->pid == b->pid && a->runtime_addr == b->runtime_addr &&
           a->call == b->call && a->object == b->object;
}

/* The recorder forgets reasons and defines them again, but equal ones get one id. */
static void take_reason(VpVprofReader *reader, VpReason reason)
{
    VpProfile *draft = reader->draft;
    if (!vp_vprof_require(reader, reader->reasons.len < VP_MAX_THREADS,
                          "it has over a million reasons for waits"))
        return;
    reason.call = vp_profile_intern(draft, reason.call);
    reason.object = vp_profile_intern(draft, reason.object);
    guint32 hash = vp_id_hash(reason.runtime_addr + (guintptr)reason.call + reason.kind,
                              (guintptr)reason.object + (guint32)reason.pid);
    guint32 id = vp_id_index_intern(&reader->reason_index, hash, same_reason, draft->reasons.at,
                                    &reason, draft->reasons.len);
    if (id == draft->reasons.len)
        vp_profile_add_reason(draft, &reason);
    vp_table_add(reader->reasons, id);
}

static void take_turn(VpVprofReader *reader, VpTurn turn)
{
    vp_vprof_require(reader, turn.from_ns <= turn.to_ns, "a turn ends before it starts");
    vp_vprof_require(reader, turn.cpu < VP_MAX_CORES, "a core's number is over 4,095");
    if (may_add(reader, reader->draft->turns.len))
        vp_table_add(reader->draft->turns, turn);
}

/* Moves `*time_ns` back by so much, but not beyond the start. */
static void step_back(VpVprofReader *reader, guint64 *time_ns, guint64 length_ns, guint64 start_ns)
{
    guint64 room_ns = *time_ns - start_ns;
    vp_vprof_require(reader, length_ns == VP_ALL_THE_REST || length_ns <= room_ns,
                     "a wake-up lies outside its pause");
    *time_ns -= MIN(length_ns, room_ns);
}

static void take_pause(VpVprofReader *reader, const struct vp_stored_pause *stored)
{
    const VpSample *sample =
        stored->has_sample ? vp_vprof_find_sample(reader, stored->sample) : NULL;
    if (stored->has_sample && !sample)
        return;
    VpPause pause = {sample ? sample->time_ns : stored->from_ns,
                     .thread = sample ? sample->thread : stored->thread, .reason = stored->reason,
                     .flags = stored->flags};
    if (!vp_vprof_require(reader,
                          g_uint64_checked_add(&pause.to_ns, pause.from_ns,
                                               sample ? sample->period : stored->length_ns),
                          "a pause ends before it starts"))
        return;
    pause.woken_by_ns = pause.to_ns;
    step_back(reader, &pause.woken_by_ns, stored->ready_ns, pause.from_ns);
    pause.asleep_until_ns = pause.woken_by_ns;
    step_back(reader, &pause.asleep_until_ns, stored->doubt_ns, pause.from_ns);

    while (reader->pause_ends.len <= pause.thread)
        vp_table_add(reader->pause_ends, 0);
    guint64 *end_ns = &reader->pause_ends.at[pause.thread];
    if (sample && stored->follows_turn &&
        vp_vprof_require(reader, *end_ns != 0, "a turn has no start"))
        take_turn(reader, (VpTurn){*end_ns, pause.from_ns, pause.thread, sample->cpu});
    *end_ns = pause.to_ns;
    if (may_add(reader, reader->draft->pauses.len))
        vp_table_add(reader->draft->pauses, pause);
}

void vp_vprof_take_state(VpVprofReader *reader, const struct vp_entry *entry)
{
    VpProfile *draft = reader->draft;
    if (entry->type == VP_CHUNK_REASONS)
        take_reason(reader, entry->reason);
    else if (entry->type == VP_CHUNK_PAUSES)
        take_pause(reader, &entry->pause);
    else if (entry->type == VP_CHUNK_TURNS)
        take_turn(reader, entry->turn);
    else if (entry->type == VP_CHUNK_HOLDS && may_add(reader, draft->holds.len))
        vp_table_add(draft->holds, entry->hold);
    else if (entry->type == VP_CHUNK_PRIORITIES && may_add(reader, draft->priorities.len))
        vp_table_add(draft->priorities, entry->priority);
}
