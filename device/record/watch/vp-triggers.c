/* A catch is saved a moment after its trigger, and takes along all that are pulled meanwhile. Each
 * of those puts it off a little, up to a limit. A kind of trigger has three such prompt catches,
 * and earns another for each rest, which is as long as a catch's past. Once they are used up, or a
 * catch has been put off to the limit, that kind waits for its next rest:
 *
 *     triggers   x     x    x   xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
 *     catches     |     |    |            |              |              |
 *
 * So a storm makes one catch a rest. The user's own never wait. A loop that is late all day is then
 * given a pause, twice as long each time, in which its late ticks are only counted. */
#include "vp-triggers.h"

#include "vp-crc32.h"
#include "vp-time.h"

#define MOMENT VP_SECOND
#define LONGEST_DELAY (8 * VP_SECOND)
#define LEAST_REST (10 * VP_SECOND)
#define LONGEST_REST (60 * VP_SECOND)
#define LONGEST_PAUSE (3600 * VP_SECOND)
/* A level must fall this far below its bound before it can pass it again. */
#define REARMING_PART 0.95

enum {
    PROMPT_CATCHES = 3,
    MOST_ALIKE = 4, /* in one catch; more are counted */
    /* Late ticks leave this many entries to the graver kinds. */
    RESERVED = 16,
    SUBJECTS = 128,
    NEW_FOR_CATCHES = 3,
    HABITUAL_PULLS = 8,
    FIRST_PAUSE_RESTS = 4,
};

/* What has been saved of one kind and subject. */
struct past {
    uint32_t key;
    uint64_t catches, pulls;
    int64_t worst; /* since its previous pause began */
    uint64_t pause_ns, paused_until;
    uint64_t unlisted; /* in that pause */
    int64_t worst_unlisted;
};

struct vp_triggers {
    struct vp_trigger_choice choice;
    uint64_t last_ns, rest_ns;
    struct vp_batch batch;
    uint64_t needed_from, due;
    uint64_t first_prompt, last_prompt;        /* 0 unless one that need not wait was pulled */
    uint64_t rested_at[VP_TRIGGER_KIND_COUNT]; /* by when it has all its prompt catches again */
    struct past pasts[SUBJECTS];
};

struct vp_triggers *vp_triggers_new(struct vp_trigger_choice choice, uint64_t last_ns)
{
    struct vp_triggers *triggers = VP_NEW(struct vp_triggers);
    triggers->choice = choice;
    triggers->last_ns = last_ns;
    triggers->rest_ns = VP_MIN(VP_MAX(last_ns, LEAST_REST), LONGEST_REST);
    triggers->needed_from = triggers->due = UINT64_MAX;
    return triggers;
}

const struct vp_trigger_choice *vp_triggers_choice(const struct vp_triggers *triggers)
{
    return &triggers->choice;
}

/* The entry to count it in, or NULL if it gets its own. */
static struct vp_trigger_entry *find_host(struct vp_batch *batch,
                                          const struct vp_trigger_entry *trigger)
{
    struct vp_trigger_entry *mildest = NULL, *same_kind = NULL;
    unsigned alike = 0;
    for (struct vp_trigger_entry *each = batch->entries; each < batch->entries + batch->count;
         each++) {
        if (each->kind != trigger->kind)
            continue;
        same_kind = !same_kind || each->value <= same_kind->value ? each : same_kind;
        if (strncmp(each->subject, trigger->subject, sizeof *batch->subjects - 1) == 0 &&
            (!vp_trigger_is_ending(trigger) || each->value == trigger->value)) {
            mildest = !mildest || each->value <= mildest->value ? each : mildest;
            alike++;
        }
    }
    if (alike >= MOST_ALIKE)
        return mildest;
    /* There is always room for the first of a kind. */
    size_t room = VP_MAX_TRIGGERS - (trigger->kind == VP_TRIGGER_LATE ? RESERVED : 0);
    return batch->count + VP_TRIGGER_KIND_COUNT >= room ? mildest ?: same_kind : NULL;
}

