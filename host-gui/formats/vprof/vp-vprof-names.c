#include "vp-vprof-names.h"

#include "vp-id-index.h"
#include "vp-place.h"

/* For frames without an address of their own. No real address of any architecture lies here. */
#define FIRST_MADE_UP_OFFSET (G_GUINT64_CONSTANT(1) << 60)

enum {
    FULL_CHUNK_SIZE = 256 * 1024,
};

/* A real frame and those inlined into it, by the stack where they were first seen. */
typedef struct {
    guint32 stack;
    guint32 length;
    guint32 binary;
    gboolean made_up;
    gboolean repeated; /* an earlier run has the same names for the same byte */
    guint64 looked_up; /* the offset that names it */
    guint32 variant;
} Run;

struct VpVprofNames {
    const VpSelection *selection;
    VP_TABLE(Run) runs;
    guint32 *run_of_stack; /* plus one */
};

static guint32 binary_of(const VpSelection *selection, guint32 stack)
{
    return vp_profile_stack_function(selection->profile, stack)->binary;
}

/* The root of unfinished stacks is not stored: a reader adds it from the sample's ending. */
static gboolean is_label(const VpSelection *selection, guint32 stack)
{
    return vp_profile_stack_function(selection->profile, stack)->flags & VP_FUNCTION_LABEL;
}

static guint32 caller_of_run(const VpSelection *selection, guint32 stack, guint32 length)
{
    while (length--)
        stack = vp_selection_caller(selection, stack);
    return stack != VP_NONE && is_label(selection, stack) ? VP_NONE : stack;
}

static guint32 run_length(const VpSelection *selection, guint32 stack)
{
    guint32 length = 1;
    for (; length < VP_MAX_PLACE_FRAMES; length++) {
        const VpFrame *frame = vp_profile_stack_frame(selection->profile, stack);
        guint32 caller = caller_of_run(selection, stack, 1);
        if (!(frame->flags & VP_FRAME_INLINED) || caller == VP_NONE ||
            binary_of(selection, caller) != binary_of(selection, stack) ||
            vp_profile_stack_frame(selection->profile, caller)->file_offset != frame->file_offset)
            break;
        stack = caller;
    }
    return length;
}

/* With `flags`, also those of the frames' flags that must agree. */
static gboolean runs_agree(const VpSelection *selection, const Run *a, const Run *b, guint32 flags)
{
    guint32 first = a->stack, second = b->stack;
    for (guint32 i = 0; i < a->length && a->length == b->length; i++) {
        const VpFrame *x = vp_profile_stack_frame(selection->profile, first);
        const VpFrame *y = vp_profile_stack_frame(selection->profile, second);
        if (x->function != y->function || x->file != y->file || x->line != y->line ||
            (x->flags ^ y->flags) & flags)
            return FALSE;
        first = vp_selection_caller(selection, first);
        second = vp_selection_caller(selection, second);
    }
    return a->length == b->length;
}

static const VpFrame *innermost(const VpVprofNames *names, const Run *run)
{
    return vp_profile_stack_frame(names->selection->profile, run->stack);
}

static gboolean same_run(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpVprofNames *names = table;
    const Run *run = &names->runs.at[id];
    return innermost(names, run) == innermost(names, wanted) &&
           runs_agree(names->selection, run, wanted, G_MAXUINT32);
}

static gboolean same_byte(gconstpointer runs, guint32 id, gconstpointer wanted)
{
    const Run *a = (const Run *)runs + id, *b = wanted;
    return a->binary == b->binary && a->looked_up == b->looked_up && a->variant == b->variant;
}

/* An address names one run only; text formats and filters can give it several. */
static void add_run(VpVprofNames *names, VpIdIndex *by_byte, Run run)
{
    const VpFrame *frame = innermost(names, &run);
    run.looked_up = frame->file_offset - (frame->flags & VP_FRAME_AFTER_CALL ? 1 : 0);
    run.variant = frame->variant;
    run.made_up = !frame->file_offset;
    if (!run.made_up) {
        guint32 first = vp_id_index_intern(
            by_byte, vp_id_hash(run.looked_up, (guint64)run.variant << 32 | run.binary), same_byte,
            names->runs.at, &run, names->runs.len);
        if (first < names->runs.len) {
            run.repeated =
                runs_agree(names->selection, &names->runs.at[first], &run, VP_FRAME_INLINED);
            run.made_up = !run.repeated;
        }
    }
    if (run.made_up)
        run.looked_up = FIRST_MADE_UP_OFFSET + names->runs.len;
    vp_table_add(names->runs, run);
}

