#include "vp-kernel.h"

#include "vp-time.h"
#include "vp-undo.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define LOCK_RETRY_TIME (50 * VP_MILLISECOND)

enum {
    /* kallsyms gives no sizes: a symbol reaches to the next, but not across a gap like this. */
    MAX_SYMBOL_SIZE = 64 << 10,
    LINES_BETWEEN_SIGNS_OF_LIFE = 1024,
    LOCK_RETRIES = 400,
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

struct vp_kernel {
    struct vp_sender *sender;
    struct vp_binaries *binaries;
    VP_ARRAY(struct part) parts;
    VP_ARRAY(struct symbol) symbols; /* by address */
    struct vp_buffer names;
};

static uint16_t part_named(struct vp_kernel *kernel, const char *name)
{
    for (size_t index = kernel->parts.count; index--;)
        if (strcmp(kernel->parts.items[index].name, name) == 0)
            return (uint16_t)index;
    *VP_ARRAY_ADD(kernel->parts) = (struct part){.name = vp_strdup(name)};
    return (uint16_t)(kernel->parts.count - 1);
}

struct vp_kernel *vp_kernel_new(struct vp_sender *sender, struct vp_binaries *binaries)
{
    struct vp_kernel *kernel = VP_NEW(struct vp_kernel);
    kernel->sender = sender;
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

bool vp_kernel_read(struct vp_kernel *kernel, struct vp_lines *lines)
{
    unsigned count = 0;
    for (char *line; (line = vp_lines_next(lines));) {
        add_line(kernel, line);
        if (++count % LINES_BETWEEN_SIGNS_OF_LIFE == 0)
            vp_sender_keep_alive(kernel->sender);
    }
    if (kernel->names.failed)
        vp_out_of_memory();
    if (!kernel->symbols.count)
        return false;
    qsort(kernel->symbols.items, kernel->symbols.count, sizeof(struct symbol), compare_symbols);
    return true;
}

/* Recorders take turns, or one would take the other's lifted value for the original. */
static bool take_turn(struct vp_kernel *kernel, int fd)
{
    for (int attempt = 0; fd >= 0 && attempt < LOCK_RETRIES; attempt++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        usleep(LOCK_RETRY_TIME / 1000);
        vp_sender_keep_alive(kernel->sender);
    }
    return false;
}

void vp_kernel_load(struct vp_kernel *kernel)
{
    VP_AUTO_FD lock = open(KPTR_RESTRICT, O_WRONLY | O_CLOEXEC);
    struct vp_undo *undo = NULL;
    int64_t level;
    /* At 1 root sees addresses, and other users still do not. */
    if (take_turn(kernel, lock) && vp_file_read_number(&level, KPTR_RESTRICT) && level == 2 &&
        (undo = vp_undo_new()))
        vp_undo_set(undo, KPTR_RESTRICT, "1", "2");

    VP_AUTO_LINES lines = vp_lines_open("/proc/kallsyms");
    if (!vp_kernel_read(kernel, &lines))
        vp_sender_notice(kernel->sender, VP_NOTICE_WARNING, "kernel-names",
                         "Kernel functions have no names, as /proc/kallsyms is missing or hides "
                         "its addresses. Record as root, or run 'sudo sysctl "
                         "kernel.kptr_restrict=0'.");
    vp_undo_finish(undo);
}

static uint64_t size_of(const struct vp_kernel *kernel, const struct symbol *symbol)
{
    bool last = symbol == &kernel->symbols.items[kernel->symbols.count - 1];
    return last ? MAX_SYMBOL_SIZE
                : VP_MIN(symbol[1].runtime_addr - symbol->runtime_addr, MAX_SYMBOL_SIZE);
}

static struct symbol *symbol_at(struct vp_kernel *kernel, uint64_t runtime_addr)
{
    size_t low = 0;
    for (size_t high = kernel->symbols.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (kernel->symbols.items[middle].runtime_addr <= runtime_addr)
            low = middle + 1;
        else
            high = middle;
    }
    struct symbol *symbol = low ? &kernel->symbols.items[low - 1] : NULL;
    return symbol && runtime_addr - symbol->runtime_addr < MAX_SYMBOL_SIZE ? symbol : NULL;
}

struct vp_walk_frame vp_kernel_frame(struct vp_kernel *kernel, uint64_t runtime_addr,
                                     uint32_t flags)
{
    struct symbol *symbol = symbol_at(kernel, runtime_addr - !!(flags & VP_WALK_AFTER_CALL));
    struct part *part = &kernel->parts.items[symbol ? symbol->part : 0];
    if (!part->defined) {
        part->binary = vp_binaries_named(kernel->binaries, VP_BINARY_KERNEL, part->name);
        part->defined = true;
    }
    if (symbol && !symbol->sent) {
        struct vp_buffer *section = vp_sender_section(kernel->sender, VP_CHUNK_SYMBOLS);
        vp_buffer_varint(section, part->binary);
        vp_buffer_varint(section, symbol->runtime_addr);
        vp_buffer_varint(section, size_of(kernel, symbol));
        vp_buffer_cstr(section, (const char *)kernel->names.bytes + symbol->name);
        symbol->sent = true;
    }
    return (struct vp_walk_frame){runtime_addr, part->binary, flags};
}
