/* Each pixel of a lane is a stack of layers, each as high as its share of that pixel's time. Zoomed
 * in, one layer fills it. Zoomed out, a stall's share may round to nothing, so it gets a flag. */
#include "vp-state-paint.h"

#include "vp-explain.h"
#include "vp-text.h"
#include "vp-timeline-states.h"

#include <math.h>

enum {
    FLAG_WIDTH = 3,
    NARROWEST_PARTED = 4,
    NARROWEST_LABELLED = 30,
    STRIPE_PITCH = 6,
};

/* A shade's doubtful part lies below the rest of it. */
#define DOUBT_LAYER(shade) (1 + 2 * (shade))
#define LAYER(shade) (2 + 2 * (shade))
enum {
    SAMPLED_LAYER = 0, /* running by its samples, where there are no states */
    OFFLINE_LAYER = LAYER(VP_SHADE_COUNT - 1) + 1,
    GAP_LAYER,
    LAYER_COUNT
};

typedef struct {
    VpColor color;
    VpColor stripes; /* the same for none */
} Fill;

VpColor vp_shade_color(const VpTheme *theme, VpShade shade)
{
    switch (shade) {
    case VP_SHADE_RUNNING:
        return vp_palette_state(theme, VP_STATE_RUNNING);
    case VP_SHADE_STRANGER:
        return vp_palette_stranger(theme);
    case VP_SHADE_READY:
        return vp_palette_state(theme, VP_STATE_READY);
    case VP_SHADE_LOCK:
        return vp_palette_lock(theme);
    case VP_SHADE_WAIT:
        return vp_palette_state(theme, VP_STATE_BLOCKED);
    default:
        return vp_palette_asleep(theme);
    }
}

static VpColor lane_color(const VpTheme *theme, VpShade shade, guint faded_states)
{
    VpState state = shade < VP_SHADE_READY    ? VP_STATE_RUNNING
                    : shade == VP_SHADE_READY ? VP_STATE_READY
                                              : VP_STATE_BLOCKED;
    return vp_color_mix(vp_shade_color(theme, shade), theme->background,
                        faded_states >> state & 1 ? 0.6 : 0);
}

static Fill layer_fill(const VpTheme *theme, int layer, guint faded_states)
{
    if (layer == OFFLINE_LAYER)
        return (Fill){theme->neutral, theme->dim_text};
    if (layer == GAP_LAYER)
        return (Fill){theme->background, vp_color_mix(theme->alert, theme->background, 0.6)};
    if (layer == SAMPLED_LAYER) {
        VpColor pale = lane_color(theme, VP_SHADE_RUNNING, 1 << VP_STATE_RUNNING);
        return (Fill){pale, pale};
    }
    VpShade shade = (layer - 1) / 2;
    return (Fill){
        lane_color(theme, shade, faded_states),
        lane_color(theme, layer == (int)LAYER(shade) ? shade : VP_SHADE_READY, faded_states)};
}

/* Fills the current path. Cairo repeats a tile far faster than it strokes clipped lines. */
static void fill_path(VpPainter *painter, Fill fill)
{
    if (fill.color == fill.stripes || !cairo_has_current_point(painter->cr)) {
        vp_painter_set_color(painter, fill.color, 1);
        cairo_fill(painter->cr);
        return;
    }
    cairo_surface_t *tile =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, STRIPE_PITCH, STRIPE_PITCH);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(tile);
    int row = cairo_image_surface_get_stride(tile) / (int)sizeof *pixels;
    for (int y = 0; y < STRIPE_PITCH; y++)
        for (int x = 0; x < STRIPE_PITCH; x++)
            pixels[y * row + x] = (x + y) % STRIPE_PITCH < 2 ? fill.stripes : fill.color;
    cairo_surface_mark_dirty(tile);
    cairo_set_source_surface(painter->cr, tile, 0, 0);
    cairo_pattern_set_extend(cairo_get_source(painter->cr), CAIRO_EXTEND_REPEAT);
    cairo_fill(painter->cr);
    cairo_surface_destroy(tile);
}