static void add_runs(VpVprofNames *names, VpIdIndex *by_frames, VpIdIndex *by_byte,
                     guint32 innermost_stack)
{
    const VpSelection *selection = names->selection;
    guint32 stack = caller_of_run(selection, innermost_stack, 0);
    while (stack != VP_NONE && !names->run_of_stack[stack]) {
        Run run = {stack, run_length(selection, stack), binary_of(selection, stack)};
        guint32 hash = vp_id_hash(selection->profile->stacks.at[stack].frame, run.length);
        guint32 id = vp_id_index_intern(by_frames, hash, same_run, names, &run, names->runs.len);
        if (id == names->runs.len)
            add_run(names, by_byte, run);
        names->run_of_stack[stack] = id + 1;
        stack = caller_of_run(selection, stack, run.length);
    }
}

VpVprofNames *vp_vprof_names_new(const VpSelection *selection)
{
    VpVprofNames *names = g_new0(VpVprofNames, 1);
    names->selection = selection;
    names->run_of_stack = g_new0(guint32, selection->profile->stacks.len);
    g_auto(VpIdIndex) by_frames = {0};
    g_auto(VpIdIndex) by_byte = {0};
    for (guint32 i = 0; i < selection->bucket_count; i++)
        add_runs(names, &by_frames, &by_byte, selection->buckets[i].stack);
    /* A reader knows `operator new` by its name. */
    for (guint32 i = 0; i < selection->blocks.len; i++)
        add_runs(names, &by_frames, &by_byte,
                 vp_selection_kept(selection, vp_selection_block(selection, i)->full_stack));
    return names;
}

void vp_vprof_names_free(VpVprofNames *names)
{
    g_free(names->runs.at);
    g_free(names->run_of_stack);
    g_free(names);
}

gboolean vp_vprof_names_address(const VpVprofNames *names, guint32 stack,
                                struct vp_walk_frame *address, guint32 *caller)
{
    if (!names->run_of_stack[stack])
        return FALSE;
    const Run *run = &names->runs.at[names->run_of_stack[stack] - 1];
    const VpFrame *frame = innermost(names, run);
    *address =
        (struct vp_walk_frame){run->looked_up, run->binary, run->variant << VP_VARIANT_SHIFT};
    if (!run->made_up) {
        address->file_offset = frame->file_offset;
        address->flags |= (frame->flags & VP_FRAME_AFTER_CALL ? VP_WALK_AFTER_CALL : 0) |
                          (frame->flags & VP_FRAME_THUMB ? VP_WALK_THUMB : 0);
    }
    *caller = caller_of_run(names->selection, stack, run->length);
    return TRUE;
}

/* The strings of a NAMES or ORIGINS chunk in the making. */
typedef struct {
    GHashTable *numbers; /* by address, as a profile's strings are interned */
    VP_TABLE(const char *) strings;
    gsize size;
} Page;

