#include "vp-image-private.h"

#include "vp-cfi.h"
#include "vp-demangle.h"
#include "vp-function-starts.h"
#include "vp-go-table.h"

#include <gio/gio.h>

struct VpImage {
    enum vp_arch arch;
    GBytes *bare;    /* code without an ELF file, in place of the next eight */
    VpElfFile *code; /* the debug file where there is no other */
    VpElfFile *debug;
    VpElfFile *shared;
    VpElfSymbols *symbols;
    VpDwarf *dwarf;
    VpCfi *cfi;
    VpFunctionStarts *starts;
    VpGoTable *go;
    struct vp_module *module;
    GHashTable *demangled; /* by the raw name's address */
    GTree *spans;          /* of struct vp_function_span, as the unwinder found them */
    GArray *frames;
    GString *oddities; /* those seen on opening */
    GString *remarks;
};

static int locate_span(gconstpointer key, gconstpointer file_offset)
{
    const struct vp_function_span *span = key;
    guint64 offset = *(const guint64 *)file_offset;
    return offset < span->start ? -1 : offset >= span->end;
}

static int compare_spans(gconstpointer a, gconstpointer b, gpointer data)
{
    return locate_span(b, &((const struct vp_function_span *)a)->start);
}

static VpImage *image_new(enum vp_arch arch)
{
    VpImage *image = g_new0(VpImage, 1);
    image->arch = arch;
    image->demangled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    image->spans = g_tree_new_full(compare_spans, NULL, g_free, NULL);
    image->frames = g_array_new(FALSE, FALSE, sizeof(VpImageFrame));
    image->oddities = g_string_new(NULL);
    image->remarks = g_string_new(NULL);
    return image;
}

/* UPX writes no section headers, and its mark right after the program headers. */
static gboolean is_packed(const VpElfFile *file)
{
    return !elf_nextscn(file->elf, NULL) && memmem(file->bytes, MIN(file->size, 1024), "UPX!", 4);
}

VpImage *vp_image_new_from_files(VpElfFile *code, VpElfFile *debug, VpElfFile *shared)
{
    code = code ? code : debug;
    debug = debug ? debug : code;
    VpImage *image = image_new(code->arch);
    image->code = vp_elf_file_ref(code);
    image->debug = vp_elf_file_ref(debug);
    image->shared = shared ? vp_elf_file_ref(shared) : NULL;
    image->symbols = vp_elf_symbols_new(code, debug);
    image->dwarf = vp_dwarf_new(code, debug, shared, image->symbols);
    image->cfi = vp_cfi_new(code, debug, image->dwarf);
    image->starts = vp_function_starts_new(code);
    image->go = vp_go_table_find(code, image->oddities);
    if (is_packed(code))
        g_string_append(image->oddities, "It is packed with UPX, so its code runs from anonymous "
                                         "memory without names; run it unpacked (upx -d)\n");
    return image;
}

VpImage *vp_image_new(const char *code_path, const char *debug_path, GError **error)
{
    g_return_val_if_fail(code_path || debug_path, NULL);
    g_autoptr(VpElfFile) code = NULL;
    g_autoptr(VpElfFile) debug = NULL;
    if ((code_path && !(code = vp_elf_file_open(code_path, error))) ||
        (debug_path && !(debug = vp_elf_file_open(debug_path, error))))
        return NULL;
    if (!code)
        debug->has_code = FALSE;
    return vp_image_new_from_files(code, debug, NULL);
}

VpImage *vp_image_new_from_bytes(GBytes *bytes, enum vp_arch arch)
{
    g_autoptr(VpElfFile) file = vp_elf_file_new(bytes);
    if (file)
        return vp_image_new_from_files(file, NULL, NULL);
    VpImage *image = image_new(arch);
    image->bare = g_bytes_ref(bytes);
    return image;
}

void vp_image_free(VpImage *image)
{
    g_clear_pointer(&image->module, vp_module_free);
    g_free(image->go);
    g_clear_pointer(&image->starts, vp_function_starts_free);
    g_clear_pointer(&image->cfi, vp_cfi_free);
    g_clear_pointer(&image->dwarf, vp_dwarf_free);
    g_clear_pointer(&image->symbols, vp_elf_symbols_free);
    g_clear_pointer(&image->shared, vp_elf_file_unref);
    g_clear_pointer(&image->debug, vp_elf_file_unref);
    g_clear_pointer(&image->code, vp_elf_file_unref);
    g_clear_pointer(&image->bare, g_bytes_unref);
    g_hash_table_unref(image->demangled);
    g_tree_unref(image->spans);
    g_array_unref(image->frames);
    g_string_free(image->oddities, TRUE);
    g_string_free(image->remarks, TRUE);
    g_free(image);
}

