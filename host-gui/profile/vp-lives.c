/* A life reaches from the first sign of a thread to the last. Its waits lie in it as they were laid
 * out, and the time between them is running time. So the states add up to the life, and ready and
 * blocked to the waits, whatever was lost. Where the spells bear that out, it is measured:
 *
 *     waits     |-- read --|      |------ read, estimated ------|     |-- [unsampled] --|
 *     spells    |blocked|rd| run  |
 *     stints    |blocked|rd| run  |      blocked ?       | rd ? |run ?|  blocked ? | rd ?|
 *
 * Any other wait is split as the thread's measured ones with that stack are, or else as all its
 * measured ones. */
#include "vp-lives.h"

#include "vp-bisect.h"
#include "vp-loops.h"
#include "vp-pauses.h"
#include "vp-states.h"

#include <linux/perf_event.h>

/* How a thread's measured waits with one stack went. The first of the table is for all stacks. */
typedef struct VpHabit {
    guint32 stack;
    guint64 ready_ns, all_ns, fault_ns, idle_ns;
} Habit;

/* How well its samples tell where running time went; 0 if not at all. */
static int rank_as_clock(const VpEvent *event)
{
    if (!vp_event_follows_cpu(event))
        return 0;
    if (event->unit == VP_UNIT_NANOSECONDS)
        return 3;
    return event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES ? 2 : 1;
}

static guint32 choose_cpu_event(const VpProfile *profile)
{
    g_autofree guint8 *has_samples = g_new0(guint8, profile->events.len);
    for (guint32 i = 0; i < profile->samples.len; i++)
        has_samples[profile->samples.at[i].event] = TRUE;
    guint32 best = VP_NONE;
    int best_rank = 0;
    for (guint32 i = 0; i < profile->events.len; i++) {
        int rank = has_samples[i] ? rank_as_clock(&profile->events.at[i]) : 0;
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static void order_samples(VpLives *lives)
{
    const VpProfile *profile = lives->profile;
    const VpSample *samples = profile->samples.at;
    guint32 *starts = lives->starts = g_new0(guint32, profile->threads.len + 2);
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (samples[i].event == lives->waits || samples[i].event == lives->cpu_event)
            starts[profile->first_names[samples[i].thread] + 2]++;
    for (guint32 i = 0; i < profile->threads.len; i++)
        starts[i + 2] += starts[i + 1];
    lives->order = g_new(guint32, starts[profile->threads.len + 1]);
    for (guint32 i = 0; i < profile->samples.len; i++)
        if (samples[i].event == lives->waits || samples[i].event == lives->cpu_event)
            lives->order[starts[profile->first_names[samples[i].thread] + 1]++] = i;
}

/* As the recorder's own, in a recording of the whole system: it left its core, but has no wait. */
static gboolean has_only_turns(const VpLives *lives, guint32 thread, guint lost_stretches)
{
    const VpProfile *profile = lives->profile;
    for (guint32 i = lives->starts[thread]; i < lives->starts[thread + 1]; i++)
        if (profile->samples.at[lives->order[i]].event == lives->waits)
            return FALSE;
    VpSpells spells = vp_states_spells(profile, thread, VP_ALL_TIME);
    guint32 gaps = 0;
    for (guint32 i = 1; i < spells.len; i++)
        gaps += spells.at[i - 1].to_ns < spells.at[i].from_ns;
    return gaps > lost_stretches;
}

/* A thread that ran once and ended may have no sample. Its process shows that it was recorded. */
static void choose_threads(VpLives *lives, const VpFilter *filter)
{
    const VpProfile *profile = lives->profile;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < profile->threads.len; i++)
        if (lives->starts[i] < lives->starts[i + 1])
            g_hash_table_add(pids, GINT_TO_POINTER(profile->threads.at[i].pid));
    lives->wanted = g_new0(guint8, profile->threads.len);
    g_autofree guint8 *has_paused = g_new0(guint8, profile->threads.len);
    for (guint32 i = 0; i < profile->pauses.len; i++)
        has_paused[profile->first_names[profile->pauses.at[i].thread]] = TRUE;
    g_autoptr(GArray) lost =
        vp_profile_list_losses(profile, 1 << VP_LOSS_STATES | 1 << VP_LOSS_UNWATCHED);
    g_autofree guint8 *is_left_out = g_new0(guint8, profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++)
        is_left_out[i] =
            profile->first_names[i] == i && !has_paused[i] && has_only_turns(lives, i, lost->len);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        const VpThread *thread = &profile->threads.at[i];
        guint32 first = profile->first_names[i];
        if (is_left_out[first])
            continue;
        if (lives->starts[first] < lives->starts[first + 1] || has_paused[first] ||
            (g_hash_table_contains(pids, GINT_TO_POINTER(thread->pid)) &&
             vp_states_spells(profile, i, VP_ALL_TIME).len == 1))
            lives->wanted[first] |= vp_filter_admits_thread(filter, thread);
    }
}

