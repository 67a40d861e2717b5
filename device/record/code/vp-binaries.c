#include "vp-binaries.h"

#include "vp-bisect.h"
#include "vp-crc32.h"
#include "vp-elf.h"
#include "vp-held-files.h"
#include "vp-mapped-file.h"
#include "vp-system.h"
#include "vp-time.h"

#include <sys/stat.h>
#include <unistd.h>

/* A watch would in time have read every page of every binary. */
#define PAGE_RELEASE_INTERVAL (60 * VP_SECOND)

enum {
    CRC_STEP = 1 << 20,
};

struct binary {
    enum vp_binary_kind kind;
    uint32_t number;
    uint64_t used_at; /* in a watch; 0 stands for just now */
    char *path;
    uint64_t device, inode;
    struct timespec modified; /* tells a file that was overwritten in place */
    struct vp_mapped_file content;
    struct vp_module *module;
    bool module_tried;
    bool is_missing; /* its process had gone before it could be read */
};

/* Pages that the kernel provides. They are alike in every process, so ours serve as images. */
enum {
    VECTORS,
    PROVIDED_COUNT = 5
};
static const char *const PROVIDED_NAMES[PROVIDED_COUNT] = {
    [VECTORS] = "[vectors]", "[vdso]", "[sigpage]", "[vsyscall]", "[uprobes]"};

struct vp_binaries {
    struct vp_stream_writer *stream;
    struct vp_perf_maps *perf_maps;
    VP_ARRAY(struct binary) all; /* by number */
    uint64_t released_at;
    struct vp_proc_map own_pages[PROVIDED_COUNT]; /* one that we lack has no path */
    const char *carried_path, *carried_name;
    struct vp_reader carried;
};

static int provided_index(const char *path)
{
    for (int index = 0; index < PROVIDED_COUNT; index++)
        if (strcmp(path, PROVIDED_NAMES[index]) == 0)
            return index;
    return -1;
}

struct vp_binaries *vp_binaries_new(struct vp_stream_writer *stream)
{
    struct vp_binaries *binaries = VP_NEW(struct vp_binaries);
    binaries->stream = stream;
    binaries->perf_maps = vp_perf_maps_new(stream);
    vp_mapped_file_survive_truncation();

    VP_AUTO_LINES lines = vp_lines_open("/proc/self/maps");
    for (struct vp_proc_map map; vp_proc_next_map(&lines, &map);) {
        int index = provided_index(map.path);
        if (index >= 0) {
            map.path = PROVIDED_NAMES[index];
            binaries->own_pages[index] = map;
        }
    }
    return binaries;
}

static void clear_binary(struct binary *binary)
{
    if (binary->module)
        vp_module_free(binary->module);
    if (binary->kind == VP_BINARY_FILE)
        vp_mapped_file_unload(&binary->content);
    free(binary->path);
}

/* Its number is its place, until a watch has forgotten one before it. */
static struct binary *by_number(const struct vp_binaries *binaries, uint32_t number)
{
    struct binary *all = binaries->all.items;
    if (number < binaries->all.count && all[number].number == number)
        return &all[number];
    return &all[VP_BISECT(i, 0, binaries->all.count, all[i].number < number)];
}

void vp_binaries_free(struct vp_binaries *binaries)
{
    VP_ARRAY_EACH (binary, binaries->all)
        clear_binary(binary);
    vp_perf_maps_free(binaries->perf_maps);
    free(binaries->all.items);
    free(binaries);
}

const struct vp_proc_map *vp_binaries_vectors(const struct vp_binaries *binaries)
{
    return binaries->own_pages[VECTORS].path ? &binaries->own_pages[VECTORS] : NULL;
}

static uint32_t checksum(struct vp_binaries *binaries, const struct binary *binary)
{
    const struct vp_mapped_file *content = &binary->content;
    uint32_t crc = 0;
    for (size_t done = 0; done < content->size; done += CRC_STEP) {
        crc = vp_crc32(crc, content->bytes + done, VP_MIN(content->size - done, CRC_STEP));
        if (binary->kind == VP_BINARY_FILE)
            vp_mapped_file_release_pages(content);
        vp_stream_writer_keep_alive(binaries->stream);
    }
    return crc;
}