static void page_clear(Page *page)
{
    g_hash_table_unref(page->numbers);
    g_free(page->strings.at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static guint32 string_number(Page *page, const char *text)
{
    gpointer number = NULL;
    if (!g_hash_table_lookup_extended(page->numbers, text, NULL, &number)) {
        number = GUINT_TO_POINTER(vp_table_add(page->strings, text));
        g_hash_table_insert(page->numbers, (gpointer)text, number);
        page->size += strlen(text) + 1;
    }
    return GPOINTER_TO_UINT(number);
}

static void write_run(const VpVprofNames *names, const Run *run, Page *page, Page *origins,
                      VpVprofWriter *writer)
{
    const VpProfile *profile = names->selection->profile;
    const VpFrame *frames[VP_MAX_PLACE_FRAMES] = {innermost(names, run)};
    guint32 stack = run->stack;
    for (guint32 i = run->length; i-- > 0; stack = vp_selection_caller(names->selection, stack))
        frames[i] = vp_profile_stack_frame(profile, stack);

    const VpFrame *real = frames[0];
    guint flags =
        (profile->functions.at[real->function].flags & VP_FUNCTION_UNNAMED ? VP_PLACE_UNNAMED : 0) |
        (profile->functions.at[real->function].flags & VP_FUNCTION_FOLDED ? VP_PLACE_FOLDED : 0) |
        run->variant << VP_VARIANT_SHIFT | (real->flags & VP_FRAME_THUMB ? VP_PLACE_THUMB : 0) |
        (real->flags & VP_FRAME_INLINED ? VP_PLACE_ALL_INLINED : 0) |
        (run->made_up ? VP_PLACE_MADE_UP : 0);
    guint64 back = run->made_up ? 0 : real->file_offset - run->looked_up;
    struct vp_named_frame named[VP_MAX_PLACE_FRAMES];
    guint64 size_before = writer->size;
    for (guint32 i = 0; i < run->length; i++) {
        const VpFunction *function = &profile->functions.at[frames[i]->function];
        named[i] = (struct vp_named_frame){string_number(page, function->plain_name),
                                           string_number(page, function->plain_raw_name),
                                           string_number(page, function->file),
                                           function->line,
                                           string_number(page, frames[i]->file),
                                           frames[i]->line,
                                           function->file_offset};
        if (*function->origin_file || function->origin_order)
            VP_PUT(writer, VP_CHUNK_ORIGINS,
                   .origin = {run->looked_up, i, function->origin_order, run->variant,
                              string_number(origins, function->origin_file)});
    }
    VP_PUT(writer, VP_CHUNK_NAMES,
           .place = {run->looked_up, real->elf_vaddr - back, flags, run->length, named});
    page->size += writer->size - size_before;
}

static void end_page(Page *page, enum vp_chunk_type type, const VpBinary *binary, guint32 number,
                     VpVprofWriter *writer)
{
    gboolean final = binary->quality == VP_NAMES_DEBUG && !*binary->remarks;
    if (page->strings.len)
        VP_PUT(writer, type, .is_heading = true,
               .strings = {number, final ? VP_NAMES_FINAL : binary->quality, page->strings.len,
                           page->strings.at});
    g_hash_table_remove_all(page->numbers);
    page->size = page->strings.len = 0;
}

/* The stream's own stacks have no variants, and folded code gets them from debug information. */
static void write_callees(const VpVprofNames *names, const guint32 *binary_numbers,
                          VpVprofWriter *writer)
{
    const VpProfile *profile = names->selection->profile;
    g_autoptr(GHashTable) written =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint32 stack = 0; stack < profile->stacks.len; stack++) {
        const Run *run =
            names->run_of_stack[stack] ? &names->runs.at[names->run_of_stack[stack] - 1] : NULL;
        struct vp_walk_frame site;
        guint32 unwanted = VP_NONE;
        if (!run || !run->variant || profile->binaries.at[run->binary].kind != VP_BINARY_FILE)
            continue;
        guint32 caller = caller_of_run(names->selection, stack, run->length);
        if (caller == VP_NONE || !vp_vprof_names_address(names, caller, &site, &unwanted))
            continue;
        guint64 pair = (guint64)names->run_of_stack[stack] << 32 | names->run_of_stack[caller];
        if (g_hash_table_add(written, g_memdup2(&pair, sizeof pair)))
            VP_PUT(writer, VP_CHUNK_CALLEES,
                   .call = {{binary_numbers[run->binary], run->looked_up, run->variant},
                            {binary_numbers[site.binary], site.file_offset - 1,
                             vp_frame_variant(site)}});
    }
}

/* Neighbouring addresses share their strings, so a chunk needs few. */
static int compare_runs(gconstpointer a, gconstpointer b)
{
    const Run *first = a, *second = b;
    return VP_COMPARE(first->binary, second->binary)
               ?: VP_COMPARE(first->looked_up, second->looked_up);
}

void vp_vprof_names_write(const VpVprofNames *names, const guint32 *binary_numbers,
                          VpVprofWriter *writer)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
    for (guint32 i = 0; i < names->runs.len; i++)
        if (!names->runs.at[i].repeated && !(binary_numbers && names->runs.at[i].made_up))
            g_array_append_val(runs, names->runs.at[i]);
    g_array_sort(runs, compare_runs);

    g_auto(Page) page = {g_hash_table_new(NULL, NULL)};
    g_auto(Page) origins = {g_hash_table_new(NULL, NULL)};
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = &g_array_index(runs, Run, i);
        write_run(names, run, &page, &origins, writer);
        if (i + 1 < runs->len && run[1].binary == run->binary && page.size < FULL_CHUNK_SIZE)
            continue;
        const VpBinary *binary = &names->selection->profile->binaries.at[run->binary];
        guint32 number = binary_numbers ? binary_numbers[run->binary] : run->binary;
        end_page(&page, VP_CHUNK_NAMES, binary, number, writer);
        end_page(&origins, VP_CHUNK_ORIGINS, binary, number, writer);
    }
    if (binary_numbers)
        write_callees(names, binary_numbers, writer);
}
