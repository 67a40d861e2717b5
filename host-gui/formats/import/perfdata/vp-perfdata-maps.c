/* Mappings, and which binary each one is. */
#include "vp-elf-file.h"
#include "vp-perf-names.h"
#include "vp-perfdata-tasks.h"
#include "vp-this-computer.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define DELETED " (deleted)"

enum {
    MISC_HAS_BUILD_ID = 1 << 14,
    PROT_SIMPLEPERF_JIT = 0x4000,
    /* Old kernels give the vDSO's address, or anything, as its offset. */
    MAX_PROVIDED_OFFSET = 1024 * 1024,
};

typedef struct {
    gint32 pid;
    guint64 runtime_start;
    guint64 length;
    guint64 file_offset;
    guint64 inode;
    guint32 protection;
    struct vp_reader build_id; /* empty unless the record has one */
    const char *path;
} Map;

static gboolean read_map(const VpRecord *record, Map *map)
{
    struct vp_reader body = record->body;
    map->pid = (gint32)vp_reader_u32(&body);
    vp_reader_u32(&body); /* tid */
    map->runtime_start = vp_reader_u64(&body);
    map->length = vp_reader_u64(&body);
    map->file_offset = vp_reader_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        struct vp_reader identity = vp_reader_sub(&body, 24);
        if (record->misc & MISC_HAS_BUILD_ID) {
            guint8 size = (guint8)vp_reader_u32(&identity);
            if (size && size <= VP_BUILD_ID_MAX)
                map->build_id = vp_reader_sub(&identity, size);
        } else {
            vp_reader_u64(&identity); /* the device */
            map->inode = vp_reader_u64(&identity);
        }
        map->protection = (guint32)vp_reader_u64(&body);
    }
    map->path = vp_reader_cstr(&body);
    return !body.failed;
}

void vp_perfdata_set_local(VpPerfData *data)
{
    data->is_local = TRUE;
    vp_resolver_allow_local_files(data->resolver);
}

static void add_bytes(VpPerfData *data, guint32 binary, GBytes *bytes)
{
    vp_namer_add_bytes(vp_resolver_namer(data->resolver, binary), g_bytes_get_data(bytes, NULL),
                       g_bytes_get_size(bytes));
}

static void add_local_vdso(VpPerfData *data, guint32 binary)
{
    const char *build_id = data->draft->binaries.at[binary].build_id;
    g_autoptr(GBytes) bytes = vp_this_computer_vdso();
    g_autoptr(VpElfFile) file = bytes ? vp_elf_file_new(bytes) : NULL;
    if (file && (*build_id ? g_str_equal(build_id, file->build_id) : data->is_local))
        add_bytes(data, binary, bytes);
}

/* The binary for a process's generated code, if it has listed that in a perf map; else VP_NONE. */
static guint32 find_perf_map(VpPerfData *data, gint32 pid)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
    g_autoptr(GBytes) text = vp_this_computer_perf_map(path);
    if (!text || g_bytes_get_size(text) == 0)
        return VP_NONE;
    guint32 known = data->draft->binaries.len;
    guint32 binary = vp_resolver_add_binary(data->resolver,
                                            &(VpBinary){.path = path, .kind = VP_BINARY_ANONYMOUS});
    if (binary == known)
        add_bytes(data, binary, text);
    return binary;
}

static guint32 find_binary(VpPerfData *data, const Map *map, enum vp_binary_kind kind)
{
    if (kind == VP_BINARY_ANONYMOUS && data->is_local && g_str_equal(map->path, "//anon")) {
        guint32 binary = find_perf_map(data, map->pid);
        if (binary != VP_NONE)
            return binary;
    }
    g_autofree char *own = vp_hex(map->build_id.at, vp_reader_left(&map->build_id));
    const char *build_id = *own ? own : g_hash_table_lookup(data->build_ids, map->path);
    /* Without a build id, the suffix keeps the file that replaced it from being used. */
    gboolean drop_suffix = build_id && g_str_has_suffix(map->path, DELETED);
    g_autofree char *path =
        g_strndup(map->path, strlen(map->path) - (drop_suffix ? strlen(DELETED) : 0));
    VpBinary binary = {
        .path = path,
        .kind = kind,
        .build_id = build_id,
        /* A 64-bit kernel runs programs of two architectures. */
        .arch = data->arch == VP_ARCH_ARM ? VP_ARCH_ARM : VP_ARCH_UNKNOWN,
    };
    guint32 known = data->draft->binaries.len;
    guint32 id = vp_resolver_add_binary(data->resolver, &binary);
    /* A 32-bit process has another vDSO than ours. */
    if (id == known && g_str_equal(path, "[vdso]") && map->runtime_start > G_MAXUINT32)
        add_local_vdso(data, id);
    return id;
}

