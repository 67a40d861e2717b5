#include "vp-listing.h"

#include "vp-binary-image.h"
#include "vp-state-events.h"
#include "vp-text.h"

static VpListing *listing_new(const VpSelection *selection, const char *compile_path)
{
    VpListing *listing = g_new0(VpListing, 1);
    listing->selection = vp_selection_ref(selection);
    listing->compile_path = compile_path;
    listing->text = g_string_new(NULL);
    listing->lines = g_array_new(FALSE, TRUE, sizeof(VpListingLine));
    listing->hot_lines = g_array_new(FALSE, FALSE, sizeof(guint));
    return listing;
}

void vp_listing_free(VpListing *listing)
{
    vp_selection_unref(listing->selection);
    g_free(listing->problem);
    g_free(listing->heading);
    g_string_free(listing->text, TRUE);
    g_array_unref(listing->lines);
    g_array_unref(listing->hot_lines);
    vp_source_text_clear(&listing->source);
    g_clear_pointer(&listing->code, vp_disassembly_free);
    g_free(listing);
}

VpListing *vp_listing_of_file(const VpSelection *selection, const char *compile_path,
                              VpSourceText source, const GArray *costs)
{
    VpListing *listing = listing_new(selection, compile_path);
    listing->source = source;
    for (char **text = source.lines; text && *text; text++)
        g_array_append_vals(listing->lines, &(VpListingLine){*text, ++listing->text_lines}, 1);
    for (guint i = 0; i < costs->len; i++) {
        const VpLineCost *cost = &g_array_index(costs, VpLineCost, i);
        if (cost->file != compile_path)
            continue;
        VpListingLine line = {.source_line = cost->line, .self = cost->self, .total = cost->total};
        if (cost->line > listing->text_lines) {
            g_array_append_val(listing->lines, line);
        } else {
            line.text = vp_listing_line(listing, cost->line - 1)->text;
            *vp_listing_line(listing, cost->line - 1) = line;
        }
    }
    return listing;
}

/* Returns its index. */
static guint add_instruction(VpListing *listing, const VpInstruction *instruction,
                             const VpInstruction *previous)
{
    guint line = g_strcmp0(instruction->file, listing->compile_path) == 0 ? instruction->line
                 : g_strcmp0(instruction->outer_file, listing->compile_path) == 0
                     ? instruction->outer_line
                     : 0;
    if (instruction->line && (!previous || previous->line != instruction->line ||
                              !g_str_equal(previous->file, instruction->file))) {
        g_autofree char *name = g_path_get_basename(instruction->file);
        g_autofree char *place = g_strdup_printf("%s:%u", name, instruction->line);
        g_autofree char *printable = vp_text_printable(place);
        VpListingLine note = {g_string_chunk_insert(listing->code->strings, printable), line, TRUE};
        g_array_append_val(listing->lines, note);
    }
    g_array_append_vals(listing->lines,
                        &(VpListingLine){instruction->text, line, FALSE, instruction}, 1);
    return listing->lines->len - 1;
}

static const VpFrame *frame_at(const VpSelection *selection, const GArray *costs, guint index)
{
    return &selection->profile->frames.at[g_array_index(costs, VpAddressCost, index).frame];
}

VpListing *vp_listing_of_code(const VpSelection *selection, const char *compile_path,
                              VpImage *image, GArray *costs, guint around, GError **error)
{
    const VpFrame *frame = frame_at(selection, costs, around);
    VpDisassembly *code = vp_disassembly_new(image, vp_frame_code_offset(frame),
                                             (frame->flags & VP_FRAME_THUMB) != 0, error);
    if (!code)
        return NULL;
    VpListing *listing = listing_new(selection, compile_path);
    listing->code = code;
    const VpInstruction *at = &g_array_index(code->instructions, VpInstruction, 0);
    g_autofree guint *line_of = g_new(guint, code->instructions->len);
    for (guint i = 0; i < code->instructions->len; i++)
        line_of[i] = add_instruction(listing, &at[i], i ? &at[i - 1] : NULL);
    for (guint i = costs->len; i-- > 0;) {
        const VpAddressCost *cost = &g_array_index(costs, VpAddressCost, i);
        int index = vp_disassembly_index(code, vp_frame_code_offset(frame_at(selection, costs, i)));
        if (index >= 0) {
            vp_cost_add(&vp_listing_line(listing, line_of[index])->self, cost->self);
            vp_cost_add(&vp_listing_line(listing, line_of[index])->total, cost->total);
        }
        if (index >= 0 || i == around)
            g_array_remove_index(costs, i);
    }
    return listing;
}

