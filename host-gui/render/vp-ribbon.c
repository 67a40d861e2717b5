#include "vp-ribbon.h"

#include "vp-bisect.h"
#include "vp-gauge.h"
#include "vp-loops.h"

#define STRIDE 16
/* The period of the robot's fastest loop. */
#define SHORTEST_STALL_NS 5000000

VpSpan vp_ribbon_span(const VpRibbon *ribbon, guint32 index)
{
    VpInterval time = ribbon->spells
                          ? (VpInterval){ribbon->spells[index].from_ns, ribbon->spells[index].to_ns}
                          : (VpInterval){ribbon->turns[index].from_ns, ribbon->turns[index].to_ns};
    return (VpSpan){vp_time_since_start(ribbon->profile, time.from_ns),
                    vp_time_since_start(ribbon->profile, time.to_ns)};
}

static inline void add(VpShades *sum, const VpRibbon *ribbon, guint32 index, double until)
{
    VpSpan span = vp_ribbon_span(ribbon, index);
    double end = MIN(span.to, until);
    sum->all[ribbon->shades[index]] += MAX(end - span.from, 0);
    if (ribbon->spells && ribbon->spells[index].doubt_ns)
        sum->in_doubt[ribbon->shades[index]] +=
            MAX(end - span.to + (double)ribbon->spells[index].doubt_ns, 0);
}

static void make_room(VpRibbon *ribbon)
{
    ribbon->shades = g_malloc(ribbon->len);
    ribbon->sums = g_new(VpShades, ribbon->len / STRIDE + 2);
    ribbon->ends = g_new(double, ribbon->len / STRIDE + 1);
    ribbon->sums[0] = (VpShades){0};
    ribbon->stalls = g_array_new(FALSE, FALSE, sizeof(guint32));
}

/* In order. sums[k] holds all before the k-th stride, and ends[k] is when that stride ends. */
static inline void set_shade(VpRibbon *ribbon, guint32 index, VpShade shade)
{
    VpShades *sum = &ribbon->sums[index / STRIDE + 1];
    if (index % STRIDE == 0)
        *sum = sum[-1];
    ribbon->shades[index] = shade;
    ribbon->ends[index / STRIDE] = vp_ribbon_span(ribbon, index).to;
    add(sum, ribbon, index, G_MAXDOUBLE);
}

/* A loop is idle in the wait that paces it, even in a read, and held up by any other. Of a thread
 * without one, only the kind of the wait can tell. */
static VpShade shade_of_wait(const VpProfile *profile, const VpSpell *spell, gboolean has_loop)
{
    if (vp_spell_is_idle(profile, spell))
        return VP_SHADE_IDLE;
    switch (vp_spell_reason(profile, spell)->kind) {
    case VP_REASON_MUTEX:
        return VP_SHADE_LOCK;
    case VP_REASON_SLEEP:
    case VP_REASON_SLEEP_UNTIL:
    case VP_REASON_TIMER:
    case VP_REASON_CONDITION:
    case VP_REASON_POLL:
    case VP_REASON_JOIN:
        return has_loop ? VP_SHADE_WAIT : VP_SHADE_IDLE;
    default:
        return VP_SHADE_WAIT;
    }
}

VpRibbon vp_ribbon_of_thread(const VpProfile *profile, VpSpells spells, gboolean has_loop)
{
    VpRibbon ribbon = {profile, spells.at, .len = spells.len};
    make_room(&ribbon);
    for (guint32 i = 0; i < spells.len; i++) {
        const VpSpell *spell = &spells.at[i];
        guint64 length_ns = spell->to_ns - spell->from_ns;
        VpShade shade = spell->state == VP_STATE_READY ? VP_SHADE_READY : VP_SHADE_RUNNING;
        if (spell->state == VP_STATE_BLOCKED)
            shade = shade_of_wait(profile, spell, has_loop);
        set_shade(&ribbon, i, shade);
        if ((shade == VP_SHADE_READY || shade == VP_SHADE_LOCK) && length_ns >= SHORTEST_STALL_NS)
            g_array_append_val(ribbon.stalls, i);
    }
    return ribbon;
}

VpRibbon vp_ribbon_of_core(const VpProfile *profile, VpTurns turns, const guint8 *recorded)
{
    VpRibbon ribbon = {profile, .turns = turns.at, .len = turns.len};
    make_room(&ribbon);
    for (guint32 i = 0; i < turns.len; i++)
        set_shade(&ribbon, i,
                  recorded[profile->first_names[turns.at[i].thread]] ? VP_SHADE_RUNNING
                                                                     : VP_SHADE_STRANGER);
    return ribbon;
}

void vp_ribbon_clear(VpRibbon *ribbon)
{
    g_clear_pointer(&ribbon->shades, g_free);
    g_clear_pointer(&ribbon->sums, g_free);
    g_clear_pointer(&ribbon->ends, g_free);
    g_clear_pointer(&ribbon->stalls, g_array_unref);
}

guint32 vp_ribbon_seek(const VpRibbon *ribbon, double time)
{
    /* The ends stay in the cache, where the spells would not. */
    guint32 index = STRIDE * VP_BISECT(k, 0, ribbon->len / STRIDE, ribbon->ends[k] <= time);
    while (index < ribbon->len && vp_ribbon_span(ribbon, index).to <= time)
        index++;
    return index;
}

guint vp_ribbon_seek_stall(const VpRibbon *ribbon, double time)
{
    return VP_BISECT(i, 0, ribbon->stalls->len,
                     vp_ribbon_span(ribbon, g_array_index(ribbon->stalls, guint32, i)).to <= time);
}

VpShades vp_ribbon_until(const VpRibbon *ribbon, double time)
{
    guint32 current = vp_ribbon_seek(ribbon, time);
    VpShades sum = ribbon->sums[current / STRIDE];
    for (guint32 i = current - current % STRIDE; i <= current && i < ribbon->len; i++)
        add(&sum, ribbon, i, time);
    return sum;
}

VpShades vp_shades_between(const VpShades *before, const VpShades *after, double length)
{
    VpShades shares = {0};
    for (int shade = 0; shade < VP_SHADE_COUNT && length > 0; shade++) {
        double all = (after->all[shade] - before->all[shade]) / length;
        double in_doubt = (after->in_doubt[shade] - before->in_doubt[shade]) / length;
        shares.all[shade] = CLAMP(all, 0, 1);
        shares.in_doubt[shade] = CLAMP(in_doubt, 0, shares.all[shade]);
    }
    return shares;
}

VpShades vp_ribbon_shares(const VpRibbon *ribbon, VpSpan span)
{
    VpShades before = vp_ribbon_until(ribbon, span.from), after = vp_ribbon_until(ribbon, span.to);
    return vp_shades_between(&before, &after, vp_span_length(span));
}
