/* A place in the code is unusual in a stretch if it has more of its time than one turn for each
 * period could explain. The rest is usual work, and each usual tick's worth of that is a turn. What
 * held the loop up is taken to come at the same point of each turn that it comes in:
 *
 *     usual tick    read plan
 *     stretch       read LOCK----------- plan | read plan | read LOCK----------- plan | read plan
 *
 * Where the usual work is itself what took long, the order of its places tells the turns apart.
 * Where that has none, or the work is too small to see, the next wake-up decides.
 * A loop that sleeps and keeps its schedule has made up for every period. Any other has run once
 * more. Neither has, if it rests longer than it would after such a turn. */
#include "vp-loop-turns.h"

#include "vp-loop-landmarks.h"

#include <math.h>

#define LEAST_WORK_NS 100e3
#define IN_TIME 1.15
#define UNUSUAL 1.5 /* times what the turns could explain */
/* Short turns that catch up are faster than usual, as they need not wake up. */
#define SHORT_TURN_NS 1e6
#define NEARLY_ALL 0.75

enum {
    MOST_TICKS_STUDIED = 256,
    LEAST_UNCUT = 3,
    LEAST_BY_LANDMARKS = 2, /* one tick may well do its work a second time */
    /* Memory must follow the file's size, whatever times it holds. */
    MOST_TURNS_A_WAIT = 64,
};

struct VpTurnFinder {
    const VpWaits *waits;
    const VpIdle *idle;
    const VpModes *modes;
    double allowance; /* of turns */
    guint cut, uncut; /* stretches whose work showed several turns, and one */
    /* Once studied. */
    GHashTable *usual; /* by key_of(): its time in a usual tick */
    double usual_time;
    VpLandmarks landmarks;
    guint32 home; /* the stack within which the loop's function runs, or VP_NONE */
    guint32 rest; /* and the call in it that leads to the idle wait */
};

VpTurnFinder *vp_turn_finder_new(const VpWaits *waits, const VpIdle *idle, const VpModes *modes)
{
    VpTurnFinder finder = {waits, idle, modes, (double)MOST_TURNS_A_WAIT * idle->waits.len,
                           .home = VP_NONE};
    return g_memdup2(&finder, sizeof finder);
}

void vp_turn_finder_free(VpTurnFinder *finder)
{
    g_clear_pointer(&finder->usual, g_hash_table_unref);
    g_free(finder);
}

static GHashTable *times_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static double time_of(GHashTable *times, gpointer key)
{
    const double *time = g_hash_table_lookup(times, key);
    return time ? *time : 0;
}

static void add_time(GHashTable *times, gpointer key, double more)
{
    double *time = g_hash_table_lookup(times, key);
    if (!time)
        g_hash_table_insert(times, key, time = g_new0(double, 1));
    *time += more;
}

/* The innermost frame in the binary of the loop's function, so that the libraries which slow code
 * calls are no places of their own. */
static guint32 place_of(const VpTurnFinder *finder, guint32 stack)
{
    const VpProfile *profile = finder->waits->profile;
    guint32 place = finder->home == VP_NONE ? VP_NONE : stack;
    while (place != VP_NONE && vp_profile_stack_function(profile, place)->binary !=
                                   vp_profile_stack_function(profile, finder->rest)->binary)
        place = profile->stacks.at[place].parent;
    return place == VP_NONE ? stack : place;
}

/* NULL for ready time, and for running that no sample tells of. */
static gpointer key_of(const VpTurnFinder *finder, const VpMark *mark)
{
    gboolean is_blocked = mark->state == VP_STATE_BLOCKED;
    if (!is_blocked && (mark->state == VP_STATE_READY || mark->stack == VP_NONE))
        return NULL;
    guint32 place = is_blocked ? mark->stack : place_of(finder, mark->stack);
    guint32 path = place == VP_NONE ? 0 : finder->waits->index->paths[place];
    return GUINT_TO_POINTER(path << 2 | 2 | (guint32)is_blocked);
}

static gboolean lies_within(const VpProfile *profile, guint32 stack, guint32 outer)
{
    return outer <= stack && stack < profile->stack_ends[outer];
}

