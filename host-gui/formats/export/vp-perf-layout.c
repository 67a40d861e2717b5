/* For each binary, the frames that were hit are sorted by offset; where offsets are missing or do
 * not tell functions apart, they are invented. Each function's run of them becomes a symbol. Then
 * binaries whose addresses are fixed (the kernel, anonymous code, a program that is no PIE) are
 * mapped where they were, and the others get the first free room from FIRST_BASE on. */
#include "vp-perf-layout.h"

#include "vp-binary-image.h"
#include "vp-elf-outline.h"

enum {
    PAGE = 0x1000,
    ALIGNMENT = 0x10000,
    INVENTED_FUNCTION_SIZE = 16,
    /* No program is this large: such an address is a runtime one already. */
    LARGEST_VADDR = 0x20000000,
    FIRST_BASE = 0x20000000,
};

#define INVENTED_KERNEL_BASE G_GUINT64_CONSTANT(0xffffffff81000000)

/* A frame that gets an address. */
typedef struct {
    guint64 file_offset;
    guint64 elf_vaddr;
    guint32 frame;
    guint32 function;
    gboolean after_call;
} Spot;

/* The byte that names it. */
static guint64 named_offset(const Spot *spot)
{
    return spot->file_offset - (spot->after_call && spot->file_offset > 0);
}

/* The lowest byte that a reader may name it by. Other tools' files do not mark return addresses,
 * yet a reader takes every caller's for one: it drops a Thumb bit, and then steps back. */
static guint64 lowest_offset(const Spot *spot)
{
    return spot->after_call ? named_offset(spot) : spot->file_offset - MIN(spot->file_offset, 2);
}

static int compare_spots(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(named_offset(a), named_offset(b));
}

static int compare_functions(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const Spot *)a)->function, ((const Spot *)b)->function);
}

/* For each binary an array of Spot. Readers find inlined frames again by themselves. [unsampled]
 * gets an address in its binary, which readers then show. */
static GPtrArray *collect_spots(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    GPtrArray *spots = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        g_ptr_array_add(spots, g_array_new(FALSE, FALSE, sizeof(Spot)));
    g_autofree guint8 *stack_seen = g_new0(guint8, profile->stacks.len);
    g_autofree guint8 *frame_seen = g_new0(guint8, profile->frames.len);
    for (guint32 i = 0; i < selection->bucket_count; i++) {
        for (guint32 s = selection->buckets[i].stack; s != VP_NONE && !stack_seen[s];
             s = vp_selection_caller(selection, s)) {
            guint32 id = profile->stacks.at[s].frame;
            const VpFrame *frame = &profile->frames.at[id];
            const VpFunction *function = &profile->functions.at[frame->function];
            Spot spot = {frame->file_offset, frame->elf_vaddr, id, frame->function,
                         (frame->flags & VP_FRAME_AFTER_CALL) != 0};
            if (!frame_seen[id] && !(frame->flags & VP_FRAME_INLINED) &&
                (!(function->flags & VP_FUNCTION_LABEL) || vp_function_is_unsampled(function)))
                g_array_append_val((GArray *)spots->pdata[function->binary], spot);
            stack_seen[s] = frame_seen[id] = TRUE;
        }
    }
    return spots;
}

/* Whether each of these sorted spots has an address, and no two functions share one. */
static gboolean addresses_tell_functions(const GArray *spots)
{
    const Spot *at = &g_array_index(spots, Spot, 0);
    for (guint i = 1; i < spots->len; i++)
        if (named_offset(&at[i]) == named_offset(&at[i - 1]) &&
            at[i].function != at[i - 1].function)
            return FALSE;
    return at[spots->len - 1].file_offset != 0;
}

/* perf script gives some named frames no binary. They lie within another's, so maps would overlap.
 */
static gboolean has_homeless_functions(const VpProfile *profile, const GArray *spots)
{
    for (guint i = 0; i < spots->len; i++) {
        const VpFunction *function = &profile->functions.at[g_array_index(spots, Spot, i).function];
        if (profile->binaries.at[function->binary].kind == VP_BINARY_UNKNOWN &&
            !(function->flags & (VP_FUNCTION_UNNAMED | VP_FUNCTION_LABEL)))
            return TRUE;
    }
    return FALSE;
}

/* Unique among all binaries, since those that are no files stay where they are. */
static void invent_offsets(GArray *spots, guint32 *functions_so_far, guint64 base)
{
    g_array_sort(spots, compare_functions);
    Spot *at = &g_array_index(spots, Spot, 0);
    for (guint i = 0; i < spots->len; i++) {
        *functions_so_far += i == 0 || at[i].function != at[i - 1].function;
        at[i].file_offset = at[i].elf_vaddr =
            base + (guint64)*functions_so_far * INVENTED_FUNCTION_SIZE + INVENTED_FUNCTION_SIZE / 2;
        at[i].after_call = TRUE; /* any frame may be a caller's, named by the byte before it */
    }
}

