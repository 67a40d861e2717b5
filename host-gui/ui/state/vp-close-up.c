#include "vp-close-up.h"

#include "vp-filter-edit.h"
#include "vp-state-events.h"
#include "vp-text.h"

enum {
    NOTABLE_PART = 20 /* without a verdict, a wait must have this part of the time to be shown */
};

VpCloseUp *vp_close_up_new_pending(const VpExplanation *explanation, const VpMoment *moment)
{
    VpCloseUp *self = g_new0(VpCloseUp, 1);
    self->moment = *moment;
    self->explanation = vp_explanation_ref(explanation);
    return self;
}

static void clear_side(VpCloseUpSide *side)
{
    g_free(side->title);
    g_free(side->note);
    g_clear_pointer(&side->stacks, vp_selection_unref);
}

void vp_close_up_free(VpCloseUp *self)
{
    clear_side(&self->own);
    clear_side(&self->other);
    g_free(self->title);
    g_free(self->sentence);
    vp_explanation_unref(self->explanation);
    g_free(self);
}

static const VpProfile *profile_of(const VpCloseUp *self)
{
    return self->explanation->selection->profile;
}

G_GNUC_PRINTF(1, 2) static char *printable(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return vp_text_printable(text);
}

/* All of one thread, with the stacks shaped as in the other views. */
static VpFilter *filter_thread(const VpCloseUp *self, gint32 tid)
{
    VpFilter *filter = vp_filter_copy(self->explanation->selection->filter);
    static const VpPartKind LIMITS[] = {VP_PART_TIME, VP_PART_ZONE, VP_PART_TICKS, VP_PART_NO_IDLE};
    for (guint i = 0; i < G_N_ELEMENTS(LIMITS); i++)
        vp_filter_set_part(filter, LIMITS[i], "", FALSE);
    vp_filter_limit_to_thread(filter, tid);
    filter->event = vp_profile_default_event(profile_of(self));
    return filter;
}

static const VpTickVerdict *find_verdict(VpCloseUp *self, const VpZone *zone)
{
    self->place = vp_moment_find_verdict(&self->moment, self->explanation);
    if (!self->place.group && zone && vp_profile_zone_is_late(profile_of(self), zone)) {
        g_autoptr(VpFilter) filter = filter_thread(self, self->moment.tid);
        g_autoptr(VpSelection) selection = vp_selection_new(profile_of(self), filter);
        vp_explanation_unref(self->explanation);
        self->explanation = vp_explanation_new(selection);
        self->place = vp_moment_find_verdict(&self->moment, self->explanation);
    }
    return self->place.group ? self->place.group->verdicts.at[self->place.rank] : NULL;
}

static VpSelection *select_stacks(const VpCloseUp *self, guint32 thread)
{
    const VpProfile *profile = profile_of(self);
    g_autoptr(VpFilter) filter = filter_thread(self, profile->threads.at[thread].tid);
    filter->from_ns = self->moment.time.from_ns - MIN(self->moment.time.from_ns, profile->start_ns);
    filter->to_ns = self->moment.time.to_ns - MIN(self->moment.time.to_ns, profile->start_ns);
    if (vp_profile_wall_event(profile) != VP_NONE)
        filter->event = vp_profile_wall_event(profile);
    g_autoptr(VpSelection) stacks = vp_selection_new(profile, filter);
    return stacks->total.period ? g_steal_pointer(&stacks) : NULL;
}

static VpCloseUpSide look_at(const VpCloseUp *self, guint32 id, const char *role)
{
    const VpProfile *profile = profile_of(self);
    const VpThread *thread = &profile->threads.at[id];
    gboolean recorded = vp_thread_was_recorded(profile, id);
    VpCloseUpSide side = {printable("%s%s", thread->name, role),
                          .stacks = recorded ? select_stacks(self, id) : NULL};
    const VpPriority *priority =
        vp_witness_priority(self->explanation->witness, id, self->moment.time.to_ns);
    g_autofree char *rank = priority ? vp_priority_describe(priority) : NULL;
    side.note = printable(
        "Thread %d of %s (%d)%s%s%s", thread->tid,
        *thread->process_name ? thread->process_name : "process", thread->pid, rank ? " · " : "",
        rank ?: "",
        side.stacks ? ""
        : recorded  ? ". It has no stacks in this time."
                    : ". It was not recorded. For its stacks, record its process too, or the whole "
                      "system.");
    return side;
}

static void look_at_other(VpCloseUp *self, guint32 thread, gboolean had_core, guint32 cpu)
{
    g_autofree char *role = !had_core               ? g_strdup(", which held the lock")
                            : cpu >= VP_CPU_UNKNOWN ? g_strdup(", which had the core")
                                                    : g_strdup_printf(", which had core %u", cpu);
    if (thread != VP_NONE)
        self->other = look_at(self, thread, role);
}

