#include "vp-kernel.h"

#include "vp-bisect.h"
#include "vp-kallsyms.h"
#include "vp-time.h"

#include <linux/perf_event.h>

#define KERNEL_NAME "[kernel.kallsyms]"
/* Shorter than the time between two drains of the rings. */
#define MODULES_LOOK_INTERVAL (5 * VP_MILLISECOND)

enum {
    /* kallsyms gives no sizes: a symbol reaches to the next, but not across a gap like this. */
    MAX_SYMBOL_SIZE = 64 << 10,
    LINES_BETWEEN_SIGNS_OF_LIFE = 1024,
    KNOWN_CHAIN_BITS = 7,
    LONGEST_KNOWN_CHAIN = 16,
};

/* The kernel, which comes first, or a module. */
struct part {
    char *name;
    bool defined;
    uint32_t binary;
};

struct symbol {
    uint64_t runtime_addr;
    uint32_t name; /* an offset into the names */
    uint16_t part;
    bool sent;
};

/* Threads wait in a few places, and it is slow to look up each frame. */
struct known_chain {
    size_t size, frame_count;
    uint64_t entries[LONGEST_KNOWN_CHAIN];
    struct vp_walk_frame frames[LONGEST_KNOWN_CHAIN];
};

struct vp_kernel {
    struct vp_stream_writer *stream;
    struct vp_binaries *binaries;
    VP_ARRAY(struct part) parts;
    VP_ARRAY(struct symbol) symbols; /* by address */
    struct vp_buffer names;
    uint64_t boot_code_start, boot_code_end; /* freed after the boot, and used for anything */
    char *modules;                           /* NULL unless the symbols are the machine's */
    uint64_t modules_seen_at;
    bool met_module; /* or an address that may yet be in one */
    struct known_chain known_chains[1 << KNOWN_CHAIN_BITS];
};

static uint16_t part_named(struct vp_kernel *kernel, const char *name)
{
    for (size_t index = kernel->parts.count; index--;)
        if (strcmp(kernel->parts.items[index].name, name) == 0)
            return (uint16_t)index;
    *VP_ARRAY_ADD(kernel->parts) = (struct part){.name = vp_strdup(name)};
    return (uint16_t)(kernel->parts.count - 1);
}

struct vp_kernel *vp_kernel_new(struct vp_stream_writer *stream, struct vp_binaries *binaries)
{
    struct vp_kernel *kernel = VP_NEW(struct vp_kernel);
    kernel->stream = stream;
    kernel->binaries = binaries;
    part_named(kernel, KERNEL_NAME);
    return kernel;
}

void vp_kernel_free(struct vp_kernel *kernel)
{
    if (!kernel)
        return;
    VP_ARRAY_EACH (part, kernel->parts)
        free(part->name);
    free(kernel->parts.items);
    free(kernel->symbols.items);
    vp_buffer_clear(&kernel->names);
    free(kernel->modules);
    free(kernel);
}

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". */
static void add_line(struct vp_kernel *kernel, char *line)
{
    char *rest;
    uint64_t runtime_addr = strtoull(line, &rest, 16);
    if (!runtime_addr || strlen(rest) <= strlen(" t ") || !strchr("tTwW", rest[1]))
        return;
    rest += strlen(" t ");
    const char *name = strsep(&rest, "\t");
    if (name[0] == '$') /* ARM's marks of code and data */
        return;
    if (strcmp(name, "_sinittext") == 0)
        kernel->boot_code_start = runtime_addr;
    if (strcmp(name, "_einittext") == 0)
        kernel->boot_code_end = runtime_addr;
    *VP_ARRAY_ADD(kernel->symbols) = (struct symbol){
        .runtime_addr = runtime_addr,
        .name = (uint32_t)kernel->names.size,
        .part = rest ? part_named(kernel, rest) : 0,
    };
    vp_buffer_cstr(&kernel->names, name);
}

