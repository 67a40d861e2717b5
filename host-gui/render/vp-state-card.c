#include "vp-state-card.h"

#include "vp-explain.h"
#include "vp-text.h"
#include "vp-timeline-states.h"

enum {
    /* More of a core's turns are not gone through for a card. */
    MOST_TURNS = 20000,
    MOST_NAMES = 2,
};

VpCard *vp_thread_card_new(const VpThread *thread, const char *subtitle)
{
    g_autofree char *title =
        g_strdup_printf("%s · thread %d%s%s", thread->name, thread->tid,
                        *thread->process_name ? " of " : "", thread->process_name);
    return vp_card_new(thread->tid < 0 ? thread->name : title, subtitle);
}

/* A remark is made of parts. This takes one, which may be NULL or empty. */
static void add_part(GString *remark, const char *prefix, char *part)
{
    g_autofree char *owned = part;
    if (!part || !*part)
        return;
    g_autofree char *text = vp_text_printable(part);
    g_string_append_printf(remark, "%s%s%s", remark->len ? ", " : "", prefix, text);
}

static char *share_text(double share)
{
    return share > 0 ? vp_text_share(share) : NULL;
}

void vp_state_card_add_shares(VpCard *card, const VpThreadHistory *history, VpSpan span)
{
    VpShades shares = vp_ribbon_shares(&history->ribbon, span);
    double blocked = 0, in_doubt = 0;
    for (int shade = VP_SHADE_LOCK; shade < VP_SHADE_COUNT; shade++) {
        blocked += shares.all[shade];
        in_doubt += shares.in_doubt[shade];
    }
    GString *doubt = g_string_new(NULL), *kinds = g_string_new(NULL);
    add_part(doubt, "and perhaps as much more as ", share_text(in_doubt));
    add_part(kinds, "lock ", share_text(shares.all[VP_SHADE_LOCK]));
    add_part(kinds, "other wait ", share_text(shares.all[VP_SHADE_WAIT]));
    add_part(kinds, "idle ", share_text(shares.all[VP_SHADE_IDLE]));
    vp_card_add(card, "Running", vp_text_share(shares.all[VP_SHADE_RUNNING]), NULL);
    vp_card_add(card, "Ready", vp_text_share(shares.all[VP_SHADE_READY]),
                g_string_free(doubt, FALSE));
    vp_card_add(card, "Blocked", vp_text_share(blocked), g_string_free(kinds, FALSE));
    double unknown = 1 - shares.all[VP_SHADE_RUNNING] - shares.all[VP_SHADE_READY] - blocked;
    if (unknown >= 0.001)
        vp_card_add(card, "Unknown", vp_text_share(unknown), g_strdup("no state was recorded"));
}

static void add_process(GString *remark, const VpThread *thread)
{
    if (thread->process_name != thread->name)
        add_part(remark, "of ", g_strdup(thread->process_name));
}

static void add_busiest(VpCard *card, const VpRibbon *ribbon, VpSpan span)
{
    const VpProfile *profile = ribbon->profile;
    guint32 first = vp_ribbon_seek(ribbon, span.from), last = vp_ribbon_seek(ribbon, span.to);
    if (first >= ribbon->len || last - first > MOST_TURNS)
        return;
    g_autofree double *times = g_new0(double, profile->threads.len);
    for (guint32 i = first; i <= last && i < ribbon->len; i++) {
        VpSpan turn = vp_ribbon_span(ribbon, i);
        times[ribbon->turns[i].thread] += MAX(MIN(turn.to, span.to) - MAX(turn.from, span.from), 0);
    }
    for (int row = 0; row < MOST_NAMES; row++) {
        guint32 busiest = 0;
        for (guint32 i = 1; i < profile->threads.len; i++)
            busiest = times[i] > times[busiest] ? i : busiest;
        if (times[busiest] == 0)
            return;
        GString *remark = g_string_new(NULL);
        add_process(remark, &profile->threads.at[busiest]);
        vp_card_add(card, profile->threads.at[busiest].name,
                    vp_text_share(times[busiest] / vp_span_length(span)),
                    g_string_free(remark, FALSE));
        times[busiest] = 0;
    }
}