static uint32_t define(struct vp_binaries *binaries, struct binary binary, const char *path,
                       const char *source)
{
    const struct vp_mapped_file *content = &binary.content;
    struct vp_elf elf;
    if (!content->bytes || !vp_elf_parse(&elf, content->bytes, content->size))
        elf = (struct vp_elf){.arch = VP_NATIVE_ARCH};
    uint32_t crc = elf.build_id || content->partial ? 0 : checksum(binaries, &binary);

    uint32_t number = VP_STREAM_PUT(binaries->stream, VP_CHUNK_BINARIES,
                                    .binary = {binary.kind, elf.arch, path, source,
                                               vp_reader_make(elf.build_id, elf.build_id_size),
                                               content->partial ? 0 : content->size, crc});
    /* prelink moves the code and keeps the build id, so the host needs this to use a debug file. */
    if (binary.kind == VP_BINARY_FILE && elf.build_id && elf.text_offset && !content->partial)
        VP_STREAM_PUT(binaries->stream, VP_CHUNK_LAYOUTS, .detail = {number, elf.text_offset});

    if (binary.kind == VP_BINARY_FILE && !VP_CAN_WALK)
        vp_mapped_file_unload(&binary.content);
    binary.path = vp_strdup(path);
    binary.number = number;
    *VP_ARRAY_ADD(binaries->all) = binary;
    return number;
}

/* Finds the latest binary that is like `key` but for its path. */
static bool find(struct vp_binaries *binaries, const struct binary *key, const char *path,
                 uint32_t *number)
{
    for (size_t i = binaries->all.count; i--;) {
        struct binary *binary = &binaries->all.items[i];
        if (binary->inode == key->inode && binary->device == key->device &&
            binary->kind == key->kind && strcmp(binary->path, path) == 0) {
            *number = binary->number;
            binary->used_at = 0;
            return true;
        }
    }
    return false;
}

/* False if the file cannot be seen by its name. */
static bool read_modified(int pid, const struct vp_proc_map *map, struct timespec *modified)
{
    char path[VP_SOURCE_SIZE];
    snprintf(path, sizeof path, "/proc/%d/root%s", pid, map->path);
    struct stat status;
    if ((stat(map->path, &status) || status.st_ino != map->inode) &&
        (stat(path, &status) || status.st_ino != map->inode))
        return false;
    *modified = status.st_mtim;
    return true;
}

/* Runtimes write their code through one mapping of such a file, and run it through another. */
static bool is_shared_memory(const struct vp_proc_map *map)
{
    return map->deleted || strncmp(map->path, "/dev/shm/", strlen("/dev/shm/")) == 0;
}

/* False if it is no binary, but memory for generated code. */
static bool for_file(struct vp_binaries *binaries, int pid, const struct vp_proc_map *map,
                     uint32_t *number)
{
    struct binary binary = {.kind = VP_BINARY_FILE, .device = map->device, .inode = map->inode};
    bool has_name = read_modified(pid, map, &binary.modified);
    const struct binary *known =
        find(binaries, &binary, map->path, number) ? by_number(binaries, *number) : NULL;
    if (known && !known->is_missing &&
        (!has_name || (known->modified.tv_sec == binary.modified.tv_sec &&
                       known->modified.tv_nsec == binary.modified.tv_nsec)))
        return true;

    char source[VP_SOURCE_SIZE];
    binary.content = vp_mapped_file_load(pid, map, source);
    binary.is_missing = !binary.content.bytes;
    if (known && known->is_missing && binary.is_missing)
        return true;
    int fd = binary.content.fd;
    if (is_shared_memory(map) && vp_mapped_file_is_foreign(&binary.content)) {
        vp_mapped_file_unload(&binary.content);
        vp_fd_close(&fd);
        return false;
    }
    *number = define(binaries, binary, map->path, source);
    if (fd >= 0)
        vp_held_files_add(*number, map->path, fd);
    return true;
}

/* Its image goes into the stream, unless that has no bytes. */
static uint32_t for_image(struct vp_binaries *binaries, const char *name, uint64_t variant,
                          struct vp_reader image)
{
    struct binary binary = {.kind = VP_BINARY_PROVIDED,
                            .inode = variant,
                            .content = {image.at, vp_reader_left(&image)}};
    uint32_t number;
    if (find(binaries, &binary, name, &number))
        return number;
    number = define(binaries, binary, name, NULL);
    if (image.at)
        VP_STREAM_PUT(binaries->stream, VP_CHUNK_BINARY_BYTES, .detail = {number, .bytes = image});
    return number;
}

static uint32_t for_provided(struct vp_binaries *binaries, const struct vp_proc_map *map,
                             const struct vp_proc_map *own)
{
    /* A 32-bit program on a 64-bit system gets other pages than we do. */
    bool like_ours = (map->runtime_start > UINT32_MAX) == (own->runtime_start > UINT32_MAX);
    return for_image(binaries, map->path, like_ours,
                     like_ours && own->readable
                         ? vp_reader_make((const void *)(uintptr_t)own->runtime_start,
                                          (size_t)(own->runtime_end - own->runtime_start))
                         : (struct vp_reader){0});
}

