#include "vp-perfdata-carried.h"

#include "vp-limits.h"
#include "vp-simpleperf.pb-c.h"

#define NO_OFFSET G_MAXUINT64
/* Keeps the dynamic linker's private copy of libc apart from the real one. */
#define LINKER_PREFIX "__dl_"

typedef struct {
    guint64 vaddr;
    guint64 length;
    const char *name;
} Symbol;

typedef struct {
    guint64 id; /* first, as the hash table's key */
    const char *path;
    guint64 type;
    guint64 min_vaddr;
    guint64 offset; /* of min_vaddr, in the file or in the module's memory */
    VP_TABLE(Symbol) symbols;
} File;

struct VpCarried {
    GPtrArray *files;
    GHashTable *by_id; /* of those that came as records */
    GStringChunk *strings;
};

static void file_free(gpointer data)
{
    File *file = data;
    g_free(file->symbols.at);
    g_free(file);
}

VpCarried *vp_carried_new(void)
{
    VpCarried *carried = g_new(VpCarried, 1);
    *carried = (VpCarried){g_ptr_array_new_with_free_func(file_free),
                           g_hash_table_new(g_int64_hash, g_int64_equal), g_string_chunk_new(4096)};
    return carried;
}

void vp_carried_free(VpCarried *carried)
{
    g_hash_table_unref(carried->by_id);
    g_ptr_array_unref(carried->files);
    g_string_chunk_free(carried->strings);
    g_free(carried);
}

static File *add_file(VpCarried *carried, const char *path, guint64 type, guint64 min_vaddr)
{
    File *file = g_new(File, 1);
    *file = (File){0, g_string_chunk_insert(carried->strings, path ? path : ""), type, min_vaddr,
                   NO_OFFSET};
    g_ptr_array_add(carried->files, file);
    return file;
}

static void add_symbol(VpCarried *carried, File *file, guint64 vaddr, guint64 length,
                       const char *name)
{
    if (length == 0 || !name)
        return;
    if (g_str_has_prefix(name, LINKER_PREFIX))
        name += strlen(LINKER_PREFIX);
    gssize size = (gssize)strnlen(name, VP_MAX_NAME_LENGTH);
    Symbol symbol = {vaddr, length, g_string_chunk_insert_len(carried->strings, name, size)};
    vp_table_add(file->symbols, symbol);
}

void vp_carried_read_dso_record(VpCarried *carried, struct vp_reader *body)
{
    guint64 type = vp_reader_u64(body);
    guint64 id = vp_reader_u64(body);
    guint64 min_vaddr = vp_reader_u64(body);
    File *file = add_file(carried, vp_reader_cstr(body), type, min_vaddr);
    file->id = id;
    g_hash_table_add(carried->by_id, file);
}

void vp_carried_read_symbol_record(VpCarried *carried, struct vp_reader *body)
{
    guint64 vaddr = vp_reader_u64(body);
    guint64 length = vp_reader_u64(body);
    guint64 id = vp_reader_u64(body);
    File *file = g_hash_table_lookup(carried->by_id, &id);
    if (file)
        add_symbol(carried, file, vaddr, length, vp_reader_cstr(body));
}

void vp_carried_read_file(VpCarried *carried, struct vp_reader *feature)
{
    struct vp_reader entry = vp_reader_sub(feature, vp_reader_u32(feature));
    const char *path = vp_reader_cstr(&entry);
    guint32 type = vp_reader_u32(&entry);
    File *file = add_file(carried, path, type, vp_reader_u64(&entry));
    for (guint32 count = vp_reader_u32(&entry); count > 0 && !entry.failed; count--) {
        guint64 vaddr = vp_reader_u64(&entry);
        guint32 length = vp_reader_u32(&entry);
        add_symbol(carried, file, vaddr, length, vp_reader_cstr(&entry));
    }
    if ((type == VP_SIMPLEPERF_ELF || type == VP_SIMPLEPERF_MODULE) && vp_reader_left(&entry))
        file->offset = vp_reader_u64(&entry);
    if (entry.failed)
        vp_reader_fail(feature);
}

void vp_carried_read_file2(VpCarried *carried, struct vp_reader *feature)
{
    struct vp_reader entry = vp_reader_sub(feature, vp_reader_u32(feature));
    VpSimpleperf__SymbolFile *message =
        vp_simpleperf__symbol_file__unpack(NULL, vp_reader_left(&entry), entry.at);
    if (!message) {
        vp_reader_fail(feature);
        return;
    }
    File *file = add_file(carried, message->path, message->type, message->min_vaddr);
    const VpSimpleperf__Offset *place = message->elf ? message->elf : message->module;
    file->offset = place ? place->offset : 0;
    for (gsize i = 0; i < message->n_symbol; i++)
        add_symbol(carried, file, message->symbol[i]->vaddr, message->symbol[i]->length,
                   message->symbol[i]->name);
    vp_simpleperf__symbol_file__free_unpacked(message, NULL);
}

/* What turns the file's addresses into the offsets by which the resolver knows its binary. */
static guint64 shift_of(const File *file, const VpFirstMap *map)
{
    guint64 of_runtime_addr = map->file_offset - map->runtime_start;
    guint64 of_stated_offset = map->file_offset - map->stated_offset;
    gboolean has_offset = file->offset != NO_OFFSET;
    if (map->is_generated)
        return of_runtime_addr;
    switch (file->type) {
    case VP_SIMPLEPERF_MODULE:
        return has_offset && (file->offset || file->min_vaddr)
                   ? map->file_offset + file->offset - file->min_vaddr
                   : of_runtime_addr;
    case VP_SIMPLEPERF_ELF:
        return (has_offset ? of_stated_offset + file->offset : map->file_offset) - file->min_vaddr;
    case VP_SIMPLEPERF_DEX:
        return of_stated_offset;
    default:
        return of_runtime_addr;
    }
}

/* The kernel's list has the symbols of modules too, and of code in no mapping. */
static void apply_outside_map(const File *file, const VpFirstMap *map, VpPerfData *data)
{
    for (guint32 i = 0; i < file->symbols.len; i++) {
        const Symbol *symbol = &file->symbols.at[i];
        struct vp_walk_frame place =
            vp_resolver_locate(data->resolver, VP_KERNEL_PID, data->changes, symbol->vaddr, 0);
        if (!map || place.binary != map->binary)
            vp_namer_add_symbol(vp_resolver_namer(data->resolver, place.binary), symbol->vaddr,
                                symbol->length, symbol->name);
    }
}

static void apply_mapped(const File *file, const VpFirstMap *map, VpNamer *namer)
{
    guint64 shift = shift_of(file, map);
    if (file->type == VP_SIMPLEPERF_ELF)
        vp_namer_set_bias(namer, 0 - shift);
    for (guint32 i = 0; i < file->symbols.len; i++) {
        const Symbol *symbol = &file->symbols.at[i];
        vp_namer_add_symbol(namer, symbol->vaddr + shift, symbol->length, symbol->name);
    }
}

void vp_carried_apply(const VpCarried *carried, VpPerfData *data)
{
    for (guint i = 0; i < carried->files->len; i++) {
        const File *file = carried->files->pdata[i];
        const VpFirstMap *map = g_hash_table_lookup(data->first_maps, file->path);
        if (file->type == VP_SIMPLEPERF_KERNEL)
            apply_outside_map(file, map, data);
        if (map)
            apply_mapped(file, map, vp_resolver_namer(data->resolver, map->binary));
    }
}