VpLives vp_lives_make(const VpProfile *profile, const VpFilter *filter)
{
    guint64 room_ns = G_MAXUINT64 - profile->start_ns;
    VpLives lives = {.waits = vp_profile_wait_event(profile),
                     .cpu_event = choose_cpu_event(profile),
                     .profile = profile,
                     .range = {profile->start_ns + MIN(filter->from_ns, room_ns),
                               profile->start_ns + MIN(filter->to_ns, room_ns)},
                     .cover = vp_zone_cover_new(profile, filter)};
    order_samples(&lives);
    choose_threads(&lives, filter);
    return lives;
}

void vp_lives_clear(VpLives *lives)
{
    g_clear_pointer(&lives->cover, vp_zone_cover_free);
    g_free(lives->windows.at);
    g_free(lives->stints.at);
    g_free(lives->wanted);
    g_free(lives->order);
    g_free(lives->starts);
    g_free(lives->habits.at);
    vp_id_index_clear(&lives->habit_index);
}

static gboolean is_fault(const VpProfile *profile, const VpSpell *spell)
{
    return spell->state == VP_STATE_BLOCKED &&
           vp_spell_reason(profile, spell)->kind == VP_REASON_PAGE_FAULT;
}

static gboolean same_habit(gconstpointer table, guint32 id, gconstpointer stack)
{
    return ((const Habit *)table)[id].stack == *(const guint32 *)stack;
}

static void learn_habits(VpLives *lives)
{
    VpSpells spells = vp_states_spells(lives->profile, lives->thread, VP_ALL_TIME);
    vp_table_add(lives->habits, (Habit){VP_NONE});
    for (const VpSpell *spell = spells.at; spell && spell < spells.at + spells.len; spell++) {
        if (spell->state == VP_STATE_RUNNING)
            continue;
        guint32 id =
            vp_id_index_intern(&lives->habit_index, vp_id_hash(spell->stack, 0), same_habit,
                               lives->habits.at, &spell->stack, lives->habits.len);
        if (id == lives->habits.len)
            vp_table_add(lives->habits, (Habit){spell->stack});
        guint64 length_ns = spell->to_ns - spell->from_ns;
        guint64 ready_ns = spell->state == VP_STATE_READY ? length_ns : 0;
        Habit *all = &lives->habits.at[0], *own = &lives->habits.at[id];
        all->all_ns += length_ns;
        all->ready_ns += ready_ns;
        own->all_ns += length_ns;
        own->ready_ns += ready_ns;
        own->idle_ns += vp_spell_is_idle(lives->profile, spell) ? length_ns : 0;
        own->fault_ns += is_fault(lives->profile, spell) ? length_ns : 0;
    }
}

guint32 vp_lives_window_after(const VpLives *lives, guint64 time_ns)
{
    return VP_BISECT(i, 0, lives->windows.len, lives->windows.at[i].to_ns <= time_ns);
}

static void add_stint(VpLives *lives, VpStint stint)
{
    const VpInterval *windows = lives->windows.at, time = {stint.from_ns, stint.to_ns};
    if (time.from_ns >= time.to_ns)
        return;
    for (guint32 i = vp_lives_window_after(lives, time.from_ns);
         i < lives->windows.len && windows[i].from_ns < time.to_ns; i++) {
        stint.from_ns = MAX(time.from_ns, windows[i].from_ns);
        stint.to_ns = MIN(time.to_ns, windows[i].to_ns);
        vp_table_add(lives->stints, stint);
    }
}

/* For a part that no spell bears out. */
static void estimate(VpLives *lives, VpStint stint)
{
    const VpProfile *profile = lives->profile;
    stint.is_estimated = vp_profile_has_states(profile) ||
                         vp_profile_event(profile, lives->waits)->flags & VP_EVENT_ESTIMATED;
    if (!stint.wait || stint.from_ns >= stint.to_ns) {
        add_stint(lives, stint);
        return;
    }
    if (!lives->habits.len)
        learn_habits(lives);
    guint32 id = vp_id_index_find(&lives->habit_index, vp_id_hash(stint.wait->stack, 0), same_habit,
                                  lives->habits.at, &stint.wait->stack);
    const Habit *habit = &lives->habits.at[id == VP_NONE ? 0 : id];
    VpStint ready = stint;
    ready.state = VP_STATE_READY;
    ready.from_ns = stint.to_ns -=
        habit->all_ns ? vp_scale(stint.to_ns - stint.from_ns, habit->ready_ns, habit->all_ns) : 0;
    guint64 half_ns = (habit->all_ns - habit->ready_ns) / 2;
    stint.is_fault = habit->fault_ns > half_ns;
    stint.is_idle = habit->idle_ns > half_ns || !vp_profile_has_states(profile);
    add_stint(lives, stint);
    add_stint(lives, ready);
}