static void widen_home(VpTurnFinder *finder, guint32 stack)
{
    const VpProfile *profile = finder->waits->profile;
    if (!finder->idle->site.is_whole || (stack = vp_stack_user_part(profile, stack)) == VP_NONE)
        return;
    guint32 common = finder->idle->site.stack, call = VP_NONE;
    for (; common != VP_NONE && !lies_within(profile, stack, common);
         call = common, common = profile->stacks.at[common].parent)
        if (profile->calls[common].function == profile->calls[stack].function)
            return; /* on the way into the wait */
    if (call != VP_NONE && common < finder->home) {
        finder->home = common;
        finder->rest = call;
    }
}

/* Whether the tick after the wait is sure to be one turn. */
static gboolean is_usual(const VpRhythm *rhythm, const VpWait *wait, const VpWait *before)
{
    return !rhythm->period || vp_rhythm_drifts(rhythm) ||
           (wait[1].from - wait->woken <= rhythm->period &&
            (!before || wait->woken - before->woken <= IN_TIME * rhythm->period));
}

static void add_visits(const VpTurnFinder *finder, const VpMark *marks, guint32 count,
                       VpVisits *visits)
{
    for (const VpMark *mark = marks; count--; mark++)
        if (mark->state != VP_STATE_READY)
            vp_table_add(*visits,
                         ((VpVisit){mark->from, mark->to, GPOINTER_TO_UINT(key_of(finder, mark))}));
}

/* `ends` has for each tick the count of marks up to its end. */
static VpLandmarks find_landmarks(const VpTurnFinder *finder, const GArray *marks, GArray *ends)
{
    VpVisits visits = {0};
    for (guint32 i = 0, from = 0; i < ends->len && marks->len; i++) {
        guint32 *end = &g_array_index(ends, guint32, i);
        add_visits(finder, &g_array_index(marks, VpMark, from), *end - from, &visits);
        from = *end;
        *end = visits.len;
    }
    VpLandmarks landmarks = vp_landmarks_find(&visits, ends);
    g_free(visits.at);
    return landmarks;
}

/* Ticks may be shorter than the time between samples, so those share out all the running time. */
static void study(VpTurnFinder *finder)
{
    const VpWaitList *list = &finder->idle->waits;
    g_autoptr(GHashTable) samples = times_new();
    finder->usual = times_new();
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(VpMark));
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(guint32));
    double ticks = 0, running = 0, sampled = 0;
    /* An odd stride meets both of two ticks that alternate. */
    for (guint32 i = 0; i + 1 < list->len; i += (list->len / MOST_TICKS_STUDIED) | 1) {
        const VpWait *wait = &list->at[i];
        if (!is_usual(&finder->modes->at[finder->modes->by_wait[i]], wait, i ? wait - 1 : NULL))
            continue;
        ticks++;
        g_autoptr(GArray) of_tick = vp_waits_list_marks(finder->waits, wait->to, wait[1].from);
        g_array_append_vals(marks, of_tick->data, of_tick->len);
        g_array_append_val(ends, marks->len);
    }
    for (guint i = 0; i < marks->len; i++)
        widen_home(finder, g_array_index(marks, VpMark, i).stack);
    finder->landmarks = find_landmarks(finder, marks, ends);
    for (guint i = 0; i < marks->len; i++) {
        const VpMark *mark = &g_array_index(marks, VpMark, i);
        gpointer key = key_of(finder, mark);
        finder->usual_time += mark->state == VP_STATE_READY ? 0 : mark->to - mark->from;
        running += mark->state == VP_STATE_RUNNING ? mark->to - mark->from : 0;
        sampled += key && mark->state == VP_STATE_RUNNING;
        if (key && mark->state == VP_STATE_RUNNING)
            add_time(samples, key, 1);
        else if (key)
            add_time(finder->usual, key, mark->to - mark->from);
    }
    GHashTableIter each;
    gpointer key, time;
    for (g_hash_table_iter_init(&each, samples); g_hash_table_iter_next(&each, &key, &time);)
        add_time(finder->usual, key, *(double *)time / sampled * running);
    for (g_hash_table_iter_init(&each, finder->usual); g_hash_table_iter_next(&each, &key, &time);)
        *(double *)time /= ticks;
    finder->usual_time /= MAX(ticks, 1);
}