/* The longest wait for a lock or a core. */
static const VpSpell *find_hindrance(const VpCloseUp *self, guint32 thread)
{
    const VpProfile *profile = profile_of(self);
    VpSpells spells = vp_states_spells(profile, thread, self->moment.time);
    const VpSpell *longest = NULL;
    guint64 longest_ns = self->length_ns / NOTABLE_PART;
    for (const VpSpell *spell = spells.at; spell && spell < spells.at + spells.len; spell++) {
        guint64 length_ns = vp_interval_overlap(self->moment.time, spell->from_ns, spell->to_ns);
        if (length_ns > longest_ns && spell->state != VP_STATE_RUNNING &&
            (spell->state == VP_STATE_READY ||
             vp_reason_has_holder(vp_spell_reason(profile, spell)))) {
            longest = spell;
            longest_ns = length_ns;
        }
    }
    return longest;
}

/* Returns a sentence on that wait, or NULL. */
static char *look_at_hindrance(VpCloseUp *self, guint32 thread)
{
    const VpWitness *witness = self->explanation->witness;
    const VpSpell *spell = find_hindrance(self, thread);
    if (!spell)
        return NULL;
    gboolean is_ready = spell->state == VP_STATE_READY;
    self->waits_for_lock = !is_ready;
    VpShares shares = {0};
    guint32 other = (is_ready ? vp_witness_rivals : vp_witness_holders)(witness, spell,
                                                                        self->moment.time, &shares);
    g_free(shares.at);
    look_at_other(self, other, is_ready, is_ready ? vp_witness_core(witness, spell) : VP_NONE);

    g_autofree char *length = vp_text_duration(
        (double)vp_interval_overlap(self->moment.time, spell->from_ns, spell->to_ns));
    g_autofree char *function =
        vp_verdict_function_name(profile_of(self), vp_witness_function(witness, spell->stack));
    g_autofree char *reason = vp_reason_describe(vp_spell_reason(profile_of(self), spell));
    return printable("It waited %s%s%s for %s.", length, function ? " in " : "", function ?: "",
                     is_ready ? "a core" : reason);
}

static char *word_title(const VpCloseUp *self, const VpZone *zone)
{
    const VpProfile *profile = profile_of(self);
    guint64 from_ns = MAX(self->moment.time.from_ns, profile->start_ns);
    g_autofree char *start = vp_text_number((double)(from_ns - profile->start_ns) / 1e9, 3, " s");
    g_autofree char *length = vp_text_duration((double)self->length_ns);
    if (!zone)
        return printable("%s from %s on", length, start);
    const VpZoneKind *kind = &profile->zone_kinds.at[zone->kind];
    const char *what = self->place.group               ? "Late tick"
                       : kind->flags & VP_ZONE_IS_TICK ? "Tick"
                                                       : kind->name;
    return printable("%s at %s: %s%s", what, start, length,
                     vp_profile_zone_beat(profile, zone).delay_ns ? " from when it was due" : "");
}

static const VpAlarm *find_alarm(const VpCloseUp *self)
{
    for (guint32 i = 0; i < self->explanation->alarms.len; i++) {
        const VpAlarm *alarm = &self->explanation->alarms.at[i];
        VpMoment moment = vp_moment_of_alarm(profile_of(self), alarm);
        if (vp_moment_equal(&moment, &self->moment))
            return alarm;
    }
    return NULL;
}

static const VpExplainedTrigger *find_trigger(const VpCloseUp *self)
{
    for (guint32 i = 0; i < self->explanation->triggers.len; i++) {
        VpMoment moment =
            vp_moment_of_trigger(profile_of(self), &self->explanation->triggers.at[i]);
        if (vp_moment_equal(&moment, &self->moment))
            return &self->explanation->triggers.at[i];
    }
    return NULL;
}

void vp_close_up_complete(VpCloseUp *self)
{
    const VpProfile *profile = profile_of(self);
    guint32 run = vp_moment_find_zone(&self->moment, profile);
    guint32 thread = vp_moment_find_thread(&self->moment, profile);
    const VpZone *zone = run == VP_NONE ? NULL : &profile->zones.at[run];
    const VpTickVerdict *verdict = find_verdict(self, zone);
    const VpAlarm *alarm = find_alarm(self);
    const VpExplainedTrigger *trigger = find_trigger(self);
    if (zone)
        self->moment.time = verdict ? verdict->reach : vp_profile_zone_reach(profile, zone);
    self->length_ns = self->moment.time.to_ns - self->moment.time.from_ns;
    self->title = word_title(self, zone);

    g_autofree char *hindrance = NULL;
    if (thread != VP_NONE) {
        self->split = vp_split_measure(profile, thread, self->moment.time);
        self->own = look_at(self, thread, "");
        hindrance = verdict ? NULL : look_at_hindrance(self, thread);
    }
    if (verdict) {
        g_autofree char *words = vp_verdict_describe(profile, verdict);
        self->sentence = printable("It %s.", words);
        self->waits_for_lock = verdict->cause == VP_CAUSE_LOCK;
        look_at_other(self, verdict->other_thread, verdict->cause == VP_CAUSE_CORE, verdict->cpu);
    } else if (trigger) {
        self->sentence = printable("What led up to this: %s", trigger->sentence);
    } else if (alarm) {
        self->sentence = vp_text_printable(alarm->sentence);
    } else if (zone && zone->beat != VP_NONE && !vp_profile_zone_is_late(profile, zone)) {
        self->sentence = g_strjoin(" ", "It was not late.", hindrance, NULL);
    } else {
        self->sentence = g_steal_pointer(&hindrance);
    }
}