/* Of several names for one address the file gives the best first, and a search finds the last. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->runtime_addr != b->runtime_addr)
        return a->runtime_addr < b->runtime_addr ? -1 : 1;
    return a->name < b->name ? 1 : -1;
}

static void forget_modules(struct vp_kernel *kernel)
{
    size_t count = 0;
    VP_ARRAY_EACH (symbol, kernel->symbols)
        if (!symbol->part)
            kernel->symbols.items[count++] = *symbol;
    kernel->symbols.count = count;
}

bool vp_kernel_read(struct vp_kernel *kernel, struct vp_lines *lines)
{
    forget_modules(kernel);
    memset(kernel->known_chains, 0, sizeof kernel->known_chains);
    bool only_modules = kernel->symbols.count > 0;
    unsigned count = 0;
    for (char *line; (line = vp_lines_next(lines));) {
        if (!only_modules || strchr(line, '\t'))
            add_line(kernel, line);
        if (++count % LINES_BETWEEN_SIGNS_OF_LIFE == 0)
            vp_stream_writer_keep_alive(kernel->stream);
    }
    if (kernel->names.failed)
        vp_out_of_memory();
    if (!kernel->symbols.count)
        return false;
    qsort(kernel->symbols.items, kernel->symbols.count, sizeof(struct symbol), compare_symbols);
    return true;
}

static bool read_lines(void *kernel, struct vp_lines *lines)
{
    return vp_kernel_read(kernel, lines);
}

void vp_kernel_load(struct vp_kernel *kernel)
{
    vp_kallsyms_has_new_module(&kernel->modules);
    if (!vp_kallsyms_read(kernel->stream, read_lines, kernel))
        vp_stream_writer_notice(
            kernel->stream, VP_NOTICE_WARNING, "kernel-names",
            "Kernel functions have no names, as /proc/kallsyms is missing or hides "
            "its addresses. Record as root, or run 'sudo sysctl "
            "kernel.kptr_restrict=0'.");
}

/* True if it has read the symbols again. */
static bool follow_modules(struct vp_kernel *kernel)
{
    if (!kernel->modules || !kernel->symbols.count ||
        vp_time_now() < kernel->modules_seen_at + MODULES_LOOK_INTERVAL)
        return false;
    bool has_new = vp_kallsyms_has_new_module(&kernel->modules);
    kernel->modules_seen_at = vp_time_now();
    return has_new && vp_kallsyms_read(kernel->stream, read_lines, kernel);
}

static const char *name_of(const struct vp_kernel *kernel, const struct symbol *symbol)
{
    return symbol ? (const char *)kernel->names.bytes + symbol->name : "";
}

static uint64_t size_of(const struct vp_kernel *kernel, const struct symbol *symbol)
{
    bool last = symbol == &kernel->symbols.items[kernel->symbols.count - 1];
    return last ? MAX_SYMBOL_SIZE
                : VP_MIN(symbol[1].runtime_addr - symbol->runtime_addr, MAX_SYMBOL_SIZE);
}

static struct symbol *search(struct vp_kernel *kernel, uint64_t runtime_addr)
{
    struct symbol *symbols = kernel->symbols.items;
    size_t above = VP_BISECT(i, 0, kernel->symbols.count, symbols[i].runtime_addr <= runtime_addr);
    struct symbol *symbol = above ? &symbols[above - 1] : NULL;
    bool reaches = symbol && runtime_addr - symbol->runtime_addr < MAX_SYMBOL_SIZE &&
                   symbol->runtime_addr != kernel->boot_code_end;
    return reaches ? symbol : NULL;
}

/* Valid until the next call. A new module may lie just after an old one, or in its place. */
static struct symbol *symbol_at(struct vp_kernel *kernel, uint64_t runtime_addr)
{
    struct symbol *symbol = search(kernel, runtime_addr);
    return (!symbol || symbol->part) && follow_modules(kernel) ? search(kernel, runtime_addr)
                                                               : symbol;
}

struct vp_walk_frame vp_kernel_frame(struct vp_kernel *kernel, uint64_t runtime_addr,
                                     uint32_t flags)
{
    struct symbol *symbol = symbol_at(kernel, runtime_addr - !!(flags & VP_WALK_AFTER_CALL));
    struct part *part = &kernel->parts.items[symbol ? symbol->part : 0];
    kernel->met_module |= !symbol || symbol->part;
    if (!part->defined) {
        part->binary = vp_binaries_named(kernel->binaries, VP_BINARY_KERNEL, part->name);
        part->defined = true;
    }
    if (symbol && !symbol->sent) {
        VP_STREAM_PUT(kernel->stream, VP_CHUNK_SYMBOLS,
                      .detail = {part->binary, symbol->runtime_addr, size_of(kernel, symbol),
                                 name_of(kernel, symbol)});
        symbol->sent = true;
    }
    return (struct vp_walk_frame){runtime_addr, part->binary, flags};
}

