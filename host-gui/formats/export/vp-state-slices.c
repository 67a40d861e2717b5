#include "vp-state-slices.h"

#include "vp-explain.h"
#include "vp-json.h"
#include "vp-lives.h"

VpStateSlices vp_state_slices_make(const VpSelection *selection)
{
    VpStateSlices slices = {0};
    if (!vp_profile_has_states(selection->profile))
        return slices;
    slices.witness = vp_witness_new(selection);
    g_auto(VpLives) lives = vp_lives_make(selection->profile, selection->filter);
    while (vp_lives_next(&lives)) {
        for (guint32 i = 0; i < lives.stints.len; i++) {
            const VpStint *stint = &lives.stints.at[i];
            VpStateSlice *last = slices.list.len ? &slices.list.at[slices.list.len - 1] : NULL;
            if (last && last->spell == stint->spell && last->time.to_ns == stint->from_ns)
                last->time.to_ns = stint->to_ns;
            else if (stint->spell)
                vp_table_add(slices.list,
                             ((VpStateSlice){{stint->from_ns, stint->to_ns}, stint->spell}));
        }
    }
    return slices;
}

void vp_state_slices_clear(VpStateSlices *slices)
{
    g_free(slices->list.at);
    g_free(slices->shares.at);
    g_clear_pointer(&slices->witness, vp_witness_free);
}

static void append_wait(VpStateSlices *slices, const VpStateSlice *slice, GString *out)
{
    const VpProfile *profile = vp_witness_profile(slices->witness);
    const VpSpell *spell = slice->spell;
    const VpReason *reason = vp_spell_reason(profile, spell);
    guint32 holder = VP_NONE;
    if (spell->state == VP_STATE_READY) {
        const char *why = reason->kind == VP_REASON_PREEMPTED ? "preempted" : "woken";
        vp_json_append_string(out, ",\"reason\":", why);
        holder = vp_witness_rivals(slices->witness, spell, slice->time, &slices->shares);
    } else {
        g_autofree char *why = vp_reason_describe(reason);
        vp_json_append_string(out, ",\"reason\":", why);
        if (*reason->call)
            vp_json_append_string(out, ",\"call\":", reason->call);
        if (vp_reason_has_holder(reason))
            holder = vp_witness_holders(slices->witness, spell, slice->time, &slices->shares);
    }
    guint32 function =
        spell->stack == VP_NONE ? VP_NONE : vp_witness_function(slices->witness, spell->stack);
    if (function != VP_NONE)
        vp_json_append_string(out, ",\"function\":", profile->functions.at[function].name);
    if (holder != VP_NONE)
        vp_json_append_string(out, ",\"holder\":", profile->threads.at[holder].name);
    guint64 doubt_ns =
        vp_interval_overlap(slice->time, spell->to_ns - spell->doubt_ns, spell->to_ns);
    if (doubt_ns)
        vp_json_append_thousandths(out, ",\"doubt_ms\":", (doubt_ns + 999) / 1000);
}

void vp_state_slices_append_facts(VpStateSlices *slices, const VpStateSlice *slice, GString *out)
{
    const VpSpell *spell = slice->spell;
    vp_json_append_string(out, "\"state\":", vp_state_name(spell->state));
    guint32 core =
        spell->state == VP_STATE_READY ? vp_witness_core(slices->witness, spell) : spell->cpu;
    if (spell->state != VP_STATE_BLOCKED && core < VP_CPU_UNKNOWN)
        g_string_append_printf(out, ",\"core\":%u", core);
    if (spell->state != VP_STATE_RUNNING)
        append_wait(slices, slice, out);
}