static void note_first_map(VpPerfData *data, const char *path, const VpFirstMap *map)
{
    const VpFirstMap *known = g_hash_table_lookup(data->first_maps, path);
    if (!known || (map->is_code && !known->is_code))
        g_hash_table_insert(data->first_maps, g_strdup(path), g_memdup2(map, sizeof *map));
}

/* The kernel's own map is named like "[kernel.kallsyms]_text", with that symbol's address as its
 * offset. */
static void map_kernel(VpPerfData *data, Map *map)
{
    const char *anchor = NULL;
    if (g_str_has_prefix(map->path, KERNEL_PATH)) {
        anchor = map->path + strlen(KERNEL_PATH);
        map->path = KERNEL_PATH;
    }
    guint32 binary = find_binary(data, map, VP_BINARY_KERNEL);
    if (anchor && *anchor && map->file_offset) {
        g_free(data->kernel_anchor);
        data->kernel_anchor = g_strdup(anchor);
        data->kernel_anchor_addr = map->file_offset;
        vp_namer_set_anchor(vp_resolver_namer(data->resolver, binary), anchor, map->file_offset);
    }
    vp_resolver_map(data->resolver, VP_KERNEL_PID, ++data->changes, map->runtime_start, map->length,
                    map->runtime_start, binary);
    note_first_map(data, map->path,
                   &(VpFirstMap){binary, map->runtime_start, 0, map->runtime_start, TRUE});
}

static void map_user(VpPerfData *data, const Map *map, gboolean is_code)
{
    /* A killed perf has not written the host's name, but inodes tell as much. */
    if (!data->is_local && !data->is_simpleperf && map->inode &&
        !vp_profile_get_info(data->draft, "hostname") &&
        vp_this_computer_has_file(map->path, map->inode))
        vp_perfdata_set_local(data);

    gboolean is_generated = (map->protection & PROT_SIMPLEPERF_JIT) != 0;
    enum vp_binary_kind kind =
        is_generated ? VP_BINARY_ANONYMOUS : vp_binary_kind_from_path(map->path);
    if (kind == VP_BINARY_KERNEL)
        kind = VP_BINARY_FILE;
    guint64 file_offset = map->file_offset;
    if (kind == VP_BINARY_ANONYMOUS || kind == VP_BINARY_UNKNOWN)
        file_offset = map->runtime_start;
    else if (kind == VP_BINARY_PROVIDED && file_offset >= MAX_PROVIDED_OFFSET)
        file_offset = 0;

    guint32 binary = find_binary(data, map, kind);
    vp_resolver_map(data->resolver, map->pid, ++data->changes, map->runtime_start, map->length,
                    file_offset, binary);
    vp_tasks_set_has_code(data, map->pid);
    note_first_map(data, map->path,
                   &(VpFirstMap){binary, map->runtime_start, map->file_offset, file_offset, is_code,
                                 is_generated});
}

gboolean vp_perfdata_map(VpPerfData *data, const VpRecord *record)
{
    Map map = {0};
    if (!read_map(record, &map))
        return vp_input_fail(data->input, "the record of a mapping is too short");
    guint mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    gboolean is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
        return TRUE;
    if (mode == PERF_RECORD_MISC_KERNEL || map.pid == VP_KERNEL_PID)
        map_kernel(data, &map);
    else if (is_code || data->is_simpleperf) /* whose chains point into bytecode too */
        map_user(data, &map, is_code);
    return TRUE;
}

void vp_perfdata_add_local_kallsyms(VpPerfData *data)
{
    const VpFirstMap *kernel = g_hash_table_lookup(data->first_maps, KERNEL_PATH);
    if (!data->has_kernel_frames || !data->kernel_anchor || data->input->options->kallsyms)
        return;
    const char *build_id = data->draft->binaries.at[kernel->binary].build_id;
    if (!*build_id && !data->is_local)
        return;
    g_autoptr(GBytes) text =
        vp_this_computer_kallsyms(build_id, data->kernel_anchor, data->kernel_anchor_addr);
    if (text)
        vp_resolver_add_kallsyms(data->resolver, g_bytes_get_data(text, NULL),
                                 g_bytes_get_size(text));
}
