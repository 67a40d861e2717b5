/* One function's source or instructions, for a terminal. */
#include "vp-annotate.h"
#include "vp-binary-image.h"
#include "vp-columns.h"
#include "vp-costs.h"
#include "vp-disassembly.h"
#include "vp-percent.h"

#include <inttypes.h>

enum {
    CONTEXT_LINES = 3,
    LONGEST_GAP = 40, /* of lines without samples; a longer one is cut */
    TAB_WIDTH = 8,
};

typedef struct {
    VpCost self;
    VpCost total;
} Costs;

VpSourceText vp_annotator_read(const VpAnnotator *annotator, const char *compile_path)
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
    return text;
}

static void add_share(VpColumns *table, const VpSelection *selection, VpCost cost)
{
    if (cost.samples)
        vp_columns_add(table, "%.2f%%", vp_percent(vp_cost_share(cost, selection->total), 2));
    else
        vp_columns_add(table, "%s", "");
}

static void add_shares(VpColumns *table, const VpSelection *selection, Costs costs)
{
    add_share(table, selection, costs.total);
    add_share(table, selection, costs.self);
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

static void append_heading(GString *out, const VpSelection *selection, guint32 id)
{
    const VpFunction *function = &selection->profile->functions.at[id];
    g_autoptr(GArray) costs = vp_costs_by_function(selection);
    vp_append_line(out, "%s in %s", function->name,
                   selection->profile->binaries.at[function->binary].path);
    for (guint i = 0; i < costs->len; i++) {
        const VpFunctionCost *cost = &g_array_index(costs, VpFunctionCost, i);
        if (cost->function == id)
            vp_append_line(out, "Total %.2f%%, self %.2f%%",
                           vp_percent(vp_cost_share(cost->total, selection->total), 2),
                           vp_percent(vp_cost_share(cost->self, selection->total), 2));
    }
}

typedef struct {
    const VpSelection *selection;
    VpColumns *table;
    GStrv lines; /* may be NULL */
    guint line_count;
} Listing;

static void add_line(const Listing *listing, guint line, Costs costs)
{
    add_shares(listing->table, listing->selection, costs);
    vp_columns_add(listing->table, "%u", line);
    add_source_text(listing->table,
                    listing->lines && line <= listing->line_count ? listing->lines[line - 1] : "");
}

/* Lines without samples, from `first` to before `end`, as far as the file has them. */
static void add_quiet_lines(const Listing *listing, guint first, guint end)
{
    end = MIN(end, listing->line_count + 1);
    for (guint line = first; line < end; line++) {
        if (end - first > LONGEST_GAP && line == first + CONTEXT_LINES) {
            vp_columns_add_list(listing->table, "|||...");
            line = end - CONTEXT_LINES;
        }
        add_line(listing, line, (Costs){0});
    }
}

/* `costs` are those of one file. */
static void append_file(const VpAnnotator *annotator, const VpFunction *function,
                        const VpLineCost *costs, guint count, GString *out)
{
    g_auto(VpSourceText) text = vp_annotator_read(annotator, costs->file);
    GStrv lines = text.lines;
    if (text.state == VP_SOURCE_MISSING)
        g_ptr_array_add(
            annotator->warnings,
            g_strdup_printf("%s was not found. Name its folder with --source.", costs->file));
    g_autoptr(VpColumns) table = vp_columns_new("rrrl");
    Listing listing = {annotator->selection, table, lines, lines ? g_strv_length(lines) : 0};
    vp_columns_add_list(table, "Total|Self|Line");
    vp_columns_add(table, "%s", lines ? text.local_path : costs->file);

    guint next = costs->line - MIN(costs->line - 1, CONTEXT_LINES);
    if (function->file == costs->file && function->line && function->line <= costs->line)
        next = function->line;
    for (guint i = 0; i < count; i++) {
        add_quiet_lines(&listing, next, costs[i].line);
        add_line(&listing, costs[i].line, (Costs){costs[i].self, costs[i].total});
        next = costs[i].line + 1;
    }
    add_quiet_lines(&listing, MAX(next, 1), next + CONTEXT_LINES);
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
}

gboolean vp_annotate_source(const VpAnnotator *annotator, guint32 id, GString *out, GError **error)
{
    const VpProfile *profile = annotator->selection->profile;
    const VpFunction *function = &profile->functions.at[id];
    g_autoptr(GArray) costs = vp_costs_by_line(annotator->selection, id, NULL);
    if (costs->len == 0) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "There are no source lines for %s. Name a folder with the unstripped %s with "
                    "--symfs, or see its instructions with --asm",
                    function->name, profile->binaries.at[function->binary].name);
        return FALSE;
    }
    append_heading(out, annotator->selection, id);
    const VpLineCost *at = &g_array_index(costs, VpLineCost, 0);
    for (guint first = 0, end = 0; first < costs->len; first = end) {
        while (end < costs->len && at[end].file == at[first].file)
            end++;
        append_file(annotator, function, at + first, end - first, out);
    }
    return TRUE;
}