const char *vp_image_code_path(const VpImage *image)
{
    return image->code && image->code->has_code ? image->code->path : "";
}

const char *vp_image_debug_path(const VpImage *image)
{
    return image->debug ? image->debug->path : "";
}

enum vp_arch vp_image_arch(const VpImage *image)
{
    return image->arch;
}

VpImageQuality vp_image_quality(VpImage *image)
{
    if (image->bare)
        return VP_IMAGE_STRIPPED;
    if (image->go || (image->debug->quality == VP_IMAGE_DEBUG && vp_dwarf_is_usable(image->dwarf)))
        return VP_IMAGE_DEBUG;
    if (vp_elf_section(image->debug->elf, ".symtab", NULL) ||
        vp_elf_section(image->code->elf, ".gnu_debugdata", NULL))
        return VP_IMAGE_SYMBOLS;
    return VP_IMAGE_STRIPPED;
}

const char *vp_image_remarks(VpImage *image)
{
    g_string_assign(image->remarks, image->oddities->str);
    if (image->dwarf)
        vp_dwarf_append_remarks(image->dwarf, image->remarks);
    return image->remarks->str;
}

guint64 vp_image_built(const VpImage *image)
{
    return image->debug ? MIN(image->debug->modified_unix_ns, image->code->modified_unix_ns) : 0;
}

guint64 vp_image_elf_vaddr(const VpImage *image, guint64 file_offset)
{
    return image->code ? vp_elf_file_vaddr(image->code, file_offset) : file_offset;
}

guint64 vp_image_file_offset(const VpImage *image, guint64 elf_vaddr)
{
    return image->code ? vp_elf_file_offset(image->code, elf_vaddr) : elf_vaddr;
}

gboolean vp_image_find_symbol(VpImage *image, const char *raw_name, guint64 *elf_vaddr)
{
    return image->symbols && vp_elf_symbols_find(image->symbols, raw_name, elf_vaddr);
}

gboolean vp_image_has_function(VpImage *image, const GRegex *pattern)
{
    const GPtrArray *all = image->symbols ? vp_elf_symbols_all(image->symbols) : NULL;
    for (guint i = 0; all && i < all->len; i++) {
        g_autofree char *name = vp_demangle(((const VpElfSymbol *)all->pdata[i])->name);
        if (!g_str_has_suffix(name, "@plt") && g_utf8_validate(name, -1, NULL) &&
            g_regex_match(pattern, name, 0, NULL))
            return TRUE;
    }
    return FALSE;
}

struct vp_reader vp_image_bytes(const VpImage *image)
{
    if (image->bare)
        return vp_reader_make(g_bytes_get_data(image->bare, NULL), g_bytes_get_size(image->bare));
    return vp_reader_make(image->code->has_code ? image->code->bytes : NULL, image->code->size);
}

static bool find_rule(void *data, uint64_t elf_vaddr, struct vp_rule *rule)
{
    VpImage *image = data;
    return (image->go && vp_go_table_rule(image->go, image->arch, elf_vaddr, rule)) ||
           vp_cfi_rule(image->cfi, elf_vaddr, rule);
}

struct vp_module *vp_image_module(VpImage *image)
{
    struct vp_reader code = vp_image_bytes(image);
    if (image->module || !vp_reader_left(&code))
        return image->module;
    if (image->bare)
        return image->module = vp_module_new_bare(image->arch, code.at, vp_reader_left(&code));
    image->module = vp_module_new(code.at, vp_reader_left(&code));
    if (image->module)
        vp_module_set_source(image->module, (struct vp_rule_source){find_rule, image});
    return image->module;
}

/* The routines that ARM kernels put at fixed places in the vectors page, which ends with their
 * number (the kernel's Documentation/arch/arm/kernel_user_helpers.rst). */
static gboolean find_kernel_helper(const VpImage *image, guint64 offset, VpElfSymbol *symbol)
{
    static const VpElfSymbol helpers[] = {{0xfe0, 0xffc, "__kuser_get_tls"},
                                          {0xfc0, 0xfe0, "__kuser_cmpxchg"},
                                          {0xfa0, 0xfc0, "__kuser_memory_barrier"},
                                          {0xf60, 0xfa0, "__kuser_cmpxchg64"}};
    struct vp_reader last_word = vp_reader_slice(vp_image_bytes(image), 0xffc, 4);
    guint32 slots = vp_reader_u32(&last_word);
    if (image->arch != VP_ARCH_ARM || slots > 5)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(helpers); i++) {
        *symbol = helpers[i];
        if (offset >= MAX(symbol->start, 0x1000 - 32 * slots) && offset < symbol->end)
            return TRUE;
    }
    return FALSE;
}

