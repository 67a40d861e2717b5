/* A function can start only behind an instruction that nothing falls through, or behind a call,
 * which may never return. It does start there if something calls it or has its address. It does not
 * if a branch of the function before reaches that far, or if the code there goes on with that
 * function's frame:
 *
 *     push rbx          a start
 *     je 2f
 *     jmp rax
 *  1: call g            none: it calls without having made a frame
 *     pop rbx
 *     ret
 *  2: pop rbx           none: the je leads here
 *     jmp 3f            a tail call, as the frame has been released
 *  3: ret               a start
 *
 * In doubt it starts a function, as two rows for one mislead less than one row for two. */
#include "vp-function-starts.h"

#include "vp-bisect.h"
#include "vp-code-steps.h"

enum {
    /* Code is read in pieces of this size, so a function that crosses their edge becomes two. */
    WINDOW = 256 << 10,
    LOOK_AHEAD = 256,
};

struct VpFunctionStarts {
    const VpElfFile *file;
    GHashTable *entries; /* the bits of find_entries(), by the section's VpExtent */
    GHashTable *found;   /* a GArray of file offsets, by the first one that was read */
};

VpFunctionStarts *vp_function_starts_new(const VpElfFile *code)
{
    VpFunctionStarts *starts = g_new(VpFunctionStarts, 1);
    starts->file = code;
    starts->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    starts->found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return starts;
}

void vp_function_starts_free(VpFunctionStarts *starts)
{
    g_hash_table_unref(starts->entries);
    g_hash_table_unref(starts->found);
    g_free(starts);
}

typedef enum {
    OPENING_NONE, /* the instruction before leads here */
    OPENING_AFTER_CALL,
    OPENING_AFTER_END,
    OPENING_CALLED, /* or pointed to */
} Opening;

typedef struct {
    const VpStep *steps;
    guint count;
    guint8 *openings; /* by step */
    enum vp_arch arch;

    /* Of the function that is being read. */
    guint first, limit; /* the steps from its start to the next that is called */
    guint64 reach;      /* the farthest of its own targets */
    gboolean has_frame, has_released, has_table;
} Reading;

static void find_openings(Reading *reading, const guint8 *called, guint64 first_vaddr)
{
    Opening opening = OPENING_NONE;
    for (guint i = 0; i < reading->count; i++) {
        const VpStep *step = &reading->steps[i];
        guint64 bit = step->elf_vaddr - first_vaddr;
        gboolean may_open = opening != OPENING_NONE || (i > 0 && step[-1].kind == VP_STEP_FILLER);
        gboolean is_called = may_open && called[bit / 8] >> bit % 8 & 1;
        if (step->kind == VP_STEP_FILLER && !is_called)
            continue;
        reading->openings[i] = is_called ? OPENING_CALLED : opening;
        opening = step->kind >= VP_STEP_JUMP   ? OPENING_AFTER_END
                  : step->kind == VP_STEP_CALL ? OPENING_AFTER_CALL
                                               : OPENING_NONE;
    }
}

static void begin_function(Reading *reading, guint first)
{
    reading->first = first;
    reading->reach = 0;
    reading->has_frame = reading->has_released = reading->has_table = FALSE;
    reading->limit = MAX(reading->limit, first + 1);
    while (reading->limit < reading->count && reading->openings[reading->limit] != OPENING_CALLED)
        reading->limit++;
}

/* Whether the code from a step on belongs to the function before it. */
static gboolean goes_on(const Reading *reading, guint from)
{
    gboolean after_call = reading->openings[from] == OPENING_AFTER_CALL;
    guint64 start = reading->steps[reading->first].elf_vaddr, here = reading->steps[from].elf_vaddr;
    guint64 last = reading->steps[reading->limit - 1].elf_vaddr, reach = 0;
    guint taken = 0;
    /* Where gcc knows the callee, it may call without a frame. */
    if (after_call && !reading->has_frame)
        return TRUE;
    for (guint i = from; i < MIN(reading->limit, from + LOOK_AHEAD); i++) {
        const VpStep *step = &reading->steps[i];
        VpStepKind kind = step->kind;
        /* x86 also pushes arguments, in pairs that keep the stack aligned. */
        if (kind == VP_STEP_SAVE || kind == VP_STEP_TAKE) {
            if (taken++ || !after_call || kind == VP_STEP_SAVE || reading->arch == VP_ARCH_AARCH64)
                return taken == 2;
        } else if (kind == VP_STEP_RELEASE || kind == VP_STEP_RELEASE_AND_RETURN ||
                   kind == VP_STEP_CALL) {
            return !taken;
        } else if (kind == VP_STEP_BRANCH || kind == VP_STEP_JUMP) {
            if (step->target > start && step->target < here)
                return !taken;
            reach = step->target <= last ? MAX(reach, step->target) : reach;
            if (kind == VP_STEP_JUMP && (reach <= step->elf_vaddr || !after_call))
                return FALSE;
        } else if (kind == VP_STEP_TABLE || kind == VP_STEP_RETURN) {
            return FALSE;
        }
    }
    return after_call && !taken;
}

