#include "vp-remote.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_OBJECTS = 4096,
    MAX_HEADERS = 32,
    MAX_TAGS = 512,
    MAX_CHAIN = 4096,
};

/* The recorder's own. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static int open_own(const struct vp_remote *remote, const char *name, int flags)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", remote->tid, name);
    return open(path, flags | O_CLOEXEC);
}

int vp_remote_open(struct vp_remote *remote, int pid)
{
    *remote = (struct vp_remote){pid, vp_proc_living_thread(pid)};
    if ((remote->fd = open_own(remote, "mem", O_RDWR)) < 0)
        return -errno;
    VP_AUTO_FD program = open_own(remote, "exe", O_RDONLY);
    VP_AUTO_FD vector = open_own(remote, "auxv", O_RDONLY);
    ElfW(Ehdr) header;
    ElfW(auxv_t) facts[64] = {0};
    if (program < 0 || vector < 0 || read(program, &header, sizeof header) < 0 ||
        read(vector, facts, sizeof facts - sizeof *facts) < 0)
        return -errno;
    if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header.e_machine != own_header.e_machine)
        return -ENOEXEC;
    for (const ElfW(auxv_t) *fact = facts; fact->a_type != AT_NULL; fact++)
        if (fact->a_type == AT_PHDR)
            remote->program_headers = fact->a_un.a_val;
        else if (fact->a_type == AT_PHNUM)
            remote->header_count = fact->a_un.a_val;
    return 0;
}

void vp_remote_close(struct vp_remote *remote)
{
    vp_fd_close(&remote->fd);
    free(remote->objects.items);
}

bool vp_remote_read(const struct vp_remote *remote, uintptr_t runtime_addr, void *to, size_t size)
{
    return pread(remote->fd, to, size, (off_t)runtime_addr) == (ssize_t)size;
}

bool vp_remote_write(const struct vp_remote *remote, uintptr_t runtime_addr, const void *from,
                     size_t size)
{
    return pwrite(remote->fd, from, size, (off_t)runtime_addr) == (ssize_t)size;
}

/* Leaves zeros where the memory ends. */
static void read_some(const struct vp_remote *remote, uintptr_t runtime_addr, void *to, size_t size)
{
    ssize_t count = VP_MAX(pread(remote->fd, to, size, (off_t)runtime_addr), 0);
    memset((char *)to + count, 0, size - (size_t)count);
}

/* The loader adds the bias to these in place, unless the section is read-only. */
static uintptr_t relocated(const struct vp_remote_object *object, uintptr_t value)
{
    uintptr_t as_it_is = value - object->dynamic, biased = as_it_is + object->bias;
    return value && VP_MIN(biased, -biased) < VP_MIN(as_it_is, -as_it_is) ? value + object->bias
                                                                          : value;
}

/* Returns the value of DT_DEBUG. Relative relocations come first, and name no symbol. */
static uintptr_t read_dynamic(const struct vp_remote *remote, struct vp_remote_object *object)
{
    ElfW(Dyn) tags[MAX_TAGS];
    uintptr_t value[DT_NUM] = {0}, relative[2] = {0};
    read_some(remote, object->dynamic, tags, sizeof tags);
    for (const ElfW(Dyn) *tag = tags; tag < tags + MAX_TAGS && tag->d_tag != DT_NULL; tag++)
        if ((uintptr_t)tag->d_tag < DT_NUM)
            value[tag->d_tag] = tag->d_un.d_val;
        else if (tag->d_tag == DT_GNU_HASH)
            object->gnu_hash = relocated(object, tag->d_un.d_ptr);
        else if (tag->d_tag == DT_RELCOUNT)
            relative[0] = VP_MIN(tag->d_un.d_val, INT32_MAX / 8) * sizeof(ElfW(Rel));
        else if (tag->d_tag == DT_RELACOUNT)
            relative[1] = VP_MIN(tag->d_un.d_val, INT32_MAX / 8) * sizeof(ElfW(Rela));
    object->symbols = relocated(object, value[DT_SYMTAB]);
    object->strings = relocated(object, value[DT_STRTAB]);
    object->hash = relocated(object, value[DT_HASH]);
    object->relocations[0] = (struct vp_remote_relocations){
        relocated(object, value[DT_REL]) + relative[0],
        (uintptr_t)vp_growth(relative[0], value[DT_RELSZ]), sizeof(ElfW(Rel))};
    object->relocations[1] = (struct vp_remote_relocations){
        relocated(object, value[DT_RELA]) + relative[1],
        (uintptr_t)vp_growth(relative[1], value[DT_RELASZ]), sizeof(ElfW(Rela))};
    object->relocations[2] = (struct vp_remote_relocations){
        relocated(object, value[DT_JMPREL]), value[DT_PLTRELSZ],
        value[DT_PLTREL] == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))};
    return value[DT_DEBUG];
}

/* False if it names no loader. */
static bool find_program(const struct vp_remote *remote, struct vp_remote_object *program)
{
    ElfW(Phdr) headers[MAX_HEADERS];
    uintptr_t elf_vaddrs[PT_NUM] = {0};
    read_some(remote, remote->program_headers, headers, sizeof headers);
    for (size_t i = 0; i < VP_MIN(remote->header_count, MAX_HEADERS); i++)
        if (headers[i].p_type < PT_NUM)
            elf_vaddrs[headers[i].p_type] = headers[i].p_vaddr;
    program->bias = elf_vaddrs[PT_PHDR] ? remote->program_headers - elf_vaddrs[PT_PHDR] : 0;
    program->dynamic = program->bias + elf_vaddrs[PT_DYNAMIC];
    return elf_vaddrs[PT_INTERP];
}

