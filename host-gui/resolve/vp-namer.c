#include "vp-namer.h"

#include "vp-demangle.h"

struct VpNamer {
    const VpNaming *naming;
    VpBinary binary;

    gboolean searched;
    VpImage *image;
    GString *refusals;
    guint64 bias; /* of a kernel's image, or of a file that was not found */
    char *anchor;
    guint64 anchor_addr;

    GByteArray *bytes;
    VpSymbolTable *symbols;
    gboolean used_symbols;
    VpStoredNames *stored;

    VpImageFrame *frames; /* of the last lookup, where they are not the image's own */
    char *name;
};

VpNamer *vp_namer_new(const VpNaming *naming, const VpBinary *binary)
{
    VpNamer *namer = g_new0(VpNamer, 1);
    namer->naming = naming;
    namer->binary = *binary;
    namer->stored = vp_stored_names_new();
    namer->refusals = g_string_new(NULL);
    return namer;
}

void vp_namer_free(VpNamer *namer)
{
    g_clear_pointer(&namer->image, vp_image_free);
    g_clear_pointer(&namer->bytes, g_byte_array_unref);
    g_clear_pointer(&namer->symbols, vp_symbol_table_free);
    vp_stored_names_free(namer->stored);
    g_string_free(namer->refusals, TRUE);
    g_free(namer->anchor);
    g_free(namer->frames);
    g_free(namer->name);
    g_free(namer);
}

VpIdentity vp_binary_identity(const VpBinary *binary)
{
    return (VpIdentity){binary->path, binary->build_id, binary->size,
                        binary->crc,  binary->arch,     .text_offset = binary->text_offset};
}

void vp_namer_set_text_offset(VpNamer *namer, guint64 file_offset)
{
    namer->searched &= namer->binary.text_offset == file_offset;
    namer->binary.text_offset = file_offset;
}

void vp_namer_search_again(VpNamer *namer)
{
    namer->searched = FALSE;
}

gboolean vp_namer_lacks_file(const VpNamer *namer)
{
    return namer->binary.kind == VP_BINARY_FILE &&
           (!namer->image || !*vp_image_code_path(namer->image));
}

void vp_namer_add_bytes(VpNamer *namer, const void *bytes, gsize size)
{
    if (!namer->bytes)
        namer->bytes = g_byte_array_new();
    g_byte_array_append(namer->bytes, bytes, size);
    namer->searched = FALSE;
}

static VpSymbolTable *own_symbols(VpNamer *namer)
{
    if (!namer->symbols)
        namer->symbols = vp_symbol_table_new();
    return namer->symbols;
}

void vp_namer_add_symbol(VpNamer *namer, guint64 start, guint64 size, const char *raw_name)
{
    vp_symbol_table_add(own_symbols(namer), start, size, raw_name);
}

VpStoredNames *vp_namer_stored(VpNamer *namer)
{
    return namer->stored;
}

void vp_namer_set_bias(VpNamer *namer, guint64 bias)
{
    namer->bias = bias;
}

void vp_namer_set_anchor(VpNamer *namer, const char *raw_name, guint64 runtime_addr)
{
    g_free(namer->anchor);
    namer->anchor = g_strdup(raw_name);
    namer->anchor_addr = runtime_addr;
    namer->searched = FALSE;
}

static VpImage *find_file(VpNamer *namer)
{
    VpIdentity identity = vp_binary_identity(&namer->binary);
    identity.may_be_local = namer->naming->may_be_local;
    return vp_finder_open(namer->naming->finder, &identity, namer->refusals,
                          namer->naming->cancellable);
}

static VpImage *find_kernel(VpNamer *namer)
{
    g_autoptr(VpImage) image = namer->anchor && *namer->binary.build_id ? find_file(namer) : NULL;
    guint64 elf_vaddr = 0;
    if (!image || !vp_image_find_symbol(image, namer->anchor, &elf_vaddr))
        return NULL;
    namer->bias = elf_vaddr - namer->anchor_addr;
    return g_steal_pointer(&image);
}