G_GNUC_PRINTF(3, 4)
static VpListing *with_problem(VpListing *listing, VpListingState state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *problem = g_strdup_vprintf(format, args);
    va_end(args);
    listing->state = state;
    listing->problem = vp_text_printable(problem);
    return listing;
}

static int compare_heat(gconstpointer left, gconstpointer right, gpointer listing)
{
    return VP_COMPARE(vp_listing_line(listing, *(const guint *)right)->total.period,
                      vp_listing_line(listing, *(const guint *)left)->total.period);
}

static void append_instruction(VpListing *listing, const VpInstruction *instruction)
{
    gboolean stays_inside = vp_disassembly_index(listing->code, instruction->target_offset) > 0;
    g_autofree char *target = vp_text_short_name(stays_inside ? "" : instruction->target);
    g_string_append_printf(listing->text, "%7" G_GINT64_MODIFIER "x  %s%s%s",
                           instruction->elf_vaddr, instruction->text, *target ? "  → " : "",
                           target);
}

static VpListing *make_ready(VpListing *listing)
{
    for (guint i = 0; i < listing->lines->len; i++) {
        const VpListingLine *line = vp_listing_line(listing, i);
        g_string_append(listing->text, i ? "\n" : "");
        if (line->instruction)
            append_instruction(listing, line->instruction);
        else
            g_string_append(listing->text, line->text);
    }
    /* A text view also breaks lines at these two, which would put later costs on wrong lines. */
    g_strdelimit(listing->text->str, "\r", ' ');
    for (char *at = listing->text->str; (at = strstr(at, "\u2029"));)
        at[2] = '\x82'; /* now U+2002, a space */
    g_array_sort_with_data(listing->hot_lines, compare_heat, listing);
    return listing;
}

guint32 vp_listing_choose_function(const VpSelection *selection)
{
    g_autoptr(GArray) costs = vp_costs_by_function(selection);
    for (guint i = 0; i < costs->len; i++) {
        guint32 function = g_array_index(costs, VpFunctionCost, i).function;
        if (i + 1 == costs->len ||
            !vp_function_is_unsampled(&selection->profile->functions.at[function]))
            return function;
    }
    return VP_NONE;
}

/* The file that holds the function's dearest line, or NULL. */
static const char *find_file(const VpSelection *selection, guint32 function, const GArray *costs)
{
    const VpLineCost *dearest = NULL;
    for (guint i = 0; i < costs->len; i++) {
        const VpLineCost *cost = &g_array_index(costs, VpLineCost, i);
        if (*cost->file && (!dearest || cost->total.period > dearest->total.period))
            dearest = cost;
    }
    const char *file = dearest ? dearest->file : selection->profile->functions.at[function].file;
    return *file ? file : NULL;
}

/* NULL for a real function. */
static VpListing *explain_label(const VpSelection *selection, guint32 id)
{
    const VpFunction *function = &selection->profile->functions.at[id];
    if (!(function->flags & VP_FUNCTION_LABEL) &&
        !vp_function_is_state(selection->profile, function))
        return NULL;
    return with_problem(listing_new(selection, NULL), VP_LISTING_NO_CODE,
                        "%s is no code. The trust report says what it stands for.", function->name);
}