int vp_remote_list_objects(struct vp_remote *remote)
{
    struct vp_remote_object program = {0};
    remote->objects.count = 0;
    if (!remote->program_headers)
        return -EAGAIN;
    if (!find_program(remote, &program))
        return -ENOEXEC;
    uintptr_t list = read_dynamic(remote, &program);
    struct r_debug debug;
    if (!list || !VP_REMOTE_GET(remote, list, debug))
        return -EAGAIN;
    struct link_map link = {.l_next = debug.r_map};
    while (link.l_next && remote->objects.count < MAX_OBJECTS &&
           VP_REMOTE_GET(remote, (uintptr_t)link.l_next, link)) {
        struct vp_remote_object object = {link.l_addr, (uintptr_t)link.l_ld,
                                          (uintptr_t)link.l_name};
        read_dynamic(remote, &object);
        *VP_ARRAY_ADD(remote->objects) = object;
    }
    return link.l_next || debug.r_state != RT_CONSISTENT || remote->objects.count < 2 ? -EAGAIN : 0;
}

static uint32_t read_u32(const struct vp_remote *remote, uintptr_t table, uintptr_t index)
{
    uint32_t value;
    return VP_REMOTE_GET(remote, table + index * sizeof value, value) ? value : 0;
}

static uintptr_t try_symbol(const struct vp_remote *remote, const struct vp_remote_object *object,
                            uint32_t index, const char *name, ElfW(Sym) * symbol)
{
    char found[64];
    uintptr_t at = object->symbols + index * sizeof *symbol;
    return VP_REMOTE_GET(remote, at, *symbol) && symbol->st_shndx != SHN_UNDEF &&
                   vp_remote_read(remote, object->strings + symbol->st_name, found,
                                  strlen(name) + 1) &&
                   memcmp(found, name, strlen(name) + 1) == 0
               ? at
               : 0;
}

static uintptr_t find_by_gnu_hash(const struct vp_remote *remote,
                                  const struct vp_remote_object *object, const char *name,
                                  ElfW(Sym) * symbol)
{
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } table;
    if (!VP_REMOTE_GET(remote, object->gnu_hash, table) || !table.bucket_count)
        return 0;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = 33 * hash + (uint8_t)*at;
    uintptr_t buckets = object->gnu_hash + sizeof table + table.filter_words * sizeof(uintptr_t);
    uintptr_t found = 0;
    uint32_t first = read_u32(remote, buckets, hash % table.bucket_count), link = 0;
    for (uint32_t i = first; first && !found && !(link & 1) && i - first < MAX_CHAIN; i++) {
        link = read_u32(remote, buckets, table.bucket_count + i - table.first_symbol);
        found = (link ^ hash) >> 1 ? 0 : try_symbol(remote, object, i, name, symbol);
    }
    return found;
}

static uintptr_t find_by_old_hash(const struct vp_remote *remote,
                                  const struct vp_remote_object *object, const char *name,
                                  ElfW(Sym) * symbol)
{
    uint32_t bucket_count = read_u32(remote, object->hash, 0), hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uintptr_t found = 0;
    uint32_t index = bucket_count ? read_u32(remote, object->hash, 2 + hash % bucket_count) : 0;
    for (int steps = 0; index && !found && steps < MAX_CHAIN; steps++) {
        found = try_symbol(remote, object, index, name, symbol);
        index = read_u32(remote, object->hash, 2 + bucket_count + index);
    }
    return found;
}

uintptr_t vp_remote_find_symbol(const struct vp_remote *remote,
                                const struct vp_remote_object *object, const char *name,
                                ElfW(Sym) * symbol)
{
    return (object->gnu_hash ? find_by_gnu_hash : find_by_old_hash)(remote, object, name, symbol);
}

const struct vp_remote_object *vp_remote_find_definer(const struct vp_remote *remote,
                                                      const char *name)
{
    ElfW(Sym) symbol;
    VP_ARRAY_EACH (object, remote->objects)
        if (vp_remote_find_symbol(remote, object, name, &symbol))
            return object;
    return NULL;
}

bool vp_remote_find_map(const struct vp_remote *remote, uintptr_t runtime_addr,
                        struct vp_proc_map *map)
{
    VP_AUTO_LINES lines = vp_proc_open_maps(remote->pid);
    bool found = false;
    while (!found && vp_proc_next_map(&lines, map))
        found = runtime_addr >= map->runtime_start && runtime_addr < map->runtime_end;
    map->path = "";
    return found;
}

/* A file's symbols lie in its first segment, which begins with its headers. */
uintptr_t vp_remote_find_slack(const struct vp_remote *remote,
                               const struct vp_remote_object *object, size_t size)
{
    struct vp_proc_map map;
    ElfW(Ehdr) file;
    ElfW(Phdr) header;
    if (!vp_remote_find_map(remote, object->symbols, &map) || map.file_offset ||
        !VP_REMOTE_GET(remote, (uintptr_t)map.runtime_start, file))
        return 0;
    uintptr_t headers = (uintptr_t)map.runtime_start + file.e_phoff;
    for (size_t i = 0; i < VP_MIN(file.e_phnum, MAX_HEADERS) &&
                       VP_REMOTE_GET(remote, headers + i * sizeof header, header);
         i++) {
        uintptr_t end = (object->bias + header.p_vaddr + header.p_memsz + 3) & ~(uintptr_t)3;
        if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
            -end % (uintptr_t)getpagesize() >= size)
            return end;
    }
    return 0;
}