const char *vp_kernel_name(struct vp_kernel *kernel, uint64_t runtime_addr)
{
    return name_of(kernel, search(kernel, runtime_addr));
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

/* A return address follows a call, so it may be the first of the next function. But ARM's entry
 * code sets some by hand, and under the frame of an exception lies the instruction that it hit. */
static bool follows_call(struct vp_kernel *kernel, uint64_t runtime_addr, uint64_t callee_addr)
{
    static const char *const SET_BY_HAND[] = {
        "ret_fast_syscall", "__ret_fast_syscall", "__sys_trace_return", "ret_from_exception",
        "ret_from_fork",    "__und_usr_fault_32", "__und_usr_fault_16", NULL};
    static const char *const EXCEPTIONS[] = {"__irq_svc", "__dabt_svc", "__pabt_svc", "__und_svc",
                                             NULL};
    const struct symbol *symbol = search(kernel, runtime_addr);
    return !symbol || symbol->runtime_addr != runtime_addr ||
           !(is_one_of(name_of(kernel, symbol), SET_BY_HAND) ||
             is_one_of(name_of(kernel, search(kernel, callee_addr)), EXCEPTIONS));
}

static bool is_boot_code(const struct vp_kernel *kernel, uint64_t runtime_addr)
{
    return runtime_addr >= kernel->boot_code_start && runtime_addr < kernel->boot_code_end;
}

/* Only the first idle thread still has callers in the boot code, which it left by rest_init(). */
static bool can_be_caller(struct vp_kernel *kernel, uint64_t runtime_addr, uint64_t callee_addr)
{
    if (is_boot_code(kernel, runtime_addr))
        return is_boot_code(kernel, callee_addr) ||
               strcmp(name_of(kernel, search(kernel, callee_addr - 1)), "rest_init") == 0;
    return !kernel->symbols.count || symbol_at(kernel, runtime_addr);
}

/* ARM's unwinder notes an address before it checks it, so a walk that goes astray ends in a word
 * that is no code. At a context switch it starts with the pc of one function and the stack of the
 * next: Linux 3.18 then always goes astray, and later ones find that pc a second time. */
static size_t look_up_chain(struct vp_kernel *kernel, struct vp_reader chain,
                            struct vp_walk_frame frames[VP_MAX_KERNEL_FRAMES])
{
    size_t count = 0;
    while (vp_reader_left(&chain) && count < VP_MAX_KERNEL_FRAMES) {
        uint64_t entry = vp_reader_u64(&chain);
        if (!entry || entry >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        uint32_t flags = 0;
        if (count) {
            uint64_t callee_addr = frames[count - 1].file_offset;
            if ((count == 1 && entry == callee_addr) ||
                (!vp_reader_left(&chain) && !can_be_caller(kernel, entry, callee_addr)))
                continue;
            flags = follows_call(kernel, entry, callee_addr) ? VP_WALK_AFTER_CALL : 0;
        }
        frames[count++] = vp_kernel_frame(kernel, entry, flags);
    }
    return count;
}

/* The C library's memcmp() takes three times as long for so little. */
static bool is_known_as(const struct known_chain *known, const uint8_t *entries, size_t size)
{
    uint64_t differences = size ^ known->size, entry;
    for (size_t i = 0; i < VP_MIN(size, known->size) / sizeof entry; i++) {
        memcpy(&entry, entries + i * sizeof entry, sizeof entry);
        differences |= entry ^ known->entries[i];
    }
    return !differences;
}

size_t vp_kernel_chain(struct vp_kernel *kernel, struct vp_reader chain,
                       struct vp_walk_frame frames[VP_MAX_KERNEL_FRAMES])
{
    size_t size = vp_reader_left(&chain);
    uint32_t sum = 0, word;
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        memcpy(&word, chain.at + at, sizeof word);
        sum += word;
    }
    struct known_chain *known = &kernel->known_chains[sum * 0x9e3779b1U >> (32 - KNOWN_CHAIN_BITS)];
    if (is_known_as(known, chain.at, size)) {
        memcpy(frames, known->frames, known->frame_count * sizeof *frames);
        return known->frame_count;
    }

    kernel->met_module = false;
    size_t count = look_up_chain(kernel, chain, frames);
    if (!kernel->met_module && size <= sizeof known->entries) {
        known->size = size;
        known->frame_count = count;
        memcpy(known->entries, chain.at, size);
        memcpy(known->frames, frames, count * sizeof *frames);
    }
    return count;
}