static guint64 instruction_offset(const VpProfile *profile, const VpAddressCost *cost)
{
    const VpFrame *frame = &profile->frames.at[cost->frame];
    return frame->file_offset - !!(frame->flags & VP_FRAME_AFTER_CALL);
}

static void add_instruction(VpColumns *table, const VpInstruction *instruction,
                            const VpInstruction *previous)
{
    vp_columns_add(table, "%" PRIx64, instruction->elf_vaddr);
    if (instruction->line && (!previous || previous->line != instruction->line ||
                              !g_str_equal(previous->file, instruction->file))) {
        g_autofree char *name = g_path_get_basename(instruction->file);
        vp_columns_add(table, "%s:%u", name, instruction->line);
    } else {
        vp_columns_add(table, "%s", "");
    }
    if (*instruction->target)
        vp_columns_add(table, "%s <%s>", instruction->text, instruction->target);
    else
        vp_columns_add(table, "%s", instruction->text);
}

/* Takes out of `costs` those that lie in this code. */
static void append_code(const VpSelection *selection, const VpDisassembly *code, GArray *costs,
                        GString *out)
{
    g_autofree Costs *sums = g_new0(Costs, code->instructions->len);
    for (guint i = costs->len; i-- > 0;) {
        const VpAddressCost *cost = &g_array_index(costs, VpAddressCost, i);
        int index = vp_disassembly_index(code, instruction_offset(selection->profile, cost));
        if (index >= 0) {
            vp_cost_add(&sums[index].self, cost->self);
            vp_cost_add(&sums[index].total, cost->total);
        }
        if (index >= 0 || i == 0)
            g_array_remove_index(costs, i);
    }
    g_autoptr(VpColumns) table = vp_columns_new("rrrll");
    vp_columns_add_list(table, "Total|Self|Address|Line");
    vp_columns_add(table, "%s instruction", code->mode);
    const VpInstruction *at = &g_array_index(code->instructions, VpInstruction, 0);
    for (guint i = 0; i < code->instructions->len; i++) {
        add_shares(table, selection, sums[i]);
        add_instruction(table, &at[i], i ? &at[i - 1] : NULL);
    }
    g_string_append_c(out, '\n');
    vp_columns_append(table, out);
}

gboolean vp_annotate_instructions(const VpAnnotator *annotator, guint32 id, GString *out,
                                  GError **error)
{
    const VpProfile *profile = annotator->selection->profile;
    g_autoptr(VpImage) image =
        vp_binary_image_open(&profile->binaries.at[profile->functions.at[id].binary], error);
    if (!image)
        return FALSE;
    append_heading(out, annotator->selection, id);
    /* An inlined function lies in several others. */
    g_autoptr(GArray) costs = vp_costs_by_address(annotator->selection, id);
    while (costs->len > 0) {
        const VpAddressCost *first = &g_array_index(costs, VpAddressCost, 0);
        gboolean thumb = (profile->frames.at[first->frame].flags & VP_FRAME_THUMB) != 0;
        g_autoptr(VpDisassembly) code =
            vp_disassembly_new(image, instruction_offset(profile, first), thumb, error);
        if (!code)
            return FALSE;
        append_code(annotator->selection, code, costs, out);
    }
    return TRUE;
}
