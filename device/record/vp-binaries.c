#include "vp-binaries.h"

#include "vp-crc32.h"
#include "vp-elf.h"
#include "vp-mapped-file.h"
#include "vp-system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CRC_STEP = 1 << 20,
    PERF_MAP_STEP = 64 << 10,
    PERF_MAP_MAX_SIZE = 64 << 20,
    /* A perf map waits while this much is unsent; then it is the samples' turn. */
    PERF_MAP_BACKLOG = 1 << 20,
};

struct binary {
    enum vp_binary_kind kind;
    char *path;
    uint64_t device, inode;
    struct timespec modified; /* tells a file that was overwritten in place */
    struct vp_mapped_file content;
    struct vp_module *module;
    bool module_tried;
    int pid; /* of anonymous code */
    off_t perf_map_sent;
};

/* Pages that the kernel provides. They are alike in every process, so ours serve as images. */
enum {
    VECTORS,
    PROVIDED_COUNT = 5
};
static const char *const PROVIDED_NAMES[PROVIDED_COUNT] = {
    [VECTORS] = "[vectors]", "[vdso]", "[sigpage]", "[vsyscall]", "[uprobes]"};

struct vp_binaries {
    struct vp_sender *sender;
    bool for_walking;
    VP_ARRAY(struct binary) all;
    struct vp_proc_map own_pages[PROVIDED_COUNT]; /* one that we lack has no path */
};

static int provided_index(const char *path)
{
    for (int index = 0; index < PROVIDED_COUNT; index++)
        if (strcmp(path, PROVIDED_NAMES[index]) == 0)
            return index;
    return -1;
}

struct vp_binaries *vp_binaries_new(struct vp_sender *sender, bool for_walking)
{
    struct vp_binaries *binaries = VP_NEW(struct vp_binaries);
    binaries->sender = sender;
    binaries->for_walking = for_walking;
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

void vp_binaries_free(struct vp_binaries *binaries)
{
    if (!binaries)
        return;
    VP_ARRAY_EACH (binary, binaries->all) {
        if (binary->module)
            vp_module_free(binary->module);
        if (binary->kind == VP_BINARY_FILE)
            vp_mapped_file_unload(&binary->content);
        free(binary->path);
    }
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
        vp_sender_keep_alive(binaries->sender);
    }
    return crc;
}

/* In a chunk of its own, so that it comes before any sample. */
static void send_layout(struct vp_binaries *binaries, const struct vp_mapped_file *content)
{
    uint64_t text_offset = vp_mapped_file_text_offset(content);
    if (!text_offset)
        return;
    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, binaries->all.count);
    vp_buffer_varint(&payload, text_offset);
    vp_sender_chunk(binaries->sender, VP_CHUNK_LAYOUTS, payload.bytes, payload.size);
}

static uint32_t define(struct vp_binaries *binaries, struct binary binary, const char *path,
                       const char *source)
{
    const struct vp_mapped_file *content = &binary.content;
    struct vp_elf elf;
    if (!content->bytes || !vp_elf_parse(&elf, content->bytes, content->size))
        elf = (struct vp_elf){.arch = VP_NATIVE_ARCH};
    uint32_t crc = elf.build_id || content->partial ? 0 : checksum(binaries, &binary);

    struct vp_buffer *section = vp_sender_section(binaries->sender, VP_CHUNK_BINARIES);
    vp_buffer_varint(section, binary.kind);
    vp_buffer_varint(section, elf.arch);
    vp_buffer_cstr(section, path);
    vp_buffer_blob(section, elf.build_id, elf.build_id_size);
    vp_buffer_varint(section, content->partial ? 0 : content->size);
    vp_buffer_varint(section, crc);
    vp_buffer_cstr(section, source);
    if (binary.kind == VP_BINARY_FILE && elf.build_id)
        send_layout(binaries, content);

    if (binary.kind == VP_BINARY_FILE && !binaries->for_walking)
        vp_mapped_file_unload(&binary.content);
    binary.path = vp_strdup(path);
    *VP_ARRAY_ADD(binaries->all) = binary;
    return (uint32_t)binaries->all.count - 1;
}

static void send_bytes(struct vp_binaries *binaries, size_t number, const void *bytes, size_t size)
{
    VP_AUTO_BUFFER payload = {0};
    vp_buffer_varint(&payload, number);
    vp_buffer_bytes(&payload, bytes, size);
    vp_sender_chunk(binaries->sender, VP_CHUNK_BINARY_BYTES, payload.bytes, payload.size);
}

/* Finds the latest binary that is like `key` but for its path. */
static bool find(const struct vp_binaries *binaries, const struct binary *key, const char *path,
                 uint32_t *number)
{
    for (*number = (uint32_t)binaries->all.count; (*number)--;) {
        const struct binary *binary = &binaries->all.items[*number];
        if (binary->inode == key->inode && binary->device == key->device &&
            binary->kind == key->kind && strcmp(binary->path, path) == 0)
            return true;
    }
    return false;
}