/* The functions at a byte, inlined ones too. NULL where the code has no name. */
static char *describe_place(VpImage *image, guint64 file_offset)
{
    VpImagePlace place = vp_image_lookup(image, file_offset);
    if (place.unnamed)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < place.frame_count; i++)
        g_string_append_printf(text, "%" G_GUINT64_FORMAT " %s\n", place.frames[i].function_offset,
                               place.frames[i].raw_name);
    return g_string_free(text, FALSE);
}

/* perf and Hotspot name a return address by its own byte, which may lie in an inlined function
 * that made no call, or in the next function. Such an address is moved back into the call. */
static void keep_returns_in_function(GArray *spots, const VpBinary *binary)
{
    if (binary->kind != VP_BINARY_FILE)
        return;
    g_autoptr(VpImage) image = vp_binary_image_open(binary, NULL);
    for (guint i = 0; image && i < spots->len; i++) {
        Spot *spot = &g_array_index(spots, Spot, i);
        if (!spot->after_call || spot->file_offset <= 2)
            continue;
        g_autofree char *caller = describe_place(image, spot->file_offset - 1);
        g_autofree char *after = describe_place(image, spot->file_offset);
        if (!caller || g_strcmp0(caller, after) == 0)
            continue;
        guint step = binary->arch == VP_ARCH_ARM ? 2 : 1; /* an odd one would read as Thumb */
        spot->file_offset -= step;
        spot->elf_vaddr -= step;
    }
}

static void list_symbols(VpPerfBinary *binary, const VpProfile *profile, const GArray *spots)
{
    VpPerfSymbol *last = NULL;
    for (guint i = 0; i < spots->len; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i);
        guint64 start = named_offset(spot);
        if (!last || last->function != spot->function || start - last->start >= LARGEST_VADDR) {
            if (last)
                last->size = MIN(last->size, start - last->start);
            guint64 entry =
                binary->invented ? 0 : profile->functions.at[spot->function].file_offset;
            guint64 free_from = last ? last->start + last->size : 0;
            start = MAX(lowest_offset(spot), free_from);
            if (entry && entry < start && start - entry < LARGEST_VADDR && entry >= free_from)
                start = entry;
            VpPerfSymbol symbol = {start, 0, spot->function};
            g_array_append_val(binary->symbols, symbol);
            last = &g_array_index(binary->symbols, VpPerfSymbol, binary->symbols->len - 1);
        }
        last->size = MAX(last->size, spot->file_offset + 1 - last->start);
    }
}

static VpElfOutline outline_of(const VpBinary *binary)
{
    return vp_elf_outline_read(*binary->code_file ? binary->code_file : binary->debug_file);
}

static gboolean is_file(const VpBinary *binary)
{
    return binary->kind == VP_BINARY_FILE || binary->kind == VP_BINARY_PROVIDED;
}

static guint64 highest_vaddr(const GArray *spots)
{
    guint64 highest = 0;
    for (guint i = 0; i < spots->len; i++)
        highest = MAX(highest, g_array_index(spots, Spot, i).elf_vaddr);
    return highest;
}

static gboolean is_movable(const VpBinary *binary, const GArray *spots)
{
    g_auto(VpElfOutline) outline = outline_of(binary);
    return is_file(binary) && highest_vaddr(spots) < LARGEST_VADDR && !outline.is_fixed;
}

/* A file is mapped as a loader would, segment by segment; anonymous code in its clusters. */
static void place(VpPerfLayout *layout, const VpProfile *profile, guint32 id, const GArray *spots,
                  guint64 base)
{
    const VpBinary *source = &profile->binaries.at[id];
    GArray *maps = layout->binaries[id].maps;
    gboolean is_kernel = source->kind == VP_BINARY_KERNEL;
    guint64 widest_gap = is_kernel || is_file(source) ? G_MAXUINT64 : ALIGNMENT;
    guint64 slack = is_file(source) ? PAGE - 1 : 0;
    layout->binaries[id].base = base;
    VpPerfMap *map = NULL;
    for (guint i = 0; i < spots->len; i++) {
        const Spot *spot = &g_array_index(spots, Spot, i);
        guint64 runtime_addr = is_file(source) ? base + spot->elf_vaddr : spot->file_offset;
        guint64 shift = runtime_addr - spot->file_offset;
        layout->runtime_addrs[spot->frame] = MAX(runtime_addr, 1);
        if (!map || shift != map->runtime_start - map->file_offset ||
            (runtime_addr - map->runtime_start > map->length &&
             runtime_addr - map->runtime_start - map->length > widest_gap)) {
            VpPerfMap next = {.file_offset = lowest_offset(spot) & ~slack};
            if (is_kernel) /* its symbols count only where they lie in its map */
                next.file_offset =
                    g_array_index(layout->binaries[id].symbols, VpPerfSymbol, 0).start;
            next.runtime_start = next.file_offset + shift;
            g_array_append_val(maps, next);
            map = &g_array_index(maps, VpPerfMap, maps->len - 1);
        }
        map->length = MAX(map->length, (runtime_addr | slack) + 1 - map->runtime_start);
    }
    /* Hotspot takes a file's base from the mapping of its first page. */
    g_auto(VpElfOutline) outline = outline_of(source);
    guint64 first_addr = base + (outline.start_vaddr & ~slack);
    if (is_file(source) && first_addr &&
        g_array_index(maps, VpPerfMap, 0).runtime_start > first_addr) {
        VpPerfMap first_page = {first_addr, PAGE, 0};
        g_array_prepend_val(maps, first_page);
    }
}

