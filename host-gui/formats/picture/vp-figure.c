#include "vp-figure.h"

#include "vp-text.h"

enum {
    DEFAULT_WIDTH = 1200,
    MOST_NAMES_IN_TITLE = 3,
};

static char *make_title(const VpSelection *selection)
{
    /* Equal names of one profile have equal addresses. */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint32 i = 0; i < selection->bucket_count && names->len <= MOST_NAMES_IN_TITLE; i++) {
        const char *name =
            selection->profile->threads.at[selection->buckets[i].thread].process_name;
        if (*name && !g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    if (names->len == 0 || names->len > MOST_NAMES_IN_TITLE)
        return g_strdup("Profile");
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return vp_text_printable(list);
}

const char *vp_figure_noun(const VpSelection *selection)
{
    const VpEvent *event = vp_selection_event(selection);
    return !event->heap ? "sample" : event->unit == VP_UNIT_BYTES ? "byte" : "block";
}

char *vp_figure_describe_cost(const VpSelection *selection, VpCost cost)
{
    if (vp_selection_event(selection)->states)
        return vp_amount_text(VP_UNIT_NANOSECONDS, (double)cost.period);
    if (vp_selection_event(selection)->heap)
        return vp_event_amount_text(vp_selection_event(selection), cost.period)
                   ?: vp_text_counted(cost.period, "block");
    return vp_text_counted(cost.samples, "sample");
}

static char *summarize(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree char *samples = vp_figure_describe_cost(selection, selection->total);
    g_autoptr(GString) text = g_string_new(samples);
    if (*vp_selection_event(selection)->name)
        g_string_append_printf(text, " of %s", vp_selection_event(selection)->name);
    if (selection->duration_ns) {
        g_autofree char *duration = vp_text_duration(selection->duration_ns);
        g_string_append_printf(text, " in %s", duration);
    }
    const char *machine = vp_profile_get_info(profile, "hostname");
    if (machine && *machine)
        g_string_append_printf(text, " on %s", machine);
    g_autofree char *caveats = vp_selection_caveats(selection);
    g_string_append(text, caveats);
    return vp_text_printable(text->str);
}

static GPtrArray *make_lines(const VpFlame *flame)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, summarize(flame->tree->selection));
    if (flame->diff) {
        g_autofree char *before = summarize(flame->diff->before);
        double factor;
        g_autofree char *unit = vp_diff_describe_unit(flame->diff, &factor);
        g_autofree char *line =
            g_strdup_printf("Coloured by the change since %s, in %s", before, unit);
        g_ptr_array_add(lines, vp_text_printable(line));
        for (guint i = 0; i < flame->diff->warnings->len; i++)
            g_ptr_array_add(lines, vp_text_printable(flame->diff->warnings->pdata[i]));
    }
    return lines;
}

static double page_width(const VpPictureOptions *options)
{
    return options->width ? CLAMP(options->width, VP_PICTURE_LEAST_WIDTH, VP_PICTURE_MOST_WIDTH)
                          : DEFAULT_WIDTH;
}

/* Takes the title and the lines. */
static VpFigure *compose(const VpFlame *flame, guint32 zoom, const VpPictureOptions *options,
                         char *title, GPtrArray *lines)
{
    VpFigure *figure = g_new0(VpFigure, 1);
    figure->options = *options;
    figure->flame = vp_flame_ref(flame);
    figure->zoom = flame->tree->nodes[zoom].total.period ? zoom : 0;
    figure->span = vp_flame_node_span(flame, figure->zoom);
    figure->width = page_width(options);
    figure->theme = vp_theme_get(options->dark);
    double width = figure->width - 2 * VP_FIGURE_MARGIN;
    figure->boxes = vp_flame_layout(flame, figure->span, width);
    double height = MAX(vp_flame_layout_rows(figure->boxes), 2) * VP_FIGURE_ROW_HEIGHT;
    figure->rows = (VpFlameRows){width, height, VP_FIGURE_ROW_HEIGHT, 0, vp_flame_hangs(flame)};
    figure->title = title;
    figure->lines = lines;
    figure->legend_top =
        lines->len ? VP_FIGURE_MARGIN + VP_FIGURE_TITLE_HEIGHT + lines->len * VP_FIGURE_LINE_HEIGHT
                   : 0;
    figure->graph_top = figure->legend_top + VP_FIGURE_LEGEND_HEIGHT;
    return figure;
}

VpFigure *vp_figure_new(const VpSelection *selection, const VpPictureOptions *options,
                        guint32 least_frames)
{
    static const VpPictureOptions defaults;
    options = options ? options : &defaults;
    selection = options->diff ? options->diff->after : selection;
    gboolean whole = options->zoom_node || least_frames == VP_FIGURE_ALL_FRAMES;
    VpCallTreeDetail detail = {least_frames, page_width(options)};
    g_autoptr(VpCallTree) tree =
        vp_call_tree_new_partial(selection, options->tree_flags, whole ? NULL : &detail);
    g_autoptr(VpFlame) flame = vp_flame_new(tree, options->diff);
    guint32 zoom =
        options->zoom_tree ? vp_call_tree_match(tree, options->zoom_tree, options->zoom_node) : 0;
    char *title = options->title ? vp_text_printable(options->title) : make_title(selection);
    return compose(flame, zoom, options, title, make_lines(flame));
}

VpFigure *vp_figure_new_part(const VpFigure *whole, guint32 node)
{
    return compose(whole->flame, node, &whole->options, g_strdup(""), g_ptr_array_new());
}

void vp_figure_free(VpFigure *figure)
{
    vp_flame_unref(figure->flame);
    g_array_unref(figure->boxes);
    g_ptr_array_unref(figure->lines);
    g_free(figure->title);
    g_free(figure);
}