static void add(struct vp_batch *batch, struct vp_trigger_entry trigger)
{
    struct vp_trigger_entry *entry = find_host(batch, &trigger);
    if (!entry) {
        entry = &batch->entries[batch->count++];
    } else {
        trigger.repeats = entry->repeats += 1 + trigger.repeats;
        if (trigger.value <= entry->value)
            return;
    }
    char *subject = batch->subjects[entry - batch->entries];
    snprintf(subject, sizeof *batch->subjects, "%s", trigger.subject);
    *entry = trigger;
    entry->subject = subject;
}

static bool is_users(enum vp_trigger_kind kind)
{
    return kind == VP_TRIGGER_SNAPSHOT || kind == VP_TRIGGER_SIGNAL;
}

/* A text of the program's may differ every time. */
static struct past *find_past(struct vp_triggers *triggers, const struct vp_trigger_entry *trigger)
{
    size_t length = trigger->kind == VP_TRIGGER_CODE ? strcspn(trigger->subject, "0123456789")
                                                     : strlen(trigger->subject);
    uint32_t key = vp_crc32(trigger->kind + 1, trigger->subject, length);
    struct past *rarest = triggers->pasts;
    for (struct past *past = rarest; past < triggers->pasts + SUBJECTS; past++) {
        if (past->key == key)
            return past;
        rarest = past->catches < rarest->catches ? past : rarest;
    }
    *rarest = (struct past){key};
    return rarest;
}

static bool is_far_worse(const struct past *past, const struct vp_trigger_entry *trigger)
{
    return trigger->kind == VP_TRIGGER_LATE && trigger->value / 2 > past->worst;
}

static bool is_news(struct vp_triggers *triggers, const struct vp_trigger_entry *trigger)
{
    const struct past *past = find_past(triggers, trigger);
    return is_users(trigger->kind) || past->catches < NEW_FOR_CATCHES ||
           is_far_worse(past, trigger);
}

void vp_triggers_pull(struct vp_triggers *triggers, struct vp_trigger_entry trigger)
{
    uint64_t now = trigger.to_ns;
    struct past *past = find_past(triggers, &trigger);
    if (now < past->paused_until && !is_far_worse(past, &trigger)) {
        past->unlisted++;
        past->worst_unlisted = VP_MAX(past->worst_unlisted, trigger.value);
        return;
    }
    trigger.repeats = past->unlisted;
    past->unlisted = 0;
    add(&triggers->batch, trigger);
    uint64_t allowed_at =
        vp_growth((PROMPT_CATCHES - 1) * triggers->rest_ns, triggers->rested_at[trigger.kind]);
    uint64_t from_ns = VP_MAX(trigger.from_ns, vp_growth(triggers->last_ns, now));
    triggers->needed_from = VP_MIN(triggers->needed_from, vp_growth(triggers->last_ns, from_ns));
    if (allowed_at > now + MOMENT) {
        triggers->due = VP_MIN(triggers->due, allowed_at);
        return;
    }
    triggers->first_prompt = triggers->first_prompt ?: now;
    triggers->last_prompt = VP_MAX(triggers->last_prompt, now);
    /* A power cut must not find the news of a crash still waiting for a storm to end. */
    if (trigger.kind <= VP_TRIGGER_SIGNAL)
        triggers->due = VP_MIN(triggers->due, now + MOMENT);
}

void vp_triggers_bound(struct vp_triggers *triggers, struct vp_trigger_entry trigger, double bound,
                       bool *is_past)
{
    bool was_past = *is_past;
    *is_past = bound > 0 && (double)trigger.value > (was_past ? REARMING_PART * bound : bound);
    if (*is_past && !was_past)
        vp_triggers_pull(triggers, trigger);
}

struct vp_pulse *vp_triggers_pulse(struct vp_triggers *triggers, struct vp_thread *thread)
{
    if (triggers && triggers->choice.late && !thread->pulse)
        thread->pulse = VP_NEW(struct vp_pulse);
    return thread->pulse;
}