gboolean vp_turns_have_left(VpTurnFinder *finder, guint32 stack)
{
    if (!finder->usual)
        study(finder);
    const VpProfile *profile = finder->waits->profile;
    stack = vp_stack_user_part(profile, stack);
    if (stack == VP_NONE || finder->home == VP_NONE || lies_within(profile, stack, finder->home))
        return FALSE;
    while (profile->stacks.at[stack].parent != VP_NONE)
        stack = profile->stacks.at[stack].parent;
    return !(vp_profile_stack_function(profile, stack)->flags & VP_FUNCTION_LABEL);
}

/* The usual work of a stretch. */
typedef struct {
    VP_TABLE(VpMark) parts;
    double time;
    double of_turn;      /* how much of it a turn has */
    gboolean is_crowded; /* only preemptions hold it up, and those come at any point */
    double blur;         /* by which the samples may misplace its ends */
} Work;

/* Running that no sample tells of was where it was preempted. */
static GArray *list_marks(const VpTurnFinder *finder, VpStretch stretch)
{
    GArray *list = vp_waits_list_marks(finder->waits, stretch.start, stretch.end);
    VpMark *marks = (VpMark *)list->data;
    for (guint i = 0; i + 1 < list->len; i++)
        if (marks[i].state == VP_STATE_RUNNING && marks[i].stack == VP_NONE &&
            marks[i + 1].state == VP_STATE_READY)
            marks[i].stack = marks[i + 1].stack;
    return list;
}

/* Only where no wait or other code held the loop up, as that might lie in either of two turns. */
static gboolean cut_by_landmarks(const VpTurnFinder *finder, const GArray *marks, double period,
                                 GArray *starts)
{
    if (!finder->landmarks.first)
        return FALSE;
    VpVisits visits = {0};
    add_visits(finder, (const VpMark *)marks->data, marks->len, &visits);
    double usual = 0, all = 0;
    for (guint32 i = 0; i < visits.len; i++) {
        double length = visits.at[i].to - visits.at[i].from;
        all += length;
        if (length < period && time_of(finder->usual, GUINT_TO_POINTER(visits.at[i].place)) > 0)
            usual += length;
    }
    if (usual >= NEARLY_ALL * all)
        vp_landmarks_cut(&finder->landmarks, &visits, starts);
    g_free(visits.at);
    if (starts->len < LEAST_BY_LANDMARKS)
        g_array_set_size(starts, 0);
    return starts->len > 0;
}

static Work find_work(const VpTurnFinder *finder, const GArray *list, double period, double most)
{
    const VpMark *marks = (VpMark *)list->data;
    g_autoptr(GHashTable) times = times_new();
    g_autoptr(GHashTable) unusual = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < list->len; i++)
        add_time(times, key_of(finder, &marks[i]), marks[i].to - marks[i].from);
    Work work = {.of_turn = finder->usual_time};
    double odd_running = 0, odd_samples = 0, odd = 0;
    guint preemptions = 0;
    for (guint i = 0; i < list->len; i++) {
        gpointer key = key_of(finder, &marks[i]);
        double usual = time_of(finder->usual, key), length = marks[i].to - marks[i].from;
        /* Such as a spin after the sleep, which a turn that catches up has not. */
        gboolean rests = finder->home != VP_NONE &&
                         lies_within(finder->waits->profile, marks[i].stack, finder->rest);
        if (key && (rests || time_of(times, key) > UNUSUAL * most * usual + period / 8)) {
            work.of_turn -= g_hash_table_add(unusual, key) ? usual : 0;
            odd += length;
            odd_running += marks[i].state == VP_STATE_RUNNING ? length : 0;
            odd_samples += marks[i].state == VP_STATE_RUNNING;
        } else if (marks[i].state != VP_STATE_READY) {
            work.time += length;
            vp_table_add(work.parts, marks[i]);
        } else {
            preemptions += length >= period / 4;
        }
    }
    work.is_crowded = preemptions > 1 && odd < period / 4;
    work.blur = odd_running / MAX(odd_samples, 1);
    return work;
}

/* Cuts `count` parts of work that no long hold-up divides. They begin so far into a turn, and end
 * so far into one. */
static void cut_parts(const VpMark *parts, guint32 count, double from, double to, double turn,
                      GArray *starts)
{
    double time = 0, passed = 0;
    for (guint32 i = 0; i < count; i++)
        time += parts[i].to - parts[i].from;
    double cuts = round((from + time - to) / turn), scale = time / MAX(cuts * turn + to - from, 1);
    for (guint32 i = 0, cut = 1; i < count && cut <= cuts;) {
        double start = parts[i].from + scale * (cut * turn - from) - passed;
        if (start <= parts[i].to || i + 1 == count) {
            g_array_append_val(starts, start);
            cut++;
        } else {
            passed += parts[i].to - parts[i].from;
            i++;
        }
    }
}

