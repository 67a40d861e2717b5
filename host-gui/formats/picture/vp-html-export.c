#include "vp-costs.h"
#include "vp-flame-json.h"
#include "vp-leaks.h"
#include "vp-markup.h"
#include "vp-pie.h"
#include "vp-svg-figure.h"
#include "vp-text.h"

/* Further threads are drawn when the reader opens them. */
#define THREADS_OPEN 6
#define LEAST_FRAMES_PER_THREAD 500

static void append_element(GString *out, const char *tag, const char *text)
{
    g_string_append_printf(out, "<%s>", tag);
    vp_markup_text(out, text);
    g_string_append_printf(out, "</%s>", tag);
}

static void append_head(GString *out, const VpFigure *figure)
{
    g_string_append(out,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
                    " script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n");
    append_element(out, "title", figure->title);
    vp_markup_style(out, figure->options.dark, (const char *[]){"flame.css", "page.css", NULL});
    g_string_append(out, "</head>\n<body>\n<header>");
    append_element(out, "h1", figure->title);
    g_autoptr(GPtrArray) verdict = vp_leaks_summarize(figure->flame->tree->selection);
    for (guint i = 0; i < verdict->len; i++)
        append_element(out, i ? "p" : "h2", verdict->pdata[i]);
    for (guint i = 0; i < figure->lines->len; i++)
        append_element(out, "p", figure->lines->pdata[i]);
    g_string_append(out, "</header>\n");
}

static void append_pie(GString *out, const VpSelection *selection)
{
    g_autoptr(VpPie) pie = vp_pie_new(selection);
    append_element(out, "h2",
                   vp_selection_event(selection)->unit == VP_UNIT_BYTES ? "Where the bytes went"
                   : vp_selection_event(selection)->heap                ? "Who allocates"
                                                                        : "Where the time went");
    g_string_append_printf(
        out, "\n<section id=\"pie\" data-noun=\"%s\"><script type=\"application/json\">[",
        vp_figure_noun(selection));
    for (guint32 i = 0; i < pie->slice_count; i++) {
        const VpPieSlice *slice = &pie->slices[i];
        g_autofree char *label = vp_pie_label(pie, i);
        g_string_append_printf(out, "%s\n[%u,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT ",",
                               i ? "," : "", i ? slice->parent : 0, slice->cost.period,
                               slice->cost.samples);
        vp_markup_json_string(out, label);
        g_string_append_printf(out, ",\"%s\"]", vp_pie_parts_name(pie, i));
    }
    g_string_append(out, "]</script></section>\n");
}

static void append_share_cell(GString *out, VpCost cost, VpCost whole)
{
    double share = vp_cost_share(cost, whole);
    g_autofree char *text = vp_text_share(share);
    g_string_append_printf(out, "<td data-value=\"%" G_GUINT64_FORMAT "\" style=\"--bar:%d%%\">",
                           cost.period, (int)(share * 100 + 0.5));
    vp_markup_text(out, text);
    g_string_append(out, "</td>");
}

static void append_table(GString *out, const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autoptr(GArray) costs = vp_costs_by_function(selection);
    g_string_append(out, "<h2>Functions</h2>\n<section id=\"functions\"><table>\n<thead><tr>"
                         "<th aria-sort=\"descending\">Self</th><th>Total</th><th>Samples</th>"
                         "<th>Function</th><th>Binary</th></tr></thead>\n<tbody>\n");
    for (guint i = 0; i < costs->len; i++) {
        const VpFunctionCost *cost = &g_array_index(costs, VpFunctionCost, i);
        const VpFunction *function = &profile->functions.at[cost->function];
        g_autofree char *samples = vp_text_count(cost->self.samples);
        g_autofree char *label = vp_text_short_name(function->name);
        g_string_append(out, "<tr>");
        append_share_cell(out, cost->self, selection->total);
        append_share_cell(out, cost->total, selection->total);
        g_string_append_printf(out, "<td data-value=\"%" G_GUINT64_FORMAT "\">%s</td><td title=\"",
                               cost->self.samples, samples);
        vp_markup_text(out, function->name);
        g_string_append(out, "\">");
        vp_markup_text(out, label);
        g_string_append(out, "</td>");
        append_element(out, "td", profile->binaries.at[function->binary].name);
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</tbody>\n</table></section>\n");
}

static void append_thread(GString *out, const VpFigure *whole, guint32 node, gboolean open)
{
    const VpCallTree *tree = whole->flame->tree;
    const VpThread *thread = &tree->selection->profile->threads.at[tree->nodes[node].thread];
    double share = vp_cost_share(tree->nodes[node].total, tree->nodes[0].total);
    g_autofree char *percent = vp_text_share(share);
    g_autofree char *samples = vp_figure_describe_cost(tree->selection, tree->nodes[node].total);
    g_autoptr(GString) about = g_string_new(NULL);
    g_string_printf(about, "%s · %s", percent, samples);
    if (thread->tid >= 0)
        g_string_append_printf(about, " · thread %d", thread->tid);
    if (*thread->process_name)
        g_string_append_printf(about, " · %s", thread->process_name);

    g_string_append_printf(out, "<details%s><summary>", open ? " open" : "");
    append_element(out, "b", *thread->name ? thread->name : VP_UNKNOWN_NAME);
    append_element(out, "span", about->str);
    g_string_append(out, "</summary>\n");
    g_autoptr(VpFigure) figure = vp_figure_new_part(whole, node);
    vp_svg_figure_begin(out, figure, "");
    vp_flame_json_append(out, figure,
                         MAX(share * VP_FLAME_JSON_MOST_FRAMES, LEAST_FRAMES_PER_THREAD));
    g_string_append(out, "</svg></details>\n");
}

void vp_html_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer)
{
    VpPictureOptions by_thread = options ? *options : (VpPictureOptions){0};
    by_thread.tree_flags |= VP_CALL_TREE_BY_THREAD;
    by_thread.zoom_tree = NULL;
    g_autoptr(VpFigure) figure = vp_figure_new(selection, &by_thread, VP_FIGURE_ALL_FRAMES);
    GString *out = writer->text;
    append_head(out, figure);
    append_pie(out, selection);
    append_table(out, selection);

    g_string_append(out, "<h2>Threads</h2>\n");
    const VpCallNode *nodes = figure->flame->tree->nodes;
    guint count = 0;
    for (guint32 node = nodes[0].first_child;
         node != VP_NONE && nodes[node].total.period && vp_writer_spill(writer);
         node = nodes[node].next_sibling)
        append_thread(out, figure, node, count++ < THREADS_OPEN);

    g_string_append(out, "<script>\n");
    vp_markup_resource(out, "common.js");
    vp_markup_resource(out, "flame.js");
    vp_markup_resource(out, "page.js");
    g_string_append(out, "</script>\n</body>\n</html>\n");
}
