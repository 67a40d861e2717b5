#include "vp-slots.h"

#include <errno.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 4096,
    /* Of each kind of relocation. */
    STEP_SIZE = 6 * 8 * 256,
    MOST_RELOCATION_BYTES = 64 << 20,
    MOST_LOADER_DATA = 256 << 10,
    LOADER_TRIES = 20,
    LOADER_PAUSE_US = 200,
};

static const char *const NAMES[] = {VP_HEAP_FUNCTIONS(VP_HEAP_NAME)};
static const char *const ALIASES[] = {
    "cfree",          "__libc_malloc",   "__libc_free",   "__libc_calloc",
    "__libc_realloc", "__libc_memalign", "__libc_valloc", "__libc_pvalloc",
};

struct change {
    const struct vp_remote *remote;
    const uintptr_t *from, *to;
    int result;
    uintptr_t piece_addr; /* of `piece`, or 0 */
    uintptr_t piece[PIECE_SIZE / sizeof(uintptr_t)];
};

const struct vp_remote_object *vp_slots_find_libc(const struct vp_remote *remote)
{
    return vp_remote_find_definer(remote, "gnu_get_libc_version");
}

bool vp_slots_read_symbols(const struct vp_remote *remote, const struct vp_remote_object *libc,
                           vp_heap_functions functions)
{
    ElfW(Sym) symbol;
    for (int i = 0; i < VP_HEAP_FUNCTION_COUNT; i++) {
        if (!vp_remote_find_symbol(remote, libc, NAMES[i], &symbol))
            return false;
        functions[i] = libc->bias + symbol.st_value;
    }
    return true;
}

/* The word holds an address less `bias`. It is read again at the last moment, as its library may
 * have been unloaded. */
static void change_word(struct change *change, uintptr_t runtime_addr, uintptr_t seen,
                        uintptr_t bias)
{
    int i = 0;
    while (i < VP_HEAP_FUNCTION_COUNT && change->from[i] != seen + bias)
        i++;
    uintptr_t now;
    if (i == VP_HEAP_FUNCTION_COUNT || change->result < 0 ||
        !VP_REMOTE_GET(change->remote, runtime_addr, now) || now != seen)
        return;
    if (vp_remote_write(change->remote, runtime_addr, &(uintptr_t){change->to[i] - bias},
                        sizeof now))
        change->result++;
    else if (VP_REMOTE_GET(change->remote, runtime_addr, now) && now == seen)
        change->result = -EPERM;
}

static void change_slot(struct change *change, uintptr_t runtime_addr)
{
    uintptr_t place = runtime_addr % PIECE_SIZE;
    if (runtime_addr - place != change->piece_addr)
        change->piece_addr = VP_REMOTE_GET(change->remote, runtime_addr - place, change->piece)
                                 ? runtime_addr - place
                                 : 0;
    if (change->piece_addr && place % sizeof(uintptr_t) == 0)
        change_word(change, runtime_addr, change->piece[place / sizeof(uintptr_t)], 0);
}

static void change_symbol(struct change *change, const struct vp_remote_object *libc,
                          const char *name)
{
    ElfW(Sym) symbol;
    uintptr_t at = vp_remote_find_symbol(change->remote, libc, name, &symbol);
    if (at)
        change_word(change, at + offsetof(ElfW(Sym), st_value), symbol.st_value, libc->bias);
}

static void change_relocated(struct change *change, uintptr_t bias,
                             struct vp_remote_relocations table)
{
    uintptr_t words[STEP_SIZE / sizeof(uintptr_t)];
    for (size_t done = 0, size; done < VP_MIN(table.size, MOST_RELOCATION_BYTES); done += size) {
        size = VP_MIN(table.size - done, sizeof words);
        if (!vp_remote_read(change->remote, table.at + done, words, size))
            return;
        for (size_t at = 0; at + table.entry_size <= size; at += table.entry_size) {
            const ElfW(Rel) *relocation = (const ElfW(Rel) *)&words[at / sizeof *words];
            if (relocation->r_info >> (sizeof(long) == 4 ? 8 : 32))
                change_slot(change, bias + relocation->r_offset);
        }
    }
}

/* From glibc 2.32 on, the loader looks up the allocator for its own use, and keeps the addresses
 * among the data that it then makes read-only. */
static void change_loader(struct change *change)
{
    const struct vp_remote_object *loader =
        vp_remote_find_definer(change->remote, "_rtld_global_ro");
    struct vp_proc_map map;
    if (!loader || !vp_remote_find_map(change->remote, loader->dynamic, &map) || map.writable ||
        map.runtime_end - map.runtime_start > MOST_LOADER_DATA)
        return;
    for (uintptr_t at = (uintptr_t)map.runtime_start; at < map.runtime_end; at += sizeof at)
        change_slot(change, at);
}

int vp_slots_redirect(struct vp_remote *remote, const vp_heap_functions from,
                      const vp_heap_functions to)
{
    for (int i = 0; vp_remote_list_objects(remote) == -EAGAIN && i < LOADER_TRIES; i++)
        usleep(LOADER_PAUSE_US);
    const struct vp_remote_object *libc = vp_slots_find_libc(remote);
    if (!libc)
        return -ESRCH;
    struct change change = {remote, from, to};
    for (size_t i = 0; i < VP_COUNT_OF(NAMES); i++)
        change_symbol(&change, libc, NAMES[i]);
    for (size_t i = 0; i < VP_COUNT_OF(ALIASES); i++)
        change_symbol(&change, libc, ALIASES[i]);
    VP_ARRAY_EACH (object, remote->objects)
        for (size_t i = 0; i < VP_COUNT_OF(object->relocations); i++)
            change_relocated(&change, object->bias, object->relocations[i]);
    change_loader(&change);
    return change.result;
}