VpCard *vp_core_card_new(const VpCoreHistory *core, VpSpan span)
{
    g_autofree char *title = g_strdup_printf("Core %u", core->cpu);
    VpCard *card = vp_card_new(title, NULL);
    VpShades shares = vp_ribbon_shares(&core->ribbon, span);
    GString *remark = g_string_new(NULL);
    add_part(remark, "recorded threads ", share_text(shares.all[VP_SHADE_RUNNING]));
    add_part(remark, "others ", share_text(shares.all[VP_SHADE_STRANGER]));
    vp_card_add(card, "Busy",
                vp_text_share(shares.all[VP_SHADE_RUNNING] + shares.all[VP_SHADE_STRANGER]),
                g_string_free(remark, FALSE));
    add_busiest(card, &core->ribbon, span);
    double offline = vp_coverage_share(&core->offline, span);
    if (offline > 0)
        vp_card_add(card, "Offline", vp_text_share(offline), NULL);
    return card;
}

static char *priority_text(const VpWitness *witness, guint32 thread, guint64 time_ns)
{
    const VpPriority *priority = vp_witness_priority(witness, thread, time_ns);
    return priority ? vp_priority_describe(priority) : NULL;
}

static char *function_text(const VpProfile *profile, guint32 function)
{
    return function == VP_NONE ? NULL : vp_text_short_name(profile->functions.at[function].name);
}

/* A row for the thread that had most of the lock or the core, and one for what it did. */
static void add_other(VpCard *card, const char *label, const VpWitness *witness,
                      const VpSpell *spell)
{
    const VpProfile *profile = vp_witness_profile(witness);
    VpInterval time = {spell->from_ns, spell->to_ns};
    gboolean is_ready = spell->state == VP_STATE_READY;
    VpShares shares = {0};
    guint32 other =
        (is_ready ? vp_witness_rivals : vp_witness_holders)(witness, spell, time, &shares);
    guint64 had_ns = 0;
    for (guint32 i = 0; i < shares.len; i++)
        if (shares.at[i].thread == other)
            had_ns += shares.at[i].time.to_ns - shares.at[i].time.from_ns;
    g_free(shares.at);
    if (other == VP_NONE) {
        vp_card_add(card, label, g_strdup("unknown"), g_strdup("no other thread was seen with it"));
        return;
    }
    const VpThread *thread = &profile->threads.at[other];
    GString *remark = g_string_new(NULL);
    if (thread->pid != profile->threads.at[spell->thread].pid)
        add_process(remark, thread);
    add_part(remark, "", priority_text(witness, other, time.from_ns));
    if (had_ns < 0.95 * (double)(time.to_ns - time.from_ns))
        add_part(remark, "for ", vp_text_duration(had_ns));
    vp_card_add(card, label, vp_text_printable(thread->name), g_string_free(remark, FALSE));

    VpDoing doing = vp_witness_doing(witness, other, time);
    if (doing.state == VP_STATE_COUNT || doing.function == VP_NONE)
        return;
    remark = g_string_new(NULL);
    add_part(remark, "in ", function_text(profile, doing.function));
    g_autofree char *was = g_strconcat(thread->name, " was mostly", NULL);
    vp_card_add(card, was, g_strdup(vp_state_name(doing.state)), g_string_free(remark, FALSE));
}

static void add_block(VpCard *card, const VpWitness *witness, const VpSpell *spell, char *length)
{
    const VpReason *reason = vp_spell_reason(vp_witness_profile(witness), spell);
    g_autofree char *what = vp_reason_describe(reason);
    GString *remark = g_string_new(NULL);
    add_part(remark, "for ", g_strdup(what));
    if (reason->runtime_addr)
        add_part(remark, "at ", g_strdup_printf("%#" G_GINT64_MODIFIER "x", reason->runtime_addr));
    if (!strstr(what, reason->call))
        add_part(remark, "by ", g_strdup(reason->call));
    vp_card_add(card, "Blocked", length, g_string_free(remark, FALSE));
    if (spell->doubt_ns)
        vp_card_add(card, "Maybe ready", vp_text_duration(spell->doubt_ns),
                    g_strdup("at its end: the wake-up was not seen"));
    if (vp_reason_has_holder(reason))
        add_other(card, reason->kind == VP_REASON_JOIN ? "Waits for" : "Held by", witness, spell);
}