VpContent vp_image_content(VpImage *image, guint64 file_offset)
{
    if (image->bare || (image->arch != VP_ARCH_ARM && image->arch != VP_ARCH_AARCH64))
        return VP_CONTENT_UNKNOWN;
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    VpGoPlace go;
    if (image->go && vp_go_table_lookup(image->go, elf_vaddr, &go))
        return VP_CONTENT_CODE;
    return vp_elf_symbols_content(image->symbols, elf_vaddr);
}

/* Reading machine code is slow, and most samples fall into a function that has been hit before. */
static gboolean ask_unwinder(VpImage *image, guint64 file_offset, struct vp_function_span *span)
{
    if (image->arch != VP_ARCH_ARM || image->bare || !vp_image_module(image))
        return FALSE;
    const struct vp_function_span *known = g_tree_search(image->spans, locate_span, &file_offset);
    if (known) {
        *span = *known;
        return TRUE;
    }
    if (!vp_module_find_function(image->module, file_offset, span))
        return FALSE;
    gpointer copy = g_memdup2(span, sizeof *span);
    g_tree_replace(image->spans, copy, copy);
    return TRUE;
}

static gboolean is_thumb(VpImage *image, guint64 file_offset)
{
    if (image->arch != VP_ARCH_ARM)
        return FALSE;
    VpContent content = vp_image_content(image, file_offset);
    struct vp_function_span span;
    if (content == VP_CONTENT_UNKNOWN)
        return ask_unwinder(image, file_offset, &span) && span.thumb;
    return content == VP_CONTENT_THUMB;
}

gboolean vp_image_code_span(const VpImage *image, guint64 file_offset, guint64 *start, guint64 *end)
{
    if (image->bare) {
        *start = 0;
        *end = g_bytes_get_size(image->bare);
        return file_offset < *end;
    }
    const VpExtent *code = vp_elf_file_code_at(image->code, vp_image_elf_vaddr(image, file_offset));
    if (code) {
        *start = code->file_offset;
        *end = code->file_offset + code->size;
    }
    return code && *start <= file_offset && file_offset < *end;
}

/* Narrows the code between two symbols; on ARM, the function that the unwinder sees there. */
static gboolean read_span(VpImage *image, guint64 file_offset, struct vp_function_span *span)
{
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    guint64 bias = elf_vaddr - file_offset, start = 0, end = 0;
    *span = (struct vp_function_span){0, G_MAXUINT64};
    if (image->arch == VP_ARCH_UNKNOWN || !image->code->has_code ||
        (image->arch == VP_ARCH_ARM && !ask_unwinder(image, file_offset, span)))
        return FALSE;
    vp_elf_symbols_gap(image->symbols, elf_vaddr, &start, &end);
    span->start = MAX(span->start, start - bias);
    span->end = MIN(span->end, end - bias);
    if (file_offset < span->start || file_offset >= span->end)
        return FALSE;
    vp_function_starts_narrow(image->starts, file_offset, span);
    return TRUE;
}

/* For code without a symbol. */
static gboolean infer_span(VpImage *image, guint64 file_offset, struct vp_function_span *span)
{
    if (image->bare)
        return FALSE;
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    guint64 bias = elf_vaddr - file_offset, start = 0, end = 0;
    if (!vp_cfi_function(image->cfi, elf_vaddr, &start, &end))
        return read_span(image, file_offset, span);
    *span = (struct vp_function_span){start - bias, end - bias, is_thumb(image, file_offset)};
    return TRUE;
}

static gboolean find_symbol(VpImage *image, guint64 elf_vaddr, VpElfSymbol *symbol)
{
    if (image->bare)
        return find_kernel_helper(image, elf_vaddr, symbol);
    VpGoPlace go;
    if (image->go && vp_go_table_lookup(image->go, elf_vaddr, &go)) {
        *symbol = (VpElfSymbol){go.start, go.end, go.name};
        return TRUE;
    }
    if (!vp_elf_symbols_lookup(image->symbols, elf_vaddr, symbol))
        return FALSE;
    struct vp_function_span span;
    return !symbol->is_vague || !infer_span(image, vp_image_file_offset(image, elf_vaddr), &span) ||
           vp_image_elf_vaddr(image, span.start) <= symbol->start;
}

