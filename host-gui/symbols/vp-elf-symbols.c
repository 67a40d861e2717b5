#include "vp-elf-symbols.h"

#include "vp-alias.h"
#include "vp-plt.h"
#include "vp-ranges.h"

#include <lzma.h>

enum {
    MAX_MINI_DEBUG_SIZE = 256 << 20
};

struct VpElfSymbols {
    VpElfFile *code;
    VpElfFile *debug;
    VpElfFile *mini;     /* the file packed in .gnu_debugdata */
    VpRanges *functions; /* the data is a VpElfSymbol; NULL until the tables are read */
    VpRanges *labels;    /* likewise without a size; they end with their section at the latest */
    VpRanges *marks;     /* the data is a VpContent */
    GPtrArray *all;      /* of VpElfSymbol */
    gboolean has_locals;
    GStringChunk *strings;
};

typedef struct {
    Elf *elf;
    Elf_Data *data;
    size_t names;
    guint64 shift;    /* from its addresses to the code file's */
    const char *file; /* the last file symbol so far */
    guint unit;
} Table;

VpElfSymbols *vp_elf_symbols_new(VpElfFile *code, VpElfFile *debug)
{
    VpElfSymbols *symbols = g_new0(VpElfSymbols, 1);
    symbols->code = code;
    symbols->debug = debug;
    symbols->all = g_ptr_array_new_with_free_func(g_free);
    symbols->strings = g_string_chunk_new(4096);
    return symbols;
}

void vp_elf_symbols_free(VpElfSymbols *symbols)
{
    g_clear_pointer(&symbols->mini, vp_elf_file_unref);
    g_clear_pointer(&symbols->functions, vp_ranges_free);
    g_clear_pointer(&symbols->labels, vp_ranges_free);
    g_clear_pointer(&symbols->marks, vp_ranges_free);
    g_ptr_array_unref(symbols->all);
    g_string_chunk_free(symbols->strings);
    g_free(symbols);
}

static Table open_table(const VpElfSymbols *symbols, const VpElfFile *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = vp_elf_section(file->elf, name, &header);
    if (!section)
        return (Table){0};
    return (Table){file->elf, elf_getdata(section, NULL), header.sh_link,
                   vp_elf_file_shift(file, symbols->code)};
}

static const char *name_of(const Table *table, const GElf_Sym *symbol)
{
    const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
    return name ? name : "";
}

static VpContent content_of_mark(const char *name)
{
    return name[1] == 'd' ? VP_CONTENT_DATA : name[1] == 't' ? VP_CONTENT_THUMB : VP_CONTENT_CODE;
}

static void add_mark(VpElfSymbols *symbols, guint64 start, guint64 end, VpContent content)
{
    vp_ranges_add(symbols->marks, start, end, GUINT_TO_POINTER(content));
}

/* A .symtab spells versions out, as in memcpy@@GLIBC_2.14. */
static const char *without_version(VpElfSymbols *symbols, const char *name)
{
    const char *at = strchr(name, '@');
    if (!at || g_str_equal(at, "@plt"))
        return name;
    g_autofree char *plain = g_strndup(name, (gsize)(at - name));
    return g_string_chunk_insert_const(symbols->strings, plain);
}

static VpElfSymbol *add_named(VpElfSymbols *symbols, VpRanges *ranges, guint64 start, guint64 end,
                              const char *name)
{
    VpElfSymbol *named = g_new(VpElfSymbol, 1);
    *named = (VpElfSymbol){start, end, without_version(symbols, name), ""};
    named->secondary = named->name != name;
    g_ptr_array_add(symbols->all, named);
    vp_ranges_add(ranges, start, end, named);
    return named;
}

/* Linkers make hidden functions local too, but those are one in the whole binary. */
static void note_binding(VpElfSymbol *named, const Table *table, const GElf_Sym *symbol)
{
    named->secondary |= GELF_ST_BIND(symbol->st_info) == STB_WEAK;
    if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL && table->file && *table->file &&
        GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT) {
        named->file = table->file;
        named->unit = table->unit;
    }
}

