#include "vp-truth.h"

#include "vp-test.h"

#include <glib/gstdio.h>

enum {
    THREAD_COUNT = 2,
    /* Further apart than this, two stack pointers are different threads'. */
    STACK_DISTANCE = 256 * 1024,
    SMALLEST_SIGNAL_FRAME = 512,
    PSR_THUMB = 1 << 5,
};

static const guint32 VECTORS_PAGE = 0xffff0000;

typedef struct {
    guint32 sp, lr, pc, psr;
} Registers;

typedef struct {
    guint32 return_addr;
    guint32 sp; /* at the call */
} Call;

typedef struct {
    Registers before;
    GArray *calls;
} Thread;

typedef struct {
    guint32 start, end, file_offset;
    char name[64];
} Mapping;

struct VpTruth {
    GHashTable *binaries;
    GHashTable *stacks;
    GArray *mappings;
    GHashTable *call_sites; /* sets of addresses */
    GHashTable *after_sp_moves;
    Thread threads[THREAD_COUNT];
};

void vp_truth_append_frame(const VpTruth *truth, GString *stack, const char *binary_name,
                           guint32 file_offset)
{
    const VpElfFacts *facts = g_hash_table_lookup(truth->binaries, binary_name);
    if (!stack->len)
        file_offset = facts ? vp_elf_facts_function_at(facts, file_offset) : 0;
    g_string_append_printf(stack, "%s+%x ", binary_name, file_offset);
}

static void append_address(const VpTruth *truth, GString *stack, guint32 addr)
{
    for (guint i = 0; i < truth->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(truth->mappings, Mapping, i);
        if (addr >= mapping->start && addr < mapping->end) {
            vp_truth_append_frame(truth, stack, mapping->name,
                                  addr - mapping->start + mapping->file_offset);
            return;
        }
    }
    vp_truth_append_frame(truth, stack, addr >= VECTORS_PAGE ? "[vectors]" : "?", 0);
}

static void add_stack(VpTruth *truth, const Thread *thread, guint32 pc)
{
    GString *stack = g_string_new(NULL);
    append_address(truth, stack, pc);
    for (guint i = thread->calls->len; i-- > 0;)
        append_address(truth, stack, g_array_index(thread->calls, Call, i).return_addr);
    g_hash_table_add(truth->stacks, g_string_free(stack, FALSE));
}

static void push(Thread *thread, guint32 return_addr, guint32 sp)
{
    Call call = {return_addr, sp};
    g_array_append_val(thread->calls, call);
}

/* A call jumps and leaves the next instruction's address in lr. A Thumb branch over a short call
 * looks the same while lr is stale, so there lr must have been seen to change. */
static gboolean was_call(VpTruth *truth, const Registers *before, const Registers *now)
{
    guint32 return_addr = now->lr & ~1U, size = return_addr - before->pc;
    if ((size != 2 && size != 4) || now->pc == return_addr || now->sp != before->sp)
        return FALSE;
    if (now->lr != before->lr || !(before->psr & PSR_THUMB))
        g_hash_table_add(truth->call_sites, GUINT_TO_POINTER(before->pc));
    return g_hash_table_contains(truth->call_sites, GUINT_TO_POINTER(before->pc));
}

/* Frames also end without a return of their own: libgcc's arithmetic calls its special cases, and
 * those may return for both. */
static void pop_ended_calls(Thread *thread, const Registers *now)
{
    while (thread->calls->len) {
        Call call = g_array_index(thread->calls, Call, thread->calls->len - 1);
        gboolean returned = now->pc == call.return_addr && now->sp >= call.sp;
        if (!returned && now->sp <= call.sp)
            return;
        g_array_set_size(thread->calls, thread->calls->len - 1);
        if (returned)
            return;
    }
}

static Thread *thread_of(VpTruth *truth, const Registers *now)
{
    for (Thread *thread = truth->threads; thread < truth->threads + THREAD_COUNT; thread++) {
        if (!thread->before.sp)
            thread->before = *now;
        if (thread->before.sp - now->sp + STACK_DISTANCE < 2 * STACK_DISTANCE)
            return thread;
    }
    g_error("a stack pointer of no thread: %x", now->sp);
}