typedef struct {
    const VpTimeline *timeline;
    const VpRibbon *ribbon;
    const VpCoverage *sampled, *offline; /* either may be NULL */
    guint faded_states;
    VpSpan span;
    VpRect rect;
    VpPainter *painter;
} Lane;

/* In pixels from the lane's bottom. */
typedef struct {
    int tops[LAYER_COUNT];
} Column;

static void share_out(const Lane *lane, const VpShades *shades, VpSpan time, double *shares)
{
    double rest = 1;
    for (int shade = 0; shade < VP_SHADE_COUNT; shade++) {
        shares[DOUBT_LAYER(shade)] = shades->in_doubt[shade];
        shares[LAYER(shade)] = shades->all[shade] - shades->in_doubt[shade];
        rest = MAX(rest - shades->all[shade], 0);
    }
    double offline = lane->offline ? vp_coverage_share(lane->offline, time) : 0;
    shares[OFFLINE_LAYER] = MIN(offline, rest);
    double gap = vp_coverage_share(&lane->timeline->gaps, time);
    gap = MIN(gap, rest - shares[OFFLINE_LAYER]);
    shares[SAMPLED_LAYER] =
        gap > 0 && lane->sampled ? gap * vp_coverage_share(lane->sampled, time) : 0;
    shares[GAP_LAYER] = gap - shares[SAMPLED_LAYER];
}

/* Any running shows. The largest layer makes up for the others' rounding. */
static Column stack_up(const double *shares, double height)
{
    Column column;
    int largest = 0, used = 0;
    double total = 0;
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        gboolean must_show = shares[layer] > 1e-6 && (layer == LAYER(VP_SHADE_RUNNING) ||
                                                      layer == LAYER(VP_SHADE_STRANGER));
        used += MAX((int)(shares[layer] * height + 0.5), must_show);
        column.tops[layer] = used;
        total += shares[layer];
        largest = shares[layer] > shares[largest] ? layer : largest;
    }
    int excess = total > 0.999 || used > height ? used - (int)height : 0;
    for (int layer = largest; layer < LAYER_COUNT; layer++)
        column.tops[layer] -= excess;
    return column;
}

static void paint_layers(const Lane *lane)
{
    VpRect rect = lane->rect;
    int count = rect.width;
    g_autofree Column *columns = g_new0(Column, count + 1);
    VpShades before = vp_ribbon_until(lane->ribbon, lane->span.from);
    for (int i = 0; i < count; i++) {
        VpSpan time = {vp_span_at(lane->span, (double)i / count),
                       vp_span_at(lane->span, (i + 1.0) / count)};
        VpShades after = vp_ribbon_until(lane->ribbon, time.to);
        VpShades shades = vp_shades_between(&before, &after, vp_span_length(time));
        double shares[LAYER_COUNT];
        share_out(lane, &shades, time, shares);
        columns[i] = stack_up(shares, rect.height);
        before = after;
    }
    /* Equal neighbours are one rectangle. */
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        for (int i = 0, start = 0, base = 0, top = 0; i <= count; i++) {
            int next_base = layer ? columns[i].tops[layer - 1] : 0;
            if (next_base == base && columns[i].tops[layer] == top)
                continue;
            if (top > base)
                cairo_rectangle(lane->painter->cr, rect.x + start, rect.y + rect.height - top,
                                i - start, top - base);
            start = i;
            base = next_base;
            top = columns[i].tops[layer];
        }
        fill_path(lane->painter, layer_fill(lane->painter->theme, layer, lane->faded_states));
    }
}

static double time_at(const Lane *lane, double x)
{
    return vp_span_at(lane->span, (x - lane->rect.x) / lane->rect.width);
}

static double x_of(const Lane *lane, double time)
{
    return lane->rect.x + vp_span_fraction(lane->span, time) * lane->rect.width;
}