/* Only in a complete table can a symbol without a size be trusted to reach to the next. */
static void add_symbol(VpElfSymbols *symbols, const Table *table, const GElf_Sym *symbol,
                       gboolean complete)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    gboolean is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || !symbol->st_name ||
        (!is_function && type != STT_NOTYPE))
        return;
    gboolean is_arm = symbols->code->arch == VP_ARCH_ARM;
    guint64 start = (symbol->st_value + table->shift) & ~(guint64)(is_arm && is_function);
    const VpExtent *section = vp_elf_file_code_at(symbols->code, start);
    if (!section)
        return;
    guint64 section_end = section->elf_vaddr + section->size;
    const char *name = name_of(table, symbol);
    if (!is_function && name[0] == '$')
        add_mark(symbols, start, section_end, content_of_mark(name));
    else if (symbol->st_size)
        note_binding(add_named(symbols, symbols->functions, start, start + symbol->st_size, name),
                     table, symbol);
    else if (complete)
        note_binding(add_named(symbols, symbols->labels, start, section_end, name), table, symbol);
    symbols->has_locals |= is_function && GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    if (is_arm && is_function && symbol->st_size)
        add_mark(symbols, start, start + symbol->st_size,
                 symbol->st_value & 1 ? VP_CONTENT_THUMB : VP_CONTENT_CODE);
}

static gboolean add_table(VpElfSymbols *symbols, const VpElfFile *file, const char *name,
                          gboolean complete)
{
    Table table = open_table(symbols, file, name);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            table.file = name_of(&table, &symbol);
            table.unit++;
        }
        add_symbol(symbols, &table, &symbol, complete);
    }
    return table.data != NULL;
}

static VpElfFile *unpack_mini_debug(const VpElfFile *file)
{
    struct vp_reader packed = vp_elf_section_bytes(file->elf, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!vp_reader_left(&packed) || lzma_stream_decoder(&stream, MAX_MINI_DEBUG_SIZE, 0) != LZMA_OK)
        return NULL;
    stream.next_in = packed.at;
    stream.avail_in = vp_reader_left(&packed);
    GByteArray *unpacked = g_byte_array_new();
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && unpacked->len < MAX_MINI_DEBUG_SIZE) {
        guint8 block[16 << 10];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        result = lzma_code(&stream, LZMA_FINISH);
        g_byte_array_append(unpacked, block, (guint)(sizeof block - stream.avail_out));
    }
    lzma_end(&stream);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(unpacked);
    return result == LZMA_STREAM_END ? vp_elf_file_new(bytes) : NULL;
}

static void add_plt(VpElfSymbols *symbols)
{
    g_autoptr(GArray) stubs = vp_plt_read(symbols->code);
    /* All lookups come first, since each addition would have the functions sorted again. */
    for (guint i = 0; i < stubs->len; i++) {
        VpPltStub *stub = &g_array_index(stubs, VpPltStub, i);
        const VpRange *resolver =
            stub->resolver ? vp_ranges_find(symbols->functions, stub->resolver) : NULL;
        if (resolver)
            stub->name = ((const VpElfSymbol *)resolver->data)->name;
    }
    for (guint i = 0; i < stubs->len; i++) {
        const VpPltStub *stub = &g_array_index(stubs, VpPltStub, i);
        guint64 end = stub->elf_vaddr + stub->size;
        if (stub->name) {
            g_autofree char *name =
                g_strdup_printf("%.*s@plt", (int)strcspn(stub->name, "@"), stub->name);
            add_named(symbols, symbols->functions, stub->elf_vaddr, end,
                      g_string_chunk_insert(symbols->strings, name));
        }
        if (stub->starts_in_thumb)
            add_mark(symbols, stub->elf_vaddr, stub->elf_vaddr + 4, VP_CONTENT_THUMB);
        if (symbols->code->arch == VP_ARCH_ARM)
            add_mark(symbols, stub->elf_vaddr + (stub->starts_in_thumb ? 4 : 0), end,
                     VP_CONTENT_CODE);
    }
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return vp_alias_compare(((const VpElfSymbol *)a)->name, ((const VpElfSymbol *)b)->name);
}