static VpImage *open_provided(VpNamer *namer)
{
    if (!namer->bytes)
        return *namer->binary.build_id ? find_file(namer) : NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(namer->bytes->data, namer->bytes->len);
    return vp_image_new_from_bytes(bytes, namer->binary.arch);
}

static void search(VpNamer *namer)
{
    if (namer->searched)
        return;
    namer->searched = TRUE;
    g_clear_pointer(&namer->image, vp_image_free);
    g_string_truncate(namer->refusals, 0);
    if (namer->binary.kind == VP_BINARY_FILE)
        namer->image = find_file(namer);
    else if (namer->binary.kind == VP_BINARY_KERNEL)
        namer->image = find_kernel(namer);
    else if (namer->binary.kind == VP_BINARY_PROVIDED)
        namer->image = open_provided(namer);
    else if (namer->bytes)
        vp_symbol_table_add_perf_map(own_symbols(namer), (const char *)namer->bytes->data,
                                     namer->bytes->len);
}

struct vp_module *vp_namer_module(VpNamer *namer)
{
    search(namer);
    return namer->image ? vp_image_module(namer->image) : NULL;
}

static guint image_quality(VpNamer *namer)
{
    return namer->image ? vp_image_quality(namer->image) : VP_NAMES_NONE;
}

gboolean vp_namer_needs_preparing(VpNamer *namer)
{
    search(namer);
    return namer->image && vp_stored_names_quality(namer->stored) != VP_NAMES_FINAL;
}

void vp_namer_prepare(VpNamer *namer)
{
    image_quality(namer);
}

/* A file found by its path alone may be another build, so it never overrules the recording. */
static gboolean image_is_verified(const VpNamer *namer)
{
    return *namer->binary.build_id || namer->binary.size || namer->bytes;
}

/* Asking for a file's quality may inflate its debug information, so that comes last. */
static gboolean prefers_stored(VpNamer *namer)
{
    return !namer->image || !image_is_verified(namer) ||
           vp_stored_names_quality(namer->stored) == VP_NAMES_FINAL ||
           vp_stored_names_quality(namer->stored) > image_quality(namer);
}

static VpPlace place_in_image(VpNamer *namer, guint64 file_offset, guint32 variant)
{
    gboolean kernel = namer->binary.kind == VP_BINARY_KERNEL;
    if (kernel)
        file_offset = vp_image_file_offset(namer->image, file_offset + namer->bias);
    VpImagePlace found = vp_image_lookup_variant(namer->image, file_offset, variant);
    g_free(namer->frames);
    namer->frames = g_memdup2(found.frames, found.frame_count * sizeof *found.frames);
    if (kernel)
        namer->frames->function_offset =
            vp_image_elf_vaddr(namer->image, namer->frames->function_offset) - namer->bias;
    return (VpPlace){
        .elf_vaddr = vp_image_elf_vaddr(namer->image, file_offset),
        .flags = (found.unnamed ? VP_PLACE_UNNAMED : 0) | (found.thumb ? VP_PLACE_THUMB : 0) |
                 (found.folded ? VP_PLACE_FOLDED : 0),
        .frame_count = found.frame_count,
        .frames = namer->frames,
    };
}

static VpPlace bare_place(VpNamer *namer, guint64 file_offset)
{
    g_free(namer->frames);
    namer->frames = g_new(VpImageFrame, 1);
    *namer->frames = (VpImageFrame){"", "", file_offset, "", 0, "", 0, ""};
    return (VpPlace){file_offset + namer->bias, VP_PLACE_UNNAMED, 1, namer->frames};
}