/* The stalls that are too narrow to catch the eye, one for each flag's width at most. */
static void paint_flags(const Lane *lane)
{
    const VpRibbon *ribbon = lane->ribbon;
    for (guint i = vp_ribbon_seek_stall(ribbon, lane->span.from); i < ribbon->stalls->len;) {
        guint32 stall = g_array_index(ribbon->stalls, guint32, i);
        VpSpan span = vp_ribbon_span(ribbon, stall);
        if (span.from >= lane->span.to)
            break;
        double left = x_of(lane, span.from), right = x_of(lane, span.to);
        VpRect flag = {round((left + right - FLAG_WIDTH) / 2), lane->rect.y, FLAG_WIDTH,
                       round(lane->rect.height * 0.4)};
        if (right - left < FLAG_WIDTH)
            vp_painter_fill(
                lane->painter, flag,
                lane_color(lane->painter->theme, ribbon->shades[stall], lane->faded_states));
        guint next = vp_ribbon_seek_stall(ribbon, time_at(lane, left + FLAG_WIDTH));
        i = MAX(i + 1, next);
    }
}

/* NULL for none. */
static char *label_of_spell(const Lane *lane, guint32 index)
{
    const VpProfile *profile = lane->timeline->profile;
    const VpSpell *spell = &lane->ribbon->spells[index];
    if (lane->ribbon->shades[index] == VP_SHADE_IDLE)
        return NULL;
    if (spell->state != VP_STATE_BLOCKED)
        return g_strdup(vp_state_name(spell->state));
    const VpReason *reason = vp_spell_reason(profile, spell);
    if (reason->kind == VP_REASON_SLEEP || reason->kind == VP_REASON_SLEEP_UNTIL)
        return g_strdup("asleep");
    g_autofree char *what = vp_reason_describe(reason);
    VpShares shares = {0};
    guint32 holder =
        vp_reason_has_holder(reason)
            ? vp_witness_holders(vp_timeline_witness(lane->timeline), spell, VP_ALL_TIME, &shares)
            : VP_NONE;
    g_free(shares.at);
    return holder == VP_NONE || reason->kind != VP_REASON_MUTEX
               ? g_steal_pointer(&what)
               : g_strdup_printf("%s that %s held", what, profile->threads.at[holder].name);
}

static void paint_label(const Lane *lane, guint32 index, double left, double right)
{
    const VpRibbon *ribbon = lane->ribbon;
    g_autofree char *label =
        ribbon->spells ? label_of_spell(lane, index)
                       : g_strdup(ribbon->profile->threads.at[ribbon->turns[index].thread].name);
    if (!label)
        return;
    g_autofree char *text = vp_text_printable(label);
    VpColor color = lane_color(lane->painter->theme, ribbon->shades[index], lane->faded_states);
    VpRect room = {left + 4, lane->rect.y, right - left - 6, lane->rect.height};
    double width = vp_painter_measure(lane->painter, text, 0);
    /* The start of a wait's description says no more than its colour does. */
    if (ribbon->spells && room.width < MIN(width, 6 * lane->painter->font_size))
        return;
    /* Stripes would spoil it. */
    if (ribbon->spells && ribbon->spells[index].doubt_ns) {
        vp_painter_fill(
            lane->painter,
            (VpRect){ceil(left), room.y, floor(MIN(width, room.width)) + 4, room.height}, color);
    }
    vp_painter_label(lane->painter, text, room, 0, vp_palette_ink(color));
}

/* Parts and names those that are wide enough, which a probe at every few pixels cannot miss. */
static void paint_details(const Lane *lane)
{
    const VpRibbon *ribbon = lane->ribbon;
    double end = lane->rect.x + lane->rect.width;
    double step = ribbon->spells ? NARROWEST_LABELLED : NARROWEST_PARTED;
    for (guint32 i = vp_ribbon_seek(ribbon, lane->span.from); i < ribbon->len;) {
        VpSpan span = vp_ribbon_span(ribbon, i);
        double left = MAX(x_of(lane, span.from), lane->rect.x),
               right = MIN(x_of(lane, span.to), end);
        if (left >= end)
            break;
        if (right - left >= NARROWEST_LABELLED)
            paint_label(lane, i, left, right);
        if (!ribbon->spells && right - left >= NARROWEST_PARTED) {
            VpRect edge = {ceil(left), lane->rect.y, 1, lane->rect.height};
            if (left > lane->rect.x && i > 0 &&
                ribbon->turns[i - 1].to_ns >= ribbon->turns[i].from_ns)
                vp_painter_tint(lane->painter, edge, lane->painter->theme->background, 0.6);
        }
        guint32 next = vp_ribbon_seek(ribbon, time_at(lane, left + step));
        i = MAX(i + 1, next);
    }
}