static void load(VpElfSymbols *symbols)
{
    if (symbols->functions)
        return;
    symbols->functions = vp_ranges_new(compare_names);
    symbols->labels = vp_ranges_new(compare_names);
    symbols->marks = vp_ranges_new(NULL);
    if (!add_table(symbols, symbols->debug, ".symtab", TRUE) &&
        !add_table(symbols, symbols->code, ".symtab", TRUE)) {
        add_table(symbols, symbols->code, ".dynsym", FALSE);
        symbols->mini = unpack_mini_debug(symbols->code);
        if (symbols->mini)
            add_table(symbols, symbols->mini, ".symtab", TRUE);
    }
    add_plt(symbols);
}

void vp_elf_symbols_gap(VpElfSymbols *symbols, guint64 elf_vaddr, guint64 *start, guint64 *end)
{
    load(symbols);
    const VpExtent *section = vp_elf_file_code_at(symbols->code, elf_vaddr);
    const VpRange *before = vp_ranges_floor(symbols->functions, elf_vaddr);
    const VpRange *function = vp_ranges_next(symbols->functions, elf_vaddr);
    const VpRange *label = vp_ranges_next(symbols->labels, elf_vaddr);
    *start = section ? section->elf_vaddr : elf_vaddr;
    *end = section ? section->elf_vaddr + section->size : elf_vaddr;
    *start = before ? MAX(*start, before->end) : *start;
    *end = function ? MIN(*end, function->start) : *end;
    *end = label ? MIN(*end, label->start) : *end;
}

gboolean vp_elf_symbols_lookup(VpElfSymbols *symbols, guint64 elf_vaddr, VpElfSymbol *symbol)
{
    load(symbols);
    const VpRange *range = vp_ranges_find(symbols->functions, elf_vaddr);
    guint64 end = range ? range->end : 0;
    gboolean is_label = !range;
    if (is_label) {
        guint64 gap_start = 0;
        vp_elf_symbols_gap(symbols, elf_vaddr, &gap_start, &end);
        range = vp_ranges_find(symbols->labels, elf_vaddr);
        if (!range || range->start < gap_start)
            return FALSE;
    }
    *symbol = *(const VpElfSymbol *)range->data;
    symbol->end = end;
    symbol->is_vague = is_label && !symbols->has_locals;
    return *symbol->name != '\0';
}

GPtrArray *vp_elf_symbols_at(VpElfSymbols *symbols, guint64 elf_vaddr)
{
    load(symbols);
    g_autoptr(GPtrArray) around = vp_ranges_find_all(symbols->functions, elf_vaddr);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < around->len; i++)
        if (((const VpElfSymbol *)around->pdata[i])->start == elf_vaddr)
            g_ptr_array_add(found, around->pdata[i]);
    return found;
}

const GPtrArray *vp_elf_symbols_all(VpElfSymbols *symbols)
{
    load(symbols);
    return symbols->all;
}

const VpElfSymbol *vp_elf_symbols_next(VpElfSymbols *symbols, guint64 elf_vaddr)
{
    load(symbols);
    const VpRange *range = vp_ranges_next(symbols->functions, elf_vaddr);
    return range ? range->data : NULL;
}

gboolean vp_elf_symbols_find(VpElfSymbols *symbols, const char *name, guint64 *elf_vaddr)
{
    const Table tables[] = {open_table(symbols, symbols->debug, ".symtab"),
                            open_table(symbols, symbols->code, ".dynsym")};
    for (const Table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(table->data, i, &symbol); i++) {
            if (symbol.st_shndx == SHN_UNDEF || !g_str_equal(name_of(table, &symbol), name))
                continue;
            *elf_vaddr = symbol.st_value + table->shift;
            if (symbols->code->arch == VP_ARCH_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                *elf_vaddr &= ~(guint64)1;
            return TRUE;
        }
    }
    return FALSE;
}

VpContent vp_elf_symbols_content(VpElfSymbols *symbols, guint64 elf_vaddr)
{
    load(symbols);
    const VpRange *mark = vp_ranges_find(symbols->marks, elf_vaddr);
    return mark ? GPOINTER_TO_UINT(mark->data) : VP_CONTENT_UNKNOWN;
}