static void add_priority(VpCard *card, const VpWitness *witness, guint32 thread, guint64 time_ns)
{
    char *priority = priority_text(witness, thread, time_ns);
    if (priority)
        vp_card_add(card, "Own priority", priority, NULL);
}

static VpCard *spell_card(const VpWitness *witness, const VpSpell *spell)
{
    const VpProfile *profile = vp_witness_profile(witness);
    g_autoptr(GString) place = g_string_new(NULL);
    if (spell->stack != VP_NONE)
        add_part(place, "in ", function_text(profile, vp_witness_function(witness, spell->stack)));
    VpCard *card = vp_thread_card_new(&profile->threads.at[spell->thread], place->str);
    char *length = vp_text_duration(spell->to_ns - spell->from_ns);
    if (spell->state == VP_STATE_RUNNING) {
        vp_card_add(card, "Running", length,
                    spell->cpu == VP_CPU_UNKNOWN ? NULL
                                                 : g_strdup_printf("on core %u", spell->cpu));
    } else if (spell->state == VP_STATE_READY) {
        gboolean was_preempted = vp_spell_reason(profile, spell)->kind == VP_REASON_PREEMPTED;
        vp_card_add(card, "Ready", length,
                    g_strdup(was_preempted ? "it lost its core" : "woken, without a core"));
        guint32 cpu = vp_witness_core(witness, spell);
        g_autofree char *label =
            cpu < VP_CPU_UNKNOWN ? g_strdup_printf("Core %u ran", cpu) : g_strdup("The core ran");
        add_other(card, label, witness, spell);
    } else {
        add_block(card, witness, spell, length);
    }
    add_priority(card, witness, spell->thread, spell->from_ns);
    return card;
}

static VpCard *turn_card(const VpWitness *witness, const VpTurn *turn)
{
    VpCard *card = vp_thread_card_new(&vp_witness_profile(witness)->threads.at[turn->thread], NULL);
    vp_card_add(card, "Running", vp_text_duration(turn->to_ns - turn->from_ns),
                g_strdup_printf("on core %u", turn->cpu));
    add_priority(card, witness, turn->thread, turn->from_ns);
    return card;
}

VpCard *vp_state_card_near(const VpTimeline *timeline, const VpLane *lane, VpSpan near)
{
    const VpRibbon *ribbon = lane->core ? &lane->core->ribbon : &lane->history->ribbon;
    if (ribbon->len == 0)
        return NULL;
    double time = vp_span_at(near, 0.5), least = vp_span_length(near) * 0.4;
    guint32 meant = vp_ribbon_seek(ribbon, time);
    if (meant < ribbon->len && (vp_ribbon_span(ribbon, meant).from > time ||
                                vp_span_length(vp_ribbon_span(ribbon, meant)) < least))
        meant = ribbon->len;

    guint after = vp_ribbon_seek_stall(ribbon, time);
    double reach = vp_span_length(near) / 2;
    for (guint i = after - (after > 0); i <= after && i < ribbon->stalls->len; i++) {
        guint32 stall = g_array_index(ribbon->stalls, guint32, i);
        VpSpan span = vp_ribbon_span(ribbon, stall);
        double distance = MAX(span.from - time, time - span.to);
        if (distance <= (vp_span_length(span) < least ? reach : MIN(reach, 0))) {
            reach = distance;
            meant = stall;
        }
    }
    if (meant == ribbon->len)
        return NULL;
    const VpWitness *witness = vp_timeline_witness(timeline);
    return lane->core ? turn_card(witness, &ribbon->turns[meant])
                      : spell_card(witness, &ribbon->spells[meant]);
}