static void note_target(Reading *reading, guint index)
{
    const VpStep *step = &reading->steps[index];
    guint target = VP_BISECT(i, index, reading->limit, reading->steps[i].elf_vaddr < step->target);
    if (target == reading->limit || reading->steps[target].elf_vaddr != step->target)
        return;
    gboolean may_be_tail_call = step->kind == VP_STEP_JUMP &&
                                (!reading->has_frame || reading->has_released) &&
                                reading->openings[target] != OPENING_NONE;
    if (!may_be_tail_call)
        reading->reach = MAX(reading->reach, step->target);
}

static void follow(Reading *reading, guint index)
{
    VpStepKind kind = reading->steps[index].kind;
    if (kind == VP_STEP_BRANCH || kind == VP_STEP_JUMP)
        note_target(reading, index);
    reading->has_frame |= kind == VP_STEP_SAVE || kind == VP_STEP_TAKE;
    reading->has_table |= kind == VP_STEP_TABLE;
    if (kind != VP_STEP_OTHER && kind != VP_STEP_FILLER)
        reading->has_released = kind == VP_STEP_RELEASE;
}

static gboolean starts_function(const Reading *reading, guint index)
{
    Opening opening = reading->openings[index];
    if (opening == OPENING_NONE || opening == OPENING_CALLED)
        return opening == OPENING_CALLED;
    /* On ARM the unwinder has followed the frame, and tables, which read as nonsense here. */
    if (reading->arch == VP_ARCH_ARM && (reading->has_frame || reading->has_table))
        return FALSE;
    return reading->steps[index].elf_vaddr > reading->reach && !goes_on(reading, index);
}

static VpCode code_of(const VpElfFile *file, struct vp_function_span span)
{
    return (VpCode){file->arch, span.thumb, vp_elf_file_vaddr(file, span.start),
                    vp_reader_slice(vp_reader_make(file->bytes, file->size), span.start,
                                    span.end - span.start)};
}

/* Not in constants, where the cases of a switch have their addresses. */
static void mark_pointers(const VpElfFile *file, VpCode code, guint8 *bits)
{
    static const char *const SECTIONS[] = {".data",       ".data.rel.ro", ".init_array",
                                           ".fini_array", ".got",         ".rela.dyn"};
    gsize word = file->is_64_bit ? 8 : 4;
    for (gsize i = 0; i < G_N_ELEMENTS(SECTIONS); i++) {
        struct vp_reader data = vp_elf_section_bytes(file->elf, SECTIONS[i]);
        while (vp_reader_left(&data) >= word)
            vp_code_mark(code, vp_reader_uint(&data, word), bits);
    }
}

static guint8 *find_entries(const VpElfFile *file, VpCode code)
{
    guint8 *bits = g_malloc0(vp_reader_left(&code.bytes) / 8 + 1);
    vp_code_mark_targets(code, bits);
    /* They also lead to the labels of computed gotos, which the unwinder knows better. */
    if (code.arch != VP_ARCH_ARM)
        mark_pointers(file, code, bits);
    return bits;
}

static GArray *find_starts(VpFunctionStarts *starts, struct vp_function_span span)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(guint64));
    VpCode code = code_of(starts->file, span);
    const VpExtent *section = vp_elf_file_code_at(starts->file, code.elf_vaddr);
    if (!section || span.end - span.start > section->size - (code.elf_vaddr - section->elf_vaddr))
        return offsets;
    VpCode whole =
        code_of(starts->file, (struct vp_function_span){section->file_offset,
                                                        section->file_offset + section->size});
    if (whole.bytes.failed)
        return offsets;
    if (!g_hash_table_contains(starts->entries, section))
        g_hash_table_insert(starts->entries, (gpointer)section, find_entries(starts->file, whole));

    g_autoptr(GArray) steps = vp_code_steps(code);
    g_autofree guint8 *openings = g_malloc0(steps->len);
    Reading reading = {(const VpStep *)steps->data, steps->len, openings, code.arch};
    find_openings(&reading, g_hash_table_lookup(starts->entries, section),
                  section->elf_vaddr - span.thumb);
    gboolean has_begun = FALSE;
    for (guint i = 0; i < steps->len; i++) {
        if (has_begun ? starts_function(&reading, i) : reading.steps[i].kind != VP_STEP_FILLER) {
            guint64 offset = span.start + (reading.steps[i].elf_vaddr - code.elf_vaddr);
            if (has_begun || code.arch != VP_ARCH_ARM)
                g_array_append_val(offsets, offset);
            begin_function(&reading, i);
            has_begun = TRUE;
        }
        if (has_begun)
            follow(&reading, i);
    }
    return offsets;
}

void vp_function_starts_narrow(VpFunctionStarts *starts, guint64 file_offset,
                               struct vp_function_span *span)
{
    if (span->end - span->start > WINDOW) {
        span->start += (file_offset - span->start) / WINDOW * WINDOW;
        span->end = MIN(span->end, span->start + WINDOW);
    }
    GArray *offsets = g_hash_table_lookup(starts->found, GSIZE_TO_POINTER(span->start));
    if (!offsets) {
        offsets = find_starts(starts, *span);
        g_hash_table_insert(starts->found, GSIZE_TO_POINTER(span->start), offsets);
    }
    const guint64 *found = (const guint64 *)offsets->data;
    guint next = VP_BISECT(i, 0, offsets->len, found[i] <= file_offset);
    span->start = next > 0 ? found[next - 1] : span->start;
    span->end = next < offsets->len ? found[next] : span->end;
}