static void cut_by_work(const Work *work, VpStretch stretch, double period, double turn,
                        GArray *starts)
{
    const VpMark *parts = work->parts.at;
    guint32 count = work->parts.len;
    double from = 0, time = 0, phase = count && parts[0].from - stretch.due >= period / 4 ? 0 : -1;
    for (guint32 i = 0, first = 0; i < count; i++) {
        time += parts[i].to - parts[i].from;
        gboolean is_held_up =
            !work->is_crowded &&
            (i + 1 < count ? parts[i + 1].from : stretch.end) - parts[i].to >= period / 4;
        if (!is_held_up && i + 1 < count)
            continue;
        phase = phase < 0 ? MIN(time, turn) : phase;
        cut_parts(parts + first, i + 1 - first, from, is_held_up ? phase : turn, turn, starts);
        first = i + 1;
        from = phase;
    }
}

static void cut_by_wake_up(const VpTurnFinder *finder, const VpRhythm *rhythm, VpStretch stretch,
                           double most, GArray *starts)
{
    double room = stretch.end - MAX(stretch.start, stretch.due + rhythm->period);
    double last_turn = stretch.end - (stretch.next_due - rhythm->period);
    if (!stretch.next_due || stretch.next_due - stretch.end < LEAST_WORK_NS ||
        last_turn < rhythm->busy / 4)
        return;
    enum vp_reason_kind kind = finder->idle->site.kind;
    gboolean is_timed = rhythm->is_timed || kind == VP_REASON_TIMER;
    if (!is_timed && stretch.end - stretch.start <= rhythm->period)
        return;
    guint32 count =
        stretch.keeps_schedule && is_timed && kind != VP_REASON_TIMER ? (guint32)most - 1 : 1;
    double turn = stretch.keeps_schedule ? rhythm->busy : MIN(last_turn, 2 * rhythm->busy);
    turn = MIN(turn, room / (count + 0.1));
    for (; count > 0; count--)
        g_array_append_vals(starts, &(double){stretch.end - count * turn}, 1);
}

GArray *vp_turns_find(VpTurnFinder *finder, const VpRhythm *rhythm, VpStretch stretch)
{
    if (!finder->usual)
        study(finder);
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(double));
    double period = rhythm->period;
    double most = floor(((stretch.next_due ?: stretch.end + period) - stretch.due) / period + 0.25);
    most = MIN(most, MIN(finder->allowance, G_MAXINT32));
    if (most < 2)
        return starts;

    g_autoptr(GArray) marks = list_marks(finder, stretch);
    Work work = find_work(finder, marks, period, most);
    double held_up = stretch.end - stretch.due - work.time;
    if (cut_by_landmarks(finder, marks, period, starts)) {
        finder->cut++;
    } else if (work.of_turn >= MAX(LEAST_WORK_NS, work.blur) &&
               held_up >= (period - rhythm->busy) / 2 &&
               work.time <= UNUSUAL * most * work.of_turn) {
        gboolean made_up = work.of_turn < SHORT_TURN_NS && stretch.keeps_schedule &&
                           stretch.next_due && work.time >= NEARLY_ALL * most * work.of_turn;
        double turn = made_up ? work.time / most : MAX(work.of_turn, work.time / most);
        cut_by_work(&work, stretch, period, turn, starts);
        most = MIN(most, round(work.time / turn));
        *(most > 1 ? &finder->cut : &finder->uncut) += 1;
    } else {
        cut_by_wake_up(finder, rhythm, stretch, most, starts);
    }
    g_free(work.parts.at);
    /* A loop that has always waited for its next slot does not stop doing so. */
    if (finder->uncut > LEAST_UNCUT * MAX(finder->cut, 1))
        most = 1;

    /* The first turn was late, or the loop would have waited. */
    double *at = (double *)starts->data, last = MAX(stretch.start, stretch.due + period);
    guint kept = 0;
    for (guint i = 0; i < starts->len && kept + 1 < most; i++)
        if (at[i] >= last + 1 && at[i] < stretch.end)
            last = at[kept++] = floor(at[i]);
    finder->allowance -= kept;
    return g_array_set_size(starts, kept);
}