static guint64 round_up(guint64 address)
{
    return (address + ALIGNMENT) & ~(guint64)(ALIGNMENT - 1);
}

/* The first base from `base` on with room for `size` bytes between the maps in `taken`. */
static guint64 find_room(const GArray *taken, guint64 base, guint64 size)
{
    for (guint i = 0; i < taken->len; i++) {
        const VpPerfMap *map = &g_array_index(taken, VpPerfMap, i);
        guint64 end = round_up(map->runtime_start + map->length);
        if (map->runtime_start < base + size && end > base)
            base = end;
    }
    return base;
}

static int compare_maps(gconstpointer a, gconstpointer b)
{
    return VP_COMPARE(((const VpPerfMap *)a)->runtime_start, ((const VpPerfMap *)b)->runtime_start);
}

static void place_all(VpPerfLayout *layout, const VpProfile *profile, GPtrArray *spots)
{
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(VpPerfMap));
    for (guint32 i = 0; i < layout->binary_count; i++) {
        const GArray *hit = spots->pdata[i];
        if (hit->len == 0 || is_movable(&profile->binaries.at[i], hit))
            continue;
        place(layout, profile, i, hit, 0);
        g_array_append_vals(taken, layout->binaries[i].maps->data, layout->binaries[i].maps->len);
    }
    g_array_sort(taken, compare_maps);

    guint64 base = FIRST_BASE;
    for (guint32 i = 0; i < layout->binary_count; i++) {
        const GArray *hit = spots->pdata[i];
        if (hit->len == 0 || layout->binaries[i].maps->len > 0)
            continue;
        /* Readers that open the file claim all its segments, not just the part that was hit. */
        g_auto(VpElfOutline) outline = outline_of(&profile->binaries.at[i]);
        guint64 size = 2 * round_up(highest_vaddr(hit)) +
                       MIN(MAX(profile->binaries.at[i].size, outline.end_vaddr), LARGEST_VADDR);
        base = find_room(taken, base, round_up(size));
        place(layout, profile, i, hit, base);
        base += round_up(size);
    }
}

VpPerfLayout *vp_perf_layout_new(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    VpPerfLayout *layout = g_new(VpPerfLayout, 1);
    layout->binary_count = profile->binaries.len;
    layout->binaries = g_new0(VpPerfBinary, profile->binaries.len);
    layout->runtime_addrs = g_new0(guint64, profile->frames.len);

    g_autoptr(GPtrArray) spots = collect_spots(selection);
    guint32 invented_functions = 0;
    for (guint32 i = 0; i < layout->binary_count; i++) {
        const VpBinary *source = &profile->binaries.at[i];
        VpPerfBinary *binary = &layout->binaries[i];
        GArray *hit = spots->pdata[i];
        binary->maps = g_array_new(FALSE, FALSE, sizeof(VpPerfMap));
        binary->symbols = g_array_new(FALSE, FALSE, sizeof(VpPerfSymbol));
        if (hit->len == 0)
            continue;
        keep_returns_in_function(hit, source);
        g_array_sort(hit, compare_spots);
        binary->invented = !addresses_tell_functions(hit) || has_homeless_functions(profile, hit);
        if (binary->invented)
            invent_offsets(hit, &invented_functions,
                           source->kind == VP_BINARY_KERNEL ? INVENTED_KERNEL_BASE : PAGE);
        const Spot *first = &g_array_index(hit, Spot, 0);
        binary->bias = is_file(source) ? first->elf_vaddr - first->file_offset : 0;
        list_symbols(binary, profile, hit);
    }
    place_all(layout, profile, spots);
    return layout;
}

void vp_perf_layout_free(VpPerfLayout *layout)
{
    for (guint32 i = 0; i < layout->binary_count; i++) {
        g_array_unref(layout->binaries[i].maps);
        g_array_unref(layout->binaries[i].symbols);
    }
    g_free(layout->binaries);
    g_free(layout->runtime_addrs);
    g_free(layout);
}

gboolean vp_perf_is_main_kernel(const VpBinary *binary)
{
    return g_str_has_prefix(binary->name, "[kernel") || g_str_has_prefix(binary->name, "vmlinux") ||
           !*binary->name;
}