void vp_binaries_carry(struct vp_binaries *binaries, const char *path, const char *name,
                       struct vp_reader image)
{
    binaries->carried_path = path;
    binaries->carried_name = name;
    binaries->carried = image;
}

static bool is_anonymous(const struct vp_proc_map *map)
{
    static const char *const PREFIXES[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < VP_COUNT_OF(PREFIXES); i++)
        if (strncmp(map->path, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return map->path[0] != '/';
}

uint32_t vp_binaries_for_map(struct vp_binaries *binaries, int pid, const struct vp_proc_map *map,
                             uint64_t *file_offset)
{
    uint32_t number;
    *file_offset = map->file_offset;
    if (binaries->carried_path && strcmp(map->path, binaries->carried_path) == 0)
        return for_image(binaries, binaries->carried_name, 0, binaries->carried);
    if (!is_anonymous(map) && for_file(binaries, pid, map, &number))
        return number;
    int index = provided_index(map->path);
    if (index >= 0) {
        *file_offset = 0;
        return for_provided(binaries, map, &binaries->own_pages[index]);
    }
    char name[32];
    snprintf(name, sizeof name, "[anon:%d]", pid);
    *file_offset = map->runtime_start;
    vp_perf_maps_watch(binaries->perf_maps, pid);
    return vp_binaries_named(binaries, VP_BINARY_ANONYMOUS, name);
}

uint32_t vp_binaries_named(struct vp_binaries *binaries, enum vp_binary_kind kind, const char *name)
{
    struct binary binary = {.kind = kind};
    uint32_t number;
    return find(binaries, &binary, name, &number) ? number : define(binaries, binary, name, NULL);
}

struct vp_module *vp_binaries_module(struct vp_binaries *binaries, uint32_t number)
{
    struct binary *binary = by_number(binaries, number);
    if (VP_CAN_WALK && !binary->module_tried && binary->content.bytes) {
        binary->module = vp_module_new(binary->content.bytes, binary->content.size);
        if (!binary->module && binary->kind == VP_BINARY_PROVIDED)
            binary->module =
                vp_module_new_bare(VP_NATIVE_ARCH, binary->content.bytes, binary->content.size);
    }
    binary->module_tried = true;
    return binary->module;
}

struct vp_reader vp_binaries_content(const struct vp_binaries *binaries, uint32_t number)
{
    const struct vp_mapped_file *content = &by_number(binaries, number)->content;
    return vp_reader_make(VP_CAN_WALK ? content->bytes : NULL, content->size);
}

void vp_binaries_prepare(struct vp_binaries *binaries)
{
    VP_ARRAY_EACH (binary, binaries->all) {
        struct vp_module *module =
            binary->module_tried ? NULL : vp_binaries_module(binaries, binary->number);
        if (VP_CAN_WALK && module)
            vp_module_prepare(module);
        if (module && binary->kind == VP_BINARY_FILE)
            vp_mapped_file_release_pages(&binary->content);
        vp_stream_writer_keep_alive(binaries->stream);
    }
}

void vp_binaries_use(struct vp_binaries *binaries, uint32_t number, uint64_t time)
{
    by_number(binaries, number)->used_at = time;
}

void vp_binaries_keep(struct vp_binaries *binaries, uint64_t time, uint64_t since)
{
    bool releases = time >= binaries->released_at + PAGE_RELEASE_INTERVAL;
    binaries->released_at = releases ? time : binaries->released_at;
    size_t kept = 0;
    VP_ARRAY_EACH (binary, binaries->all) {
        vp_history_keep(binaries->stream->history, VP_CHUNK_BINARIES, binary->number);
        binary->used_at = binary->used_at ?: time;
        bool is_file = binary->kind == VP_BINARY_FILE;
        if (binary->used_at < since && (is_file || binary->kind == VP_BINARY_ANONYMOUS)) {
            vp_held_files_drop(binary->number);
            clear_binary(binary);
            continue;
        }
        if (releases && is_file && binary->module)
            vp_mapped_file_release_pages(&binary->content);
        binaries->all.items[kept++] = *binary;
    }
    binaries->all.count = kept;
}

struct vp_perf_maps *vp_binaries_perf_maps(struct vp_binaries *binaries)
{
    return binaries->perf_maps;
}