void vp_triggers_late(struct vp_triggers *triggers, enum vp_trigger_kind kind,
                      const struct vp_thread *thread, struct vp_lateness late)
{
    if (!late.by)
        return;
    if ((double)late.by > triggers->choice.late_ms * VP_MILLISECOND)
        vp_triggers_pull(triggers, (struct vp_trigger_entry){
                                       kind, late.from, late.to, thread->process->entry.id,
                                       thread->entry.id, (int64_t)late.by,
                                       *late.place->name ? late.place->name : thread->name});
    else
        late.place->has_stalled = false; /* so that it is told again, once it is long enough */
}

void vp_triggers_hurry(struct vp_triggers *triggers, uint64_t time)
{
    for (size_t i = 0; i < triggers->batch.count; i++)
        if (triggers->batch.entries[i].to_ns < time)
            triggers->due = 0;
}

uint64_t vp_triggers_needed_from(const struct vp_triggers *triggers, uint64_t now)
{
    return VP_MIN(triggers->needed_from, vp_growth(triggers->last_ns, now));
}

static uint64_t prompt_due(const struct vp_triggers *triggers)
{
    return triggers->first_prompt
               ? VP_MIN(triggers->last_prompt + MOMENT, triggers->first_prompt + LONGEST_DELAY)
               : UINT64_MAX;
}

uint64_t vp_triggers_due(const struct vp_triggers *triggers)
{
    return VP_MIN(triggers->due, prompt_due(triggers));
}

const struct vp_batch *vp_triggers_batch(struct vp_triggers *triggers)
{
    struct vp_batch *batch = &triggers->batch;
    batch->is_news = false;
    for (size_t i = 0; i < batch->count; i++)
        batch->is_news |= is_news(triggers, &batch->entries[i]);
    return batch;
}

static void begin_pause(struct past *past, uint64_t rest_ns, uint64_t now)
{
    bool goes_on = now < past->paused_until + past->pause_ns;
    past->pause_ns =
        goes_on ? VP_MIN(2 * past->pause_ns, LONGEST_PAUSE) : FIRST_PAUSE_RESTS * rest_ns;
    past->paused_until = now + past->pause_ns;
    past->worst = past->worst_unlisted ?: past->worst;
    past->worst_unlisted = 0;
}

void vp_triggers_settle(struct vp_triggers *triggers, uint64_t now)
{
    bool is_storm = triggers->last_prompt + MOMENT > triggers->first_prompt + LONGEST_DELAY;
    bool has_kind[VP_TRIGGER_KIND_COUNT] = {0};
    struct past *pasts[VP_MAX_TRIGGERS];
    for (size_t i = 0; i < triggers->batch.count; i++) {
        const struct vp_trigger_entry *trigger = &triggers->batch.entries[i];
        has_kind[trigger->kind] = !is_users(trigger->kind);
        struct past *past = pasts[i] = find_past(triggers, trigger);
        past->pulls += 1 + trigger->repeats;
        if (trigger->kind == VP_TRIGGER_LATE && past->pulls >= HABITUAL_PULLS &&
            now >= past->paused_until)
            begin_pause(past, triggers->rest_ns, now);
        size_t first = 0;
        while (pasts[first] != past)
            first++;
        past->catches += first == i;
    }
    for (size_t i = 0; i < triggers->batch.count; i++)
        pasts[i]->worst = VP_MAX(pasts[i]->worst, triggers->batch.entries[i].value);
    uint64_t spent_until = now + PROMPT_CATCHES * triggers->rest_ns;
    for (unsigned kind = 0; kind < VP_TRIGGER_KIND_COUNT; kind++) {
        uint64_t rested_at = VP_MAX(triggers->rested_at[kind], now) + triggers->rest_ns;
        if (has_kind[kind])
            triggers->rested_at[kind] = is_storm ? spent_until : VP_MIN(rested_at, spent_until);
    }
    triggers->batch.count = 0;
    triggers->first_prompt = triggers->last_prompt = 0;
    triggers->needed_from = triggers->due = UINT64_MAX;
}
