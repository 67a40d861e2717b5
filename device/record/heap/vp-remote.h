/* The memory of another process, which runs on meanwhile, and the files that its loader has loaded.
 * It is of the recorder's own CPU and word size. */
#pragma once

#include "vp-proc.h"

#include <link.h>

/* What the dynamic section of a loaded file says. The addresses are runtime ones, or 0. */
struct vp_remote_object {
    uintptr_t bias, dynamic, name;
    uintptr_t symbols, strings, gnu_hash, hash;
    struct vp_remote_relocations {
        uintptr_t at, size, entry_size;
    } relocations[3];
};

struct vp_remote {
    int pid, tid; /* a thread that lives */
    int fd;
    uintptr_t program_headers, header_count;
    VP_ARRAY(struct vp_remote_object) objects; /* in the order in which symbols are sought */
};

/* Returns 0 or a negative errno, which is -ENOEXEC for another CPU or word size. Either way it must
 * be closed. */
int vp_remote_open(struct vp_remote *remote, int pid);
void vp_remote_close(struct vp_remote *remote);
#define VP_AUTO_REMOTE __attribute__((cleanup(vp_remote_close))) struct vp_remote

bool vp_remote_read(const struct vp_remote *remote, uintptr_t runtime_addr, void *to, size_t size);
/* Also where the process itself may not write. */
bool vp_remote_write(const struct vp_remote *remote, uintptr_t runtime_addr, const void *from,
                     size_t size);
#define VP_REMOTE_GET(remote, runtime_addr, place)                                                 \
    vp_remote_read(remote, runtime_addr, &(place), sizeof(place))

/* Fills `objects`. Returns 0, -ENOEXEC if it has no loader, or -EAGAIN while that is at work. */
int vp_remote_list_objects(struct vp_remote *remote);
/* Where the object's entry for a symbol that it defines lies, or 0. */
uintptr_t vp_remote_find_symbol(const struct vp_remote *remote,
                                const struct vp_remote_object *object, const char *name,
                                ElfW(Sym) * symbol);
/* The first object that defines it, or NULL. */
const struct vp_remote_object *vp_remote_find_definer(const struct vp_remote *remote,
                                                      const char *name);

/* The mapping that holds an address, without its path. */
bool vp_remote_find_map(const struct vp_remote *remote, uintptr_t runtime_addr,
                        struct vp_proc_map *map);
/* `size` bytes that may be executed and are unused, behind the object's code; or 0. */
uintptr_t vp_remote_find_slack(const struct vp_remote *remote,
                               const struct vp_remote_object *object, size_t size);