static uint32_t for_file(struct vp_binaries *binaries, int pid, const struct vp_proc_map *map)
{
    struct binary binary = {.kind = VP_BINARY_FILE, .device = map->device, .inode = map->inode};
    struct stat status;
    bool at_path = stat(map->path, &status) == 0 && status.st_ino == map->inode;
    if (at_path)
        binary.modified = status.st_mtim;

    uint32_t number;
    if (find(binaries, &binary, map->path, &number)) {
        const struct timespec *known = &binaries->all.items[number].modified;
        if (!at_path ||
            (known->tv_sec == binary.modified.tv_sec && known->tv_nsec == binary.modified.tv_nsec))
            return number;
    }
    char source[VP_SOURCE_SIZE];
    binary.content = vp_mapped_file_load(pid, map, source);
    return define(binaries, binary, map->path, source);
}

static uint32_t for_provided(struct vp_binaries *binaries, const struct vp_proc_map *map,
                             const struct vp_proc_map *own)
{
    /* A 32-bit program on a 64-bit system gets other pages than we do. */
    bool like_ours = (map->runtime_start > UINT32_MAX) == (own->runtime_start > UINT32_MAX);
    struct binary binary = {.kind = VP_BINARY_PROVIDED, .inode = like_ours};
    uint32_t number;
    if (find(binaries, &binary, map->path, &number))
        return number;

    if (like_ours && own->readable) {
        binary.content.bytes = (const uint8_t *)(uintptr_t)own->runtime_start;
        binary.content.size = (size_t)(own->runtime_end - own->runtime_start);
    }
    number = define(binaries, binary, map->path, NULL);
    if (binary.content.bytes)
        send_bytes(binaries, number, binary.content.bytes, binary.content.size);
    return number;
}

static uint32_t find_or_define(struct vp_binaries *binaries, struct binary binary, const char *name)
{
    uint32_t number;
    return find(binaries, &binary, name, &number) ? number : define(binaries, binary, name, NULL);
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
    if (!is_anonymous(map)) {
        *file_offset = map->file_offset;
        return for_file(binaries, pid, map);
    }
    int index = provided_index(map->path);
    if (index >= 0) {
        *file_offset = 0;
        return for_provided(binaries, map, &binaries->own_pages[index]);
    }
    char name[32];
    snprintf(name, sizeof name, "[anon:%d]", pid);
    *file_offset = map->runtime_start;
    return find_or_define(binaries, (struct binary){.kind = VP_BINARY_ANONYMOUS, .pid = pid}, name);
}

uint32_t vp_binaries_named(struct vp_binaries *binaries, enum vp_binary_kind kind, const char *name)
{
    return find_or_define(binaries, (struct binary){.kind = kind}, name);
}

struct vp_module *vp_binaries_module(struct vp_binaries *binaries, uint32_t number)
{
    struct binary *binary = &binaries->all.items[number];
    if (VP_CAN_WALK && !binary->module_tried && binaries->for_walking && binary->content.bytes) {
        binary->module = vp_module_new(binary->content.bytes, binary->content.size);
        if (!binary->module && binary->kind == VP_BINARY_PROVIDED)
            binary->module =
                vp_module_new_bare(VP_NATIVE_ARCH, binary->content.bytes, binary->content.size);
    }
    binary->module_tried = true;
    return binary->module;
}

void vp_binaries_prepare(struct vp_binaries *binaries)
{
    for (uint32_t number = 0; number < binaries->all.count; number++) {
        const struct binary *binary = &binaries->all.items[number];
        struct vp_module *module =
            binary->module_tried ? NULL : vp_binaries_module(binaries, number);
        if (VP_CAN_WALK && module)
            vp_module_prepare(module);
        if (module && binary->kind == VP_BINARY_FILE)
            vp_mapped_file_release_pages(&binary->content);
        vp_sender_keep_alive(binaries->sender);
    }
}

/* Anyone can write to /tmp, so this follows no link and reads only a plain file. */
static void send_perf_map(struct vp_binaries *binaries, struct binary *binary)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", binary->pid);
    VP_AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_nlink != 1)
        return;

    VP_AUTO_FREE uint8_t *bytes = vp_alloc(PERF_MAP_STEP, 1);
    while (binary->perf_map_sent < PERF_MAP_MAX_SIZE &&
           vp_outbox_backlog(vp_sender_outbox(binaries->sender)) < PERF_MAP_BACKLOG) {
        ssize_t size = pread(fd, bytes, PERF_MAP_STEP, binary->perf_map_sent);
        if (size <= 0)
            break;
        send_bytes(binaries, (size_t)(binary - binaries->all.items), bytes, (size_t)size);
        binary->perf_map_sent += size;
        vp_sender_flush(binaries->sender);
    }
}

void vp_binaries_send_perf_maps(struct vp_binaries *binaries)
{
    VP_ARRAY_EACH (binary, binaries->all)
        if (binary->kind == VP_BINARY_ANONYMOUS)
            send_perf_map(binaries, binary);
}
