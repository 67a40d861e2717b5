/* One function's source or instructions, for a terminal. */
#include "vp-annotate.h"
#include "vp-binary-image.h"
#include "vp-columns.h"
#include "vp-percent.h"

#include <inttypes.h>

enum {
    CONTEXT_LINES = 3,
    LONGEST_GAP = 40, /* of lines without samples; a longer one is cut */
    TAB_WIDTH = 8,
};

VpListing *vp_annotator_list(const VpAnnotator *annotator, const char *compile_path,
                             const GArray *costs)
{
    VpSourceText text =
        vp_recorded_sources_read(annotator->sources, annotator->finder, compile_path,
                                 annotator->trusts_newer, annotator->cancellable);
    const char *remedy = "";
    if (text.state == VP_SOURCE_DIFFERS)
        remedy = " Its text is left out. Name a checkout of that version with --source.";
    else if (text.state == VP_SOURCE_NEWER && !text.lines)
        remedy = " Its text is left out. If it is unchanged, give --trust-sources.";
    if (text.problem)
        g_ptr_array_add(annotator->warnings, g_strconcat(text.problem, remedy, NULL));
    return vp_listing_of_file(annotator->selection, compile_path, text, costs);
}

static void add_shares(VpColumns *table, const VpListing *listing, const VpListingLine *line)
{
    const VpCost costs[] = {line->total, line->self};
    for (guint i = 0; i < G_N_ELEMENTS(costs); i++)
        vp_columns_add(table, costs[i].samples ? "%.2f%%" : "",
                       vp_percent(vp_cost_share(costs[i], listing->selection->total), 2));
}

static void add_source_text(VpColumns *table, const char *text)
{
    g_autoptr(GString) expanded = g_string_new(NULL);
    for (; *text; text++)
        if (*text == '\t')
            g_string_append_printf(expanded, "%*s", (int)(TAB_WIDTH - expanded->len % TAB_WIDTH),
                                   "");
        else
            g_string_append_c(expanded, *text);
    vp_columns_add(table, "%s", expanded->str);
}

static void append_heading(GString *out, const VpSelection *selection, const VpFunctionCost *cost)
{
    const VpFunction *function = &selection->profile->functions.at[cost->function];
    vp_append_line(out, "%s in %s", function->name,
                   selection->profile->binaries.at[function->binary].path);
    vp_append_line(out, "Total %.2f%%, self %.2f%%",
                   vp_percent(vp_cost_share(cost->total, selection->total), 2),
                   vp_percent(vp_cost_share(cost->self, selection->total), 2));
}

static void add_line(VpColumns *table, const VpListing *listing, guint index)
{
    const VpListingLine *line = vp_listing_line(listing, index);
    add_shares(table, listing, line);
    vp_columns_add(table, "%u", line->source_line);
    add_source_text(table, line->text ?: "");
}

/* Lines without samples, from `first` to before `end`, as far as the file has them. */
static void add_quiet_lines(VpColumns *table, const VpListing *listing, guint first, guint end)
{
    end = MIN(end, listing->text_lines + 1);
    for (guint line = first; line < end; line++) {
        if (end - first > LONGEST_GAP && line == first + CONTEXT_LINES) {
            vp_columns_add(table, "|||...");
            line = end - CONTEXT_LINES;
        }
        add_line(table, listing, line - 1);
    }
}

/* `first` is the first of `costs` in its file. */
static void append_file(const VpAnnotator *annotator, const VpFunction *function,
                        const GArray *costs, const VpLineCost *first, GString *out)
{
    g_autoptr(VpListing) listing = vp_annotator_list(annotator, first->file, costs);
    if (listing->source.state == VP_SOURCE_MISSING)
        g_ptr_array_add(
            annotator->warnings,
            g_strdup_printf("%s was not found. Name its folder with --source.", first->file));
    g_autoptr(VpColumns) table = vp_columns_new("rrrl", "Total|Self|Line");
    vp_columns_add(table, "%s", listing->source.lines ? listing->source.local_path : first->file);

    guint next = first->line - MIN(first->line - 1, CONTEXT_LINES);
    if (function->file == first->file && function->line && function->line <= first->line)
        next = function->line;
    for (guint i = 0; i < listing->lines->len; i++) {
        const VpListingLine *line = vp_listing_line(listing, i);
        if (!vp_listing_line_costs(line))
            continue;
        add_quiet_lines(table, listing, next, line->source_line);
        add_line(table, listing, i);
        next = line->source_line + 1;
    }
    add_quiet_lines(table, listing, MAX(next, 1), next + CONTEXT_LINES);
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
}

gboolean vp_annotate_source(const VpAnnotator *annotator, const VpFunctionCost *cost, GString *out,
                            GError **error)
{
    const VpProfile *profile = annotator->selection->profile;
    const VpFunction *function = &profile->functions.at[cost->function];
    g_autoptr(GArray) costs = vp_costs_by_line(annotator->selection, cost->function, NULL);
    if (costs->len == 0) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "There are no source lines for %s. Name a folder with the unstripped %s with "
                    "--symfs, or see its instructions with --asm",
                    function->name, profile->binaries.at[function->binary].name);
        return FALSE;
    }
    append_heading(out, annotator->selection, cost);
    const VpLineCost *at = &g_array_index(costs, VpLineCost, 0);
    for (guint i = 0; i < costs->len; i++)
        if (i == 0 || at[i].file != at[i - 1].file)
            append_file(annotator, function, costs, &at[i], out);
    return TRUE;
}

static void append_code(const VpListing *listing, GString *out)
{
    g_autoptr(VpColumns) table = vp_columns_new("rrrll", "Total|Self|Address|Line");
    vp_columns_add(table, "%s instruction", listing->code->mode);
    for (guint i = 0; i < listing->lines->len; i++) {
        const char *note =
            vp_listing_line(listing, i)->is_note ? vp_listing_line(listing, i++)->text : "";
        const VpListingLine *line = vp_listing_line(listing, i);
        const char *target = line->instruction->target;
        add_shares(table, listing, line);
        vp_columns_add(table, "%" PRIx64 "|%s", line->instruction->elf_vaddr, note);
        vp_columns_add(table, *target ? "%s <%s>" : "%s", line->text, target);
    }
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
}

gboolean vp_annotate_instructions(const VpAnnotator *annotator, const VpFunctionCost *cost,
                                  GString *out, GError **error)
{
    const VpProfile *profile = annotator->selection->profile;
    g_autoptr(VpImage) image = vp_binary_image_open(
        &profile->binaries.at[profile->functions.at[cost->function].binary], error);
    if (!image)
        return FALSE;
    append_heading(out, annotator->selection, cost);
    /* An inlined function lies in several others. */
    g_autoptr(GArray) costs = vp_costs_by_address(annotator->selection, cost->function);
    while (costs->len > 0) {
        g_autoptr(VpListing) listing =
            vp_listing_of_code(annotator->selection, NULL, image, costs, 0, error);
        if (!listing)
            return FALSE;
        append_code(listing, out);
    }
    return TRUE;
}