static void follow(VpTruth *truth, const Registers *now)
{
    Thread *thread = thread_of(truth, now);
    const Registers *before = &thread->before;
    gboolean jumped = now->pc - before->pc > 4;
    guint depth = thread->calls->len;

    if (was_call(truth, before, now)) {
        push(thread, now->lr & ~1U, now->sp);
    } else if (jumped && now->sp + SMALLEST_SIGNAL_FRAME < before->sp) {
        /* The program's signals arrive as its svc returns. */
        push(thread, before->pc + (before->psr & PSR_THUMB ? 2 : 4), before->sp);
        push(thread, now->lr & ~1U, now->sp);
    } else if (jumped) {
        pop_ended_calls(thread, now);
    } else if (now->sp != before->sp) {
        g_hash_table_add(truth->after_sp_moves, GUINT_TO_POINTER(now->pc));
    }
    /* Straight code may run on into the next symbol. */
    if (jumped || depth != thread->calls->len || now->pc % 16 == 0)
        add_stack(truth, thread, now->pc);
    thread->before = *now;
}

static void read_log(VpTruth *truth, const char *path)
{
    FILE *log = fopen(path, "re");
    g_assert_nonnull(log);
    Registers now = {0};
    /* "R12=00000000 R13=3ffff580 R14=3f67a2ac R15=3f700200", then "PSR=60000010 ..." */
    for (char line[128]; fgets(line, sizeof line, log);) {
        if (g_str_has_prefix(line, "R12=")) {
            now.sp = strtoul(line + 17, NULL, 16);
            now.lr = strtoul(line + 30, NULL, 16);
            now.pc = strtoul(line + 43, NULL, 16);
        } else if (g_str_has_prefix(line, "PSR=")) {
            now.psr = strtoul(line + 4, NULL, 16);
            follow(truth, &now);
        }
    }
    fclose(log);
}

static void read_mappings(VpTruth *truth, char *maps)
{
    for (const char *line; (line = strsep(&maps, "\n"));) {
        Mapping mapping;
        if (strchr(line, '/') &&
            sscanf(line, "%x-%x %*s %x", &mapping.start, &mapping.end, &mapping.file_offset) == 3) {
            g_strlcpy(mapping.name, strrchr(line, '/') + 1, sizeof mapping.name);
            g_array_append_val(truth->mappings, mapping);
        }
    }
}

VpTruth *vp_truth_new(const char *root, const char *program, GHashTable *binaries)
{
    VpTruth *truth = g_new0(VpTruth, 1);
    truth->binaries = binaries;
    truth->stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    truth->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    truth->call_sites = g_hash_table_new(NULL, NULL);
    truth->after_sp_moves = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < THREAD_COUNT; i++)
        truth->threads[i].calls = g_array_new(FALSE, FALSE, sizeof(Call));

    const char *log = vp_test_path("registers.log");
    g_autofree char *maps =
        vp_test_output("qemu-arm", "-cpu", "cortex-a7", "-L", root, "-singlestep", "-d",
                       "cpu,nochain", "-D", log, program, "once");
    read_mappings(truth, maps);
    read_log(truth, log);
    g_unlink(log);
    return truth;
}

void vp_truth_free(VpTruth *truth)
{
    for (int i = 0; i < THREAD_COUNT; i++)
        g_array_unref(truth->threads[i].calls);
    g_hash_table_unref(truth->call_sites);
    g_hash_table_unref(truth->after_sp_moves);
    g_array_unref(truth->mappings);
    g_hash_table_unref(truth->stacks);
    g_free(truth);
}

gboolean vp_truth_has_stack(const VpTruth *truth, const char *stack)
{
    return g_hash_table_contains(truth->stacks, stack);
}

static gboolean starts_with(gpointer stack, gpointer value, gpointer frames)
{
    return g_str_has_prefix(stack, frames);
}

gboolean vp_truth_has_inner_frames(const VpTruth *truth, const char *frames)
{
    return g_hash_table_find(truth->stacks, starts_with, (gpointer)frames) != NULL;
}

gboolean vp_truth_follows_sp_move(const VpTruth *truth, const char *binary_name,
                                  guint32 file_offset)
{
    for (guint i = 0; i < truth->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(truth->mappings, Mapping, i);
        guint32 addr = mapping->start + file_offset - mapping->file_offset;
        if (g_str_equal(mapping->name, binary_name) && addr >= mapping->start &&
            addr < mapping->end &&
            g_hash_table_contains(truth->after_sp_moves, GUINT_TO_POINTER(addr)))
            return TRUE;
    }
    return FALSE;
}