void vp_state_paint_thread(const VpTimeline *timeline, const VpThreadHistory *history, VpSpan span,
                           VpRect rect, VpPainter *painter)
{
    Lane lane = {timeline,
                 &history->ribbon,
                 vp_event_follows_cpu(history->event) ? &history->all[VP_COVER_RUNNING] : NULL,
                 .faded_states = history->faded_states,
                 span,
                 rect,
                 painter};
    paint_layers(&lane);
    paint_details(&lane);
    paint_flags(&lane);
}

void vp_state_paint_core(const VpTimeline *timeline, const VpCoreHistory *core, VpSpan span,
                         VpRect rect, VpPainter *painter)
{
    Lane lane = {timeline, &core->ribbon, .offline = &core->offline, .span = span, rect, painter};
    paint_layers(&lane);
    paint_details(&lane);
}

static const struct {
    int layer;
    const char *name, *meaning;
} LEGEND[] = {
    {LAYER(VP_SHADE_RUNNING), "running", "A recorded thread had a core"},
    {LAYER(VP_SHADE_READY), "ready", "The thread could have run, and waited for a core"},
    {LAYER(VP_SHADE_LOCK), "lock", "The thread was blocked on a mutex or another lock"},
    {LAYER(VP_SHADE_WAIT), "other wait", "Blocked on input, output or a page, or within a tick"},
    {LAYER(VP_SHADE_IDLE), "idle",
     "Blocked between two ticks of a loop, or asleep in a thread that has none"},
    {DOUBT_LAYER(VP_SHADE_IDLE), "maybe ready",
     "The wake-up was not seen: it lies somewhere in the striped end of the wait"},
    {LAYER(VP_SHADE_STRANGER), "other process", "A thread that was not recorded had the core"},
    {OFFLINE_LAYER, "offline", "The core was switched off"},
    {GAP_LAYER, "no states", "Not every switch was followed. Pale bars show what samples saw"},
};

/* By characters, so that a card can find the entry without a painter. 0 for one that is left out.
 */
static double entry_width(const VpTimeline *timeline, guint entry, double font_size)
{
    gboolean applies = LEGEND[entry].layer == GAP_LAYER ? timeline->gaps.stretches != NULL
                                                        : LEGEND[entry].layer != OFFLINE_LAYER;
    for (guint i = 0; LEGEND[entry].layer == OFFLINE_LAYER && i < timeline->cores->len; i++)
        applies |= ((const VpCoreHistory *)timeline->cores->pdata[i])->offline.stretches != NULL;
    return applies ? round(font_size * (2.7 + 0.56 * (double)strlen(LEGEND[entry].name))) : 0;
}

void vp_state_paint_legend(const VpTimeline *timeline, VpRect rect, VpPainter *painter)
{
    double size = round(painter->font_size * 0.9), x = rect.x;
    for (guint i = 0; i < G_N_ELEMENTS(LEGEND); i++) {
        double width = entry_width(timeline, i, painter->font_size);
        if (width == 0 || x + width > rect.x + rect.width + size) {
            x += width;
            continue;
        }
        cairo_rectangle(painter->cr, x, round(rect.y + (rect.height - size) / 2), size, size);
        fill_path(painter, layer_fill(painter->theme, LEGEND[i].layer, 0));
        vp_painter_label(painter, LEGEND[i].name,
                         (VpRect){x + size + 4, rect.y, width - size - 4, rect.height}, 0,
                         painter->theme->dim_text);
        x += width;
    }
}

VpCard *vp_state_legend_card(const VpTimeline *timeline, double font_size, double x)
{
    for (guint i = 0; i < G_N_ELEMENTS(LEGEND) && x >= 0; i++) {
        x -= entry_width(timeline, i, font_size);
        if (x < 0)
            return vp_card_new(LEGEND[i].name, LEGEND[i].meaning);
    }
    return NULL;
}