static const VpSymbol *carried_symbol(VpNamer *namer, guint64 file_offset)
{
    const VpSymbol *symbol =
        namer->symbols ? vp_symbol_table_lookup(namer->symbols, file_offset) : NULL;
    if (!symbol && namer->binary.kind == VP_BINARY_KERNEL)
        return vp_symbol_table_lookup(namer->naming->kallsyms, file_offset);
    return symbol;
}

static void name_first_frame(VpNamer *namer, char *name, const char *raw_name)
{
    g_free(namer->name);
    namer->name = name;
    namer->frames->name = name;
    namer->frames->raw_name = raw_name ? raw_name : name;
}

gboolean vp_namer_is_folded(VpNamer *namer, guint64 file_offset)
{
    search(namer);
    VpPlace stored;
    if (vp_stored_names_has_callees(namer->stored, file_offset))
        return TRUE;
    if (vp_stored_names_find(namer->stored, file_offset, 0, &stored) && prefers_stored(namer))
        return (stored.flags & VP_PLACE_FOLDED) != 0;
    return namer->image && namer->binary.kind == VP_BINARY_FILE &&
           vp_image_is_folded(namer->image, file_offset);
}

guint32 vp_namer_choose_variant(VpNamer *namer, guint64 file_offset, VpNamer *caller,
                                VpCallSite site)
{
    guint32 variant = vp_stored_names_callee(namer->stored, file_offset, site);
    search(caller);
    if (variant || !namer->image || !caller->image)
        return variant;
    return vp_image_choose_variant(namer->image, file_offset, caller->image, site.file_offset,
                                   site.variant);
}

VpPlace vp_namer_lookup(VpNamer *namer, guint64 file_offset, guint32 variant)
{
    search(namer);
    const VpSymbol *symbol = variant && namer->binary.kind == VP_BINARY_ANONYMOUS
                                 ? vp_generated_line(namer->naming->generated, variant)
                                 : carried_symbol(namer, file_offset);
    VpPlace place;
    if (vp_stored_names_find(namer->stored, file_offset, variant, &place) &&
        (variant || place.flags & VP_PLACE_MADE_UP ||
         (prefers_stored(namer) && !(symbol && place.flags & VP_PLACE_UNNAMED))))
        return place;

    place = namer->image && (image_is_verified(namer) || !symbol)
                ? place_in_image(namer, file_offset, variant)
                : bare_place(namer, file_offset);
    if (!(place.flags & VP_PLACE_UNNAMED))
        return place;
    if (symbol) {
        name_first_frame(namer, vp_demangle(symbol->name), symbol->name);
        namer->frames->function_offset = symbol->start;
        if (namer->binary.kind == VP_BINARY_KERNEL)
            namer->frames->origin_order = symbol->start;
        namer->used_symbols = TRUE;
        place.flags &= ~VP_PLACE_UNNAMED;
    } else {
        guint64 start_vaddr = place.elf_vaddr - (file_offset - namer->frames->function_offset);
        name_first_frame(
            namer, g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", namer->binary.name, start_vaddr),
            NULL);
    }
    return place;
}

void vp_namer_describe(VpNamer *namer, VpProfile *profile, guint32 binary)
{
    VpBinary *described = &profile->binaries.at[binary];
    guint quality = vp_stored_names_quality(namer->stored) >= VP_NAMES_DEBUG
                        ? VP_NAMES_DEBUG
                        : MAX(image_quality(namer), vp_stored_names_quality(namer->stored));
    described->quality = MAX(quality, namer->used_symbols ? VP_NAMES_SYMBOLS : VP_NAMES_NONE);

    g_autoptr(GString) remarks = g_string_new(namer->refusals->str);
    if (namer->image) {
        described->code_file = vp_profile_intern(profile, vp_image_code_path(namer->image));
        described->debug_file = vp_profile_intern(profile, vp_image_debug_path(namer->image));
        described->built_unix_ns = vp_image_built(namer->image);
        g_string_append(remarks, vp_image_remarks(namer->image));
    }
    described->remarks = vp_profile_intern(profile, g_strchomp(remarks->str));
}