VpListing *vp_listing_new_source(const VpSelection *selection, guint32 function,
                                 VpSourceFinder *finder, gboolean trusts_newer,
                                 GCancellable *cancellable)
{
    VpListing *listing = explain_label(selection, function);
    if (listing)
        return listing;
    const VpProfile *profile = selection->profile;
    g_autoptr(GArray) own = vp_costs_by_line(selection, function, NULL);
    const char *path = find_file(selection, function, own);
    if (!path)
        return with_problem(listing_new(selection, NULL), VP_LISTING_NO_DEBUG_INFO,
                            "There is no line information for this part of %s. Add the folder "
                            "that holds its unstripped file.",
                            profile->binaries.at[profile->functions.at[function].binary].name);

    g_autoptr(VpRecordedSources) sources = vp_recorded_sources_new(profile);
    VpSourceText text = vp_recorded_sources_read(sources, finder, path, trusts_newer, cancellable);
    g_autoptr(GArray) in_file = vp_costs_by_line(selection, VP_NONE, path);
    listing = vp_listing_of_file(selection, path, text, in_file);
    g_array_set_size(listing->lines, listing->text_lines);
    listing->heading = g_filename_display_basename(path);
    if (text.state == VP_SOURCE_MISSING)
        return with_problem(listing, VP_LISTING_NO_FILE,
                            "%s is not on this computer, nor in a source folder. Locate it once, "
                            "and its neighbours are found too.",
                            path);
    if (text.state == VP_SOURCE_UNREADABLE)
        return with_problem(listing, VP_LISTING_NO_FILE, "%s", text.problem);
    if (!text.lines)
        return with_problem(listing,
                            text.state == VP_SOURCE_NEWER ? VP_LISTING_NEWER : VP_LISTING_CHANGED,
                            "%s Locate it in a checkout of that version.", text.problem);

    for (guint i = 0; i < own->len; i++) {
        const VpLineCost *cost = &g_array_index(own, VpLineCost, i);
        if (cost->file == path && cost->line <= listing->text_lines)
            g_array_append_vals(listing->hot_lines, &(guint){cost->line - 1}, 1);
    }
    return make_ready(text.problem ? with_problem(listing, VP_LISTING_SHOWN, "%s", text.problem)
                                   : listing);
}

static guint find_dearest_address(const GArray *costs)
{
    const VpAddressCost *at = &g_array_index(costs, VpAddressCost, 0);
    guint dearest = 0;
    for (guint i = 1; i < costs->len; i++)
        dearest = at[i].total.period > at[dearest].total.period ? i : dearest;
    return dearest;
}

VpListing *vp_listing_new_assembly(const VpSelection *selection, guint32 function)
{
    VpListing *listing = explain_label(selection, function);
    if (listing)
        return listing;
    const VpProfile *profile = selection->profile;
    const VpBinary *binary = &profile->binaries.at[profile->functions.at[function].binary];
    g_autoptr(GArray) costs = vp_costs_by_address(selection, function);
    if (!costs->len)
        return with_problem(listing_new(selection, NULL), VP_LISTING_NO_DEBUG_INFO,
                            "No sample that passes the filter has an address in this function.");
    g_autofree char *absence = vp_binary_why_absent(binary);
    if (absence)
        return with_problem(listing_new(selection, NULL), VP_LISTING_NO_DEBUG_INFO,
                            "%s. Add the folder that holds the recorded file.", absence);

    g_autoptr(GError) error = NULL;
    g_autoptr(VpImage) image = vp_binary_image_open(binary, &error);
    g_autoptr(GArray) own = vp_costs_by_line(selection, function, NULL);
    if (image)
        listing = vp_listing_of_code(selection, find_file(selection, function, own), image, costs,
                                     find_dearest_address(costs), &error);
    if (!listing)
        return with_problem(listing_new(selection, NULL), VP_LISTING_NO_DEBUG_INFO, "%s",
                            error->message);
    listing->heading = g_strdup_printf("%s code", listing->code->mode);
    for (guint i = 0; i < listing->lines->len; i++)
        if (vp_listing_line_costs(vp_listing_line(listing, i)))
            g_array_append_val(listing->hot_lines, i);
    return make_ready(listing);
}
