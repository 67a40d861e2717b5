#include "vp-listing.h"

#include "vp-binary-image.h"
#include "vp-costs.h"
#include "vp-disassembly.h"
#include "vp-recorded-sources.h"
#include "vp-text.h"

static VpListing *listing_new(const VpSelection *selection)
{
    VpListing *listing = g_new0(VpListing, 1);
    listing->selection = vp_selection_ref(selection);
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
    g_free(listing->local_path);
    g_free(listing);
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

/* A text view also breaks lines at these two, which would put every later cost on a wrong line. */
static void append_line(VpListing *listing, const char *text, VpListingLine line)
{
    if (listing->lines->len)
        g_string_append_c(listing->text, '\n');
    if (strchr(text, '\r') || strstr(text, "\u2029")) {
        g_autoptr(GString) plain = g_string_new(text);
        g_string_replace(plain, "\r", " ", 0);
        g_string_replace(plain, "\u2029", " ", 0);
        g_string_append(listing->text, plain->str);
    } else {
        g_string_append(listing->text, text);
    }
    g_array_append_val(listing->lines, line);
}

static VpListingLine *line_at(VpListing *listing, guint index)
{
    return &g_array_index(listing->lines, VpListingLine, index);
}

static int compare_heat(gconstpointer left, gconstpointer right, gpointer listing)
{
    guint64 a = vp_listing_line(listing, *(const guint *)left)->total.period;
    guint64 b = vp_listing_line(listing, *(const guint *)right)->total.period;
    return (a < b) - (a > b);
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

/* A return address stands for the call before it. */
static guint64 code_offset(const VpFrame *frame)
{
    return frame->file_offset - ((frame->flags & VP_FRAME_AFTER_CALL) && frame->file_offset);
}

static const VpFrame *find_dearest_frame(const VpProfile *profile, const GArray *costs)
{
    const VpAddressCost *dearest = NULL;
    for (guint i = 0; i < costs->len; i++) {
        const VpAddressCost *cost = &g_array_index(costs, VpAddressCost, i);
        if (!dearest || cost->total.period > dearest->total.period)
            dearest = cost;
    }
    return dearest ? &profile->frames.at[dearest->frame] : NULL;
}

static const VpBinary *binary_of(const VpProfile *profile, guint32 function)
{
    return &profile->binaries.at[profile->functions.at[function].binary];
}

static void add_line_costs(VpListing *listing, const GArray *own)
{
    g_autoptr(GArray) in_file =
        vp_costs_by_line(listing->selection, VP_NONE, listing->compile_path);
    for (guint i = 0; i < in_file->len; i++) {
        const VpLineCost *cost = &g_array_index(in_file, VpLineCost, i);
        if (cost->line && cost->line <= listing->lines->len) {
            line_at(listing, cost->line - 1)->self = cost->self;
            line_at(listing, cost->line - 1)->total = cost->total;
        }
    }

    for (guint i = 0; i < own->len; i++) {
        const VpLineCost *cost = &g_array_index(own, VpLineCost, i);
        guint index = cost->line - 1;
        if (cost->file == listing->compile_path && index < listing->lines->len)
            g_array_append_val(listing->hot_lines, index);
    }
    g_array_sort_with_data(listing->hot_lines, compare_heat, listing);
}

/* NULL for a real function. */
static VpListing *explain_label(const VpSelection *selection, guint32 id)
{
    const VpFunction *function = &selection->profile->functions.at[id];
    if (!(function->flags & VP_FUNCTION_LABEL))
        return NULL;
    return with_problem(listing_new(selection), VP_LISTING_NO_CODE,
                        "%s is no code. The trust report says what it stands for.", function->name);
}

VpListing *vp_listing_new_source(const VpSelection *selection, guint32 function,
                                 VpSourceFinder *finder, gboolean trusts_newer,
                                 GCancellable *cancellable)
{
    VpListing *listing = explain_label(selection, function);
    if (listing)
        return listing;
    listing = listing_new(selection);
    g_autoptr(GArray) own = vp_costs_by_line(selection, function, NULL);
    listing->compile_path = find_file(selection, function, own);
    if (!listing->compile_path)
        return with_problem(listing, VP_LISTING_NO_DEBUG_INFO,
                            "There is no line information for this part of %s. Add the folder "
                            "that holds its unstripped file.",
                            binary_of(selection->profile, function)->name);

    listing->heading = g_filename_display_basename(listing->compile_path);
    g_autoptr(VpRecordedSources) sources = vp_recorded_sources_new(selection->profile);
    g_auto(VpSourceText) text =
        vp_recorded_sources_read(sources, finder, listing->compile_path, trusts_newer, cancellable);
    listing->local_path = g_steal_pointer(&text.local_path);
    if (text.state == VP_SOURCE_MISSING)
        return with_problem(listing, VP_LISTING_NO_FILE,
                            "%s is not on this computer, nor in a source folder. Locate it once, "
                            "and its neighbours are found too.",
                            listing->compile_path);
    if (text.state == VP_SOURCE_UNREADABLE)
        return with_problem(listing, VP_LISTING_NO_FILE, "%s", text.problem);
    if (!text.lines)
        return with_problem(listing,
                            text.state == VP_SOURCE_NEWER ? VP_LISTING_NEWER : VP_LISTING_CHANGED,
                            "%s Locate it in a checkout of that version.", text.problem);

    for (guint i = 0; text.lines[i]; i++)
        append_line(listing, text.lines[i], (VpListingLine){.source_line = i + 1});
    add_line_costs(listing, own);
    return text.problem ? with_problem(listing, VP_LISTING_SHOWN, "%s", text.problem) : listing;
}

static guint line_in_file(const VpInstruction *instruction, const char *file)
{
    if (g_strcmp0(instruction->file, file) == 0)
        return instruction->line;
    return g_strcmp0(instruction->outer_file, file) == 0 ? instruction->outer_line : 0;
}

static void append_instruction(VpListing *listing, const VpInstruction *instruction,
                               const VpInstruction *previous, const char *file,
                               gboolean stays_inside)
{
    VpListingLine line = {.source_line = line_in_file(instruction, file)};
    if (instruction->line && (!previous || previous->line != instruction->line ||
                              !g_str_equal(previous->file, instruction->file))) {
        g_autofree char *name = g_filename_display_basename(instruction->file);
        g_autofree char *note = g_strdup_printf("%s:%u", name, instruction->line);
        g_autofree char *printable = vp_text_printable(note);
        append_line(listing, printable, (VpListingLine){{0}, {0}, line.source_line, TRUE});
    }
    g_autofree char *target = vp_text_short_name(stays_inside ? "" : instruction->target);
    g_autofree char *text =
        g_strdup_printf("%7" G_GINT64_MODIFIER "x  %s%s%s", instruction->elf_vaddr,
                        instruction->text, *target ? "  → " : "", target);
    append_line(listing, text, line);
}

static void add_instructions(VpListing *listing, const VpDisassembly *code, const GArray *costs,
                             const char *file)
{
    const VpInstruction *instructions = &g_array_index(code->instructions, VpInstruction, 0);
    g_autofree guint *line_of = g_new(guint, code->instructions->len);
    for (guint i = 0; i < code->instructions->len; i++) {
        gboolean stays_inside = vp_disassembly_index(code, instructions[i].target_offset) > 0;
        append_instruction(listing, &instructions[i], i ? &instructions[i - 1] : NULL, file,
                           stays_inside);
        line_of[i] = listing->lines->len - 1;
    }
    for (guint i = 0; i < costs->len; i++) {
        const VpAddressCost *cost = &g_array_index(costs, VpAddressCost, i);
        const VpFrame *frame = &listing->selection->profile->frames.at[cost->frame];
        int index = vp_disassembly_index(code, code_offset(frame));
        if (index < 0)
            continue;
        VpListingLine *line = line_at(listing, line_of[index]);
        if (!line->total.samples)
            g_array_append_val(listing->hot_lines, line_of[index]);
        vp_cost_add(&line->self, cost->self);
        vp_cost_add(&line->total, cost->total);
    }
    g_array_sort_with_data(listing->hot_lines, compare_heat, listing);
}

VpListing *vp_listing_new_assembly(const VpSelection *selection, guint32 function)
{
    VpListing *listing = explain_label(selection, function);
    if (listing)
        return listing;
    listing = listing_new(selection);
    const VpBinary *binary = binary_of(selection->profile, function);
    g_autoptr(GArray) costs = vp_costs_by_address(selection, function);
    const VpFrame *frame = find_dearest_frame(selection->profile, costs);
    if (!frame)
        return with_problem(listing, VP_LISTING_NO_DEBUG_INFO,
                            "No sample that passes the filter has an address in this function.");
    g_autofree char *absence = vp_binary_why_absent(binary);
    if (absence)
        return with_problem(listing, VP_LISTING_NO_DEBUG_INFO,
                            "%s. Add the folder that holds the recorded file.", absence);

    g_autoptr(GError) error = NULL;
    g_autoptr(VpImage) image = vp_binary_image_open(binary, &error);
    g_autoptr(VpDisassembly) code =
        image ? vp_disassembly_new(image, code_offset(frame), (frame->flags & VP_FRAME_THUMB) != 0,
                                   &error)
              : NULL;
    if (!code)
        return with_problem(listing, VP_LISTING_NO_DEBUG_INFO, "%s", error->message);
    listing->heading = g_strdup_printf("%s code", code->mode);
    g_autoptr(GArray) lines = vp_costs_by_line(selection, function, NULL);
    add_instructions(listing, code, costs, find_file(selection, function, lines));
    return listing;
}