/* Fills a wait, or with NULL the time between two. `spells` are those that had not ended before. */
static void fill(VpLives *lives, VpSpells *spells, VpInterval time, guint32 thread,
                 const VpSample *wait)
{
    VpStint rest = {time.from_ns, .wait = wait, .thread = thread,
                    .state = wait ? VP_STATE_BLOCKED : VP_STATE_RUNNING};
    for (; spells->len && spells->at->from_ns < time.to_ns; spells->at++, spells->len--) {
        const VpSpell *spell = spells->at;
        VpStint seen = {MAX(spell->from_ns, time.from_ns),
                        MIN(spell->to_ns, time.to_ns),
                        wait,
                        spell,
                        thread,
                        spell->state,
                        .is_idle = vp_spell_is_idle(lives->profile, spell),
                        .is_fault = is_fault(lives->profile, spell)};
        if (seen.from_ns < seen.to_ns && !(wait && spell->state == VP_STATE_RUNNING)) {
            rest.to_ns = seen.from_ns;
            estimate(lives, rest);
            add_stint(lives, seen);
            rest.from_ns = seen.to_ns;
        }
        if (spell->to_ns > time.to_ns)
            break;
    }
    rest.to_ns = time.to_ns;
    estimate(lives, rest);
}

static VpInterval find_extent(const VpLives *lives, VpSpells spells)
{
    const VpProfile *profile = lives->profile;
    VpInterval time = {G_MAXUINT64, 0};
    if (spells.len)
        time = (VpInterval){spells.at[0].from_ns, spells.at[spells.len - 1].to_ns};
    /* Where nothing else tells, a thread had run for a period by its first sample. */
    gboolean looks_back = !spells.len && lives->cpu_event != VP_NONE &&
                          profile->events.at[lives->cpu_event].unit == VP_UNIT_NANOSECONDS;
    for (guint32 i = 0; i < lives->sample_count; i++) {
        const VpSample *sample = &profile->samples.at[lives->samples[i]];
        gboolean waits = sample->event == lives->waits;
        if (!waits && sample->end == VP_WALK_UNSAMPLED)
            continue;
        guint64 back_ns = looks_back && !waits && i == 0 ? MIN(sample->period, sample->time_ns) : 0;
        time.from_ns = MIN(time.from_ns, sample->time_ns - back_ns);
        time.to_ns = MAX(time.to_ns, sample->time_ns + (waits ? sample->period : !spells.len));
    }
    time.to_ns = CLAMP(time.to_ns, profile->start_ns, profile->end_ns);
    time.from_ns = CLAMP(time.from_ns, profile->start_ns, time.to_ns);
    return time;
}

static void open_windows(VpLives *lives, VpInterval life)
{
    const VpInterval *open = &life;
    guint32 count = !lives->cover;
    if (lives->cover && lives->profile->threads.at[lives->thread].tid >= 0)
        open = vp_zone_cover_from(lives->cover, lives->thread, 0, &count);
    for (guint32 i = 0; i < count; i++) {
        VpInterval window = {MAX(MAX(life.from_ns, lives->range.from_ns), open[i].from_ns),
                             MIN(MIN(life.to_ns, lives->range.to_ns), open[i].to_ns)};
        if (window.from_ns < window.to_ns)
            vp_table_add(lives->windows, window);
    }
}

static void live(VpLives *lives)
{
    const VpProfile *profile = lives->profile;
    VpSpells spells = vp_states_spells(profile, lives->thread, VP_ALL_TIME);
    VpInterval life = find_extent(lives, spells);
    open_windows(lives, life);
    if (!lives->windows.len)
        return;
    /* An entry such as [ended threads] stands for several, whose running time is their own. */
    gboolean is_one = profile->threads.at[lives->thread].tid > 0;
    guint64 at_ns = life.from_ns;
    guint32 name = spells.len ? spells.at[spells.len - 1].thread : lives->thread;
    for (guint32 i = 0; i < lives->sample_count; i++) {
        const VpSample *sample = &profile->samples.at[lives->samples[i]];
        name = sample->thread;
        if (sample->event != lives->waits)
            continue;
        if (is_one)
            fill(lives, &spells, (VpInterval){at_ns, sample->time_ns}, name, NULL);
        at_ns = sample->time_ns + sample->period;
        fill(lives, &spells, (VpInterval){sample->time_ns, at_ns}, name, sample);
    }
    if (is_one)
        fill(lives, &spells, (VpInterval){at_ns, life.to_ns}, name, NULL);
}

gboolean vp_lives_next(VpLives *lives)
{
    while (lives->next < lives->profile->threads.len) {
        guint32 thread = lives->thread = lives->next++;
        if (!lives->wanted[thread])
            continue;
        lives->sample_count = lives->starts[thread + 1] - lives->starts[thread];
        lives->samples = lives->sample_count ? &lives->order[lives->starts[thread]] : NULL;
        lives->windows.len = lives->stints.len = lives->habits.len = 0;
        vp_id_index_clear(&lives->habit_index);
        live(lives);
        if (lives->stints.len)
            return TRUE;
    }
    return FALSE;
}