gboolean vp_image_function_span(VpImage *image, guint64 file_offset, struct vp_function_span *span)
{
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    guint64 bias = elf_vaddr - file_offset;
    VpElfSymbol known;
    if (!find_symbol(image, elf_vaddr, &known))
        return infer_span(image, file_offset, span);
    *span = (struct vp_function_span){known.start - bias, known.end - bias,
                                      is_thumb(image, file_offset)};
    return TRUE;
}

char *vp_image_source_md5(VpImage *image, guint64 file_offset, const char *path)
{
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    return image->dwarf ? vp_dwarf_source_md5(image->dwarf, elf_vaddr, path) : NULL;
}

/* Leaves at least one frame. */
static VpImageFrame *find_lines(VpImage *image, guint64 elf_vaddr)
{
    g_array_set_size(image->frames, 0);
    if (image->dwarf)
        vp_dwarf_lookup(image->dwarf, elf_vaddr, image->frames);
    if (!image->frames->len) {
        VpGoPlace go = {.file = ""};
        if (image->go)
            vp_go_table_lookup(image->go, elf_vaddr, &go);
        VpImageFrame frame = {.raw_name = "",
                              .function_file = "",
                              .file = go.file,
                              .line = go.line,
                              .origin_file = ""};
        g_array_append_val(image->frames, frame);
    }
    return &g_array_index(image->frames, VpImageFrame, 0);
}

/* For a function that DWARF does not describe, its first line stands in for the declaration. */
static void name_by_symbol(VpImage *image, guint64 elf_vaddr, const VpElfSymbol *symbol)
{
    VpImageFrame first = *find_lines(image, symbol->start);
    VpImageFrame *frame = find_lines(image, elf_vaddr);
    frame->raw_name = symbol->name;
    frame->function_offset = symbol->start;
    if (image->dwarf && !image->go)
        vp_dwarf_describe_symbol(image->dwarf, symbol, frame);
    frame->function_file = first.file;
    frame->function_line = first.line;
}

static const char *demangle(VpImage *image, const char *raw_name)
{
    if (raw_name[0] != '_')
        return raw_name;
    char *name = g_hash_table_lookup(image->demangled, raw_name);
    if (!name) {
        name = vp_demangle(raw_name);
        g_hash_table_insert(image->demangled, (gpointer)raw_name, name);
    }
    return name;
}

gboolean vp_image_is_folded(VpImage *image, guint64 file_offset)
{
    return image->dwarf && vp_dwarf_fold_at(image->dwarf, vp_image_elf_vaddr(image, file_offset));
}

guint32 vp_image_choose_variant(VpImage *image, guint64 file_offset, VpImage *caller,
                                guint64 call_offset, guint32 caller_variant)
{
    if (!image->dwarf || !caller->dwarf)
        return 0;
    return vp_dwarf_choose_variant(image->dwarf, vp_image_elf_vaddr(image, file_offset),
                                   caller->dwarf, vp_image_elf_vaddr(caller, call_offset),
                                   caller_variant);
}

VpImagePlace vp_image_lookup(VpImage *image, guint64 file_offset)
{
    return vp_image_lookup_variant(image, file_offset, 0);
}

VpImagePlace vp_image_lookup_variant(VpImage *image, guint64 file_offset, guint32 variant)
{
    guint64 elf_vaddr = vp_image_elf_vaddr(image, file_offset);
    VpElfSymbol symbol;
    gboolean folded = FALSE;
    if (vp_image_is_folded(image, file_offset)) {
        g_array_set_size(image->frames, 0);
        folded = !vp_dwarf_lookup_variant(image->dwarf, elf_vaddr, variant, image->frames);
    } else if (!*find_lines(image, elf_vaddr)->raw_name && find_symbol(image, elf_vaddr, &symbol)) {
        name_by_symbol(image, elf_vaddr, &symbol);
    }

    VpImageFrame *frames = &g_array_index(image->frames, VpImageFrame, 0);
    VpImagePlace place = {frames, image->frames->len, !*frames->raw_name,
                          is_thumb(image, file_offset), folded};
    struct vp_function_span span;
    if (!place.unnamed)
        frames->function_offset = vp_image_file_offset(image, frames->function_offset);
    else if (vp_image_function_span(image, file_offset, &span))
        frames->function_offset = span.start;
    else
        frames->function_offset = file_offset;
    for (guint i = 0; i < place.frame_count && !folded; i++)
        frames[i].name = demangle(image, frames[i].raw_name);
    return place;
}
