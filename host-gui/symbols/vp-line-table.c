#include "vp-line-table.h"

#include "vp-bisect.h"
#include "vp-ranges.h"

#include <dwarf.h>

/* A file or a directory. */
typedef struct {
    const char *name;
    guint64 directory;
    const guint8 *md5;
    char *path; /* made on demand */
} Entry;

typedef struct {
    guint64 elf_vaddr;
    guint32 file;
    guint32 line;
} Row;

struct VpLineTable {
    GArray *directories; /* of Entry; the first is where the compiler ran */
    GArray *files;       /* of Entry */
    guint offset_size;
    guint8 instruction_size;
    gint8 line_base;
    guint8 line_range;
    guint8 opcode_base;
    struct vp_reader operand_counts;
    struct vp_reader program;
    GPtrArray *rows;     /* a GArray of Row for each sequence */
    VpRanges *sequences; /* the data is one of `rows`; NULL until the program has run */
};

static gint64 read_sleb128(struct vp_reader *reader)
{
    const guint8 *start = reader->at;
    guint64 value = vp_reader_varint(reader);
    gsize bits = 7 * (gsize)(reader->at - start);
    if (bits && bits < 64 && value >> (bits - 1))
        value |= G_MAXUINT64 << bits;
    return (gint64)value;
}

static const char *string_at(struct vp_reader section, guint64 offset)
{
    vp_reader_bytes(&section, offset);
    return vp_reader_cstr(&section);
}

typedef struct {
    guint64 number;
    const char *text;
    const guint8 *digest;
} Value;

static Value read_value(const VpLineTable *table, const VpLineSections *sections,
                        struct vp_reader *header, guint64 form)
{
    switch (form) {
    case DW_FORM_string:
        return (Value){.text = vp_reader_cstr(header)};
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        return (Value){.text = string_at(form == DW_FORM_strp ? sections->str : sections->line_str,
                                         vp_reader_uint(header, table->offset_size))};
    case DW_FORM_udata:
        return (Value){.number = vp_reader_varint(header)};
    case DW_FORM_data1:
        return (Value){.number = vp_reader_u8(header)};
    case DW_FORM_data2:
        return (Value){.number = vp_reader_u16(header)};
    case DW_FORM_data4:
        return (Value){.number = vp_reader_u32(header)};
    case DW_FORM_data8:
        return (Value){.number = vp_reader_u64(header)};
    case DW_FORM_data16:
        return (Value){.digest = vp_reader_bytes(header, VP_MD5_SIZE)};
    case DW_FORM_block:
        vp_reader_blob(header);
        return (Value){0};
    default:
        vp_reader_fail(header);
        return (Value){0};
    }
}

/* DWARF 5, section 6.2.4: the fields of an entry are described, then the entries follow. */
static void read_described_entries(const VpLineTable *table, const VpLineSections *sections,
                                   struct vp_reader *header, GArray *entries)
{
    guint field_count = vp_reader_u8(header);
    if (!field_count) {
        vp_reader_fail(header);
        return;
    }
    struct vp_reader description = *header;
    for (guint i = 0; i < 2 * field_count; i++)
        vp_reader_varint(header);
    for (guint64 left = vp_reader_varint(header); left && !header->failed; left--) {
        Entry entry = {.name = ""};
        struct vp_reader fields = description;
        for (guint i = 0; i < field_count; i++) {
            guint64 content = vp_reader_varint(&fields);
            Value value = read_value(table, sections, header, vp_reader_varint(&fields));
            if (content == DW_LNCT_path && value.text)
                entry.name = value.text;
            else if (content == DW_LNCT_directory_index)
                entry.directory = value.number;
            else if (content == DW_LNCT_MD5)
                entry.md5 = value.digest;
        }
        g_array_append_val(entries, entry);
    }
}

/* Before DWARF 5 both lists count from 1. */
static void read_listed_entries(VpLineTable *table, struct vp_reader *header,
                                const char *compile_dir)
{
    Entry entry = {.name = ""};
    g_array_append_val(table->files, entry);
    entry.name = compile_dir ? compile_dir : "";
    do
        g_array_append_val(table->directories, entry);
    while (*(entry.name = vp_reader_cstr(header)));
    while (*(entry.name = vp_reader_cstr(header))) {
        entry.directory = vp_reader_varint(header);
        vp_reader_varint(header); /* time */
        vp_reader_varint(header); /* size */
        g_array_append_val(table->files, entry);
    }
}

static void read_header(VpLineTable *table, const VpLineSections *sections, guint64 offset,
                        const char *compile_dir)
{
    struct vp_reader section = sections->line;
    vp_reader_bytes(&section, offset);
    guint64 length = vp_reader_u32(&section);
    table->offset_size = length == G_MAXUINT32 ? 8 : 4;
    struct vp_reader unit =
        vp_reader_sub(&section, length == G_MAXUINT32 ? vp_reader_u64(&section) : length);
    guint version = vp_reader_u16(&unit);
    if (version < 2 || version > 5)
        return;
    vp_reader_bytes(&unit, version >= 5 ? 2 : 0); /* the sizes of addresses and segments */
    struct vp_reader header = vp_reader_sub(&unit, vp_reader_uint(&unit, table->offset_size));
    table->instruction_size = vp_reader_u8(&header);
    vp_reader_bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, is_stmt */
    table->line_base = (gint8)vp_reader_u8(&header);
    table->line_range = vp_reader_u8(&header);
    table->opcode_base = vp_reader_u8(&header);
    table->operand_counts = vp_reader_sub(&header, table->opcode_base - 1U);
    if (version >= 5) {
        read_described_entries(table, sections, &header, table->directories);
        read_described_entries(table, sections, &header, table->files);
    } else {
        read_listed_entries(table, &header, compile_dir);
    }
    if (!header.failed && table->line_range)
        table->program = unit;
}

static void clear_entry(gpointer entry)
{
    g_free(((Entry *)entry)->path);
}

VpLineTable *vp_line_table_new(const VpLineSections *sections, guint64 offset,
                               const char *compile_dir)
{
    VpLineTable *table = g_new0(VpLineTable, 1);
    table->directories = g_array_new(FALSE, FALSE, sizeof(Entry));
    table->files = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(table->files, clear_entry);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    table->program = vp_reader_make(NULL, 0);
    read_header(table, sections, offset, compile_dir);
    return table;
}

void vp_line_table_free(VpLineTable *table)
{
    g_array_unref(table->directories);
    g_array_unref(table->files);
    g_ptr_array_unref(table->rows);
    g_clear_pointer(&table->sequences, vp_ranges_free);
    g_free(table);
}

static const char *directory_name(const VpLineTable *table, guint64 index)
{
    return index < table->directories->len ? g_array_index(table->directories, Entry, index).name
                                           : "";
}

/* Without "." and "..", so that units agree on the name of a header. */
static char *make_path(const VpLineTable *table, const Entry *file)
{
    const char *directory =
        g_path_is_absolute(file->name) ? "" : directory_name(table, file->directory);
    const char *base = directory_name(table, 0);
    g_autofree char *path = g_build_filename(directory, file->name, NULL);
    if (g_path_is_absolute(path) || g_path_is_absolute(base))
        return g_canonicalize_filename(path, g_path_is_absolute(base) ? base : "/");
    return g_build_filename(file->directory ? base : "", path, NULL);
}

const char *vp_line_table_path(VpLineTable *table, guint64 file)
{
    if (file >= table->files->len)
        return "";
    Entry *entry = &g_array_index(table->files, Entry, file);
    if (!entry->path)
        entry->path = *entry->name ? make_path(table, entry) : g_strdup("");
    return entry->path;
}

const guint8 *vp_line_table_md5(VpLineTable *table, const char *path)
{
    static const guint8 unknown[VP_MD5_SIZE];
    for (guint i = 0; i < table->files->len; i++) {
        const guint8 *md5 = g_array_index(table->files, Entry, i).md5;
        if (md5 && memcmp(md5, unknown, VP_MD5_SIZE) != 0 &&
            g_str_equal(vp_line_table_path(table, i), path))
            return md5;
    }
    return NULL;
}

typedef enum {
    STEP_SILENT,
    STEP_ROW,
    STEP_END_OF_SEQUENCE,
} Step;

static Step run_extended_opcode(struct vp_reader operation, Row *state)
{
    guint8 opcode = vp_reader_u8(&operation);
    if (opcode == DW_LNE_set_address)
        state->elf_vaddr = vp_reader_uint(&operation, MIN(vp_reader_left(&operation), 8));
    return opcode == DW_LNE_end_sequence ? STEP_END_OF_SEQUENCE : STEP_SILENT;
}

static void skip_operands(const VpLineTable *table, struct vp_reader *program, guint opcode)
{
    struct vp_reader count = vp_reader_slice(table->operand_counts, opcode - 1, 1);
    for (guint left = vp_reader_u8(&count); left; left--)
        vp_reader_varint(program);
}

static Step run_opcode(const VpLineTable *table, guint opcode, struct vp_reader *program,
                       Row *state)
{
    guint64 unit = table->instruction_size;
    if (opcode >= table->opcode_base) {
        opcode -= table->opcode_base;
        state->elf_vaddr += opcode / table->line_range * unit;
        state->line += (guint32)table->line_base + opcode % table->line_range;
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended_opcode(vp_reader_blob(program), state);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        state->elf_vaddr += vp_reader_varint(program) * unit;
        break;
    case DW_LNS_advance_line:
        state->line += (guint32)read_sleb128(program);
        break;
    case DW_LNS_set_file:
        state->file = (guint32)vp_reader_varint(program);
        break;
    case DW_LNS_const_add_pc:
        state->elf_vaddr += (255U - table->opcode_base) / table->line_range * unit;
        break;
    case DW_LNS_fixed_advance_pc:
        state->elf_vaddr += vp_reader_u16(program);
        break;
    default:
        skip_operands(table, program, opcode);
    }
    return STEP_SILENT;
}

/* Linkers move what they discard to address 0, or next to it, where no code starts. */
static void keep_sequence(VpLineTable *table, const VpElfFile *layout, GArray *rows, guint64 end)
{
    guint64 start = rows->len ? g_array_index(rows, Row, 0).elf_vaddr : 0;
    if (!start || !vp_elf_file_code_at(layout, start))
        return;

    g_ptr_array_add(table->rows, g_array_ref(rows));
    vp_ranges_add(table->sequences, start, end, rows);
}

static void run_program(VpLineTable *table, const VpElfFile *layout)
{
    static const Row initial = {.file = 1, .line = 1};
    table->sequences = vp_ranges_new(NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Row state = initial;
    for (const guint8 *opcode = NULL; (opcode = vp_reader_bytes(&table->program, 1));) {
        Step step = run_opcode(table, *opcode, &table->program, &state);
        if (step == STEP_ROW) {
            /* Of several rows for one address, the last describes the instruction. The first
             * tells which function opens there. */
            if (rows->len > 1 &&
                g_array_index(rows, Row, rows->len - 2).elf_vaddr == state.elf_vaddr)
                g_array_index(rows, Row, rows->len - 1) = state;
            else
                g_array_append_val(rows, state);
        } else if (step == STEP_END_OF_SEQUENCE) {
            keep_sequence(table, layout, rows, state.elf_vaddr);
            g_array_unref(rows);
            rows = g_array_new(FALSE, FALSE, sizeof(Row));
            state = initial;
        }
    }
}

/* The sequence that starts the soonest behind the function's declaration. */
static const GArray *sequence_of(VpLineTable *table, guint64 elf_vaddr,
                                 const VpImageFrame *function)
{
    g_autoptr(GPtrArray) sequences = vp_ranges_find_all(table->sequences, elf_vaddr);
    const GArray *best = NULL;
    guint32 best_line = G_MAXUINT32;
    for (guint i = 0; i < sequences->len; i++) {
        const GArray *sequence = sequences->pdata[i];
        const Row *first = &g_array_index(sequence, Row, 0);
        if (first->line >= function->function_line && first->line < best_line &&
            g_str_equal(vp_line_table_path(table, first->file), function->function_file)) {
            best = sequence;
            best_line = first->line;
        }
    }
    return best;
}

/* The last row at or before an address, or NULL. Sets `first` to the first of its sequence. */
static const Row *find_row(VpLineTable *table, const VpElfFile *layout, guint64 elf_vaddr,
                           const VpImageFrame *function, const Row **first)
{
    if (!table->sequences)
        run_program(table, layout);
    const VpRange *innermost = vp_ranges_find(table->sequences, elf_vaddr);
    const GArray *rows = function    ? sequence_of(table, elf_vaddr, function)
                         : innermost ? innermost->data
                                     : NULL;
    if (!rows)
        return NULL;
    *first = &g_array_index(rows, Row, 0);
    return *first + VP_BISECT(i, 1, rows->len, (*first)[i].elf_vaddr <= elf_vaddr) - 1;
}

void vp_line_table_lookup(VpLineTable *table, const VpElfFile *layout, guint64 elf_vaddr,
                          const VpImageFrame *function, VpImageFrame *frame)
{
    const Row *first = NULL;
    const Row *row = find_row(table, layout, elf_vaddr, function, &first);
    if (!row)
        return;
    frame->file = vp_line_table_path(table, row->file);
    frame->line = row->line;
}

const char *vp_line_table_opening_path(VpLineTable *table, const VpElfFile *layout, guint64 entry)
{
    const Row *first = NULL;
    const Row *row = find_row(table, layout, entry, NULL, &first);
    if (!row || row->elf_vaddr != entry)
        return "";
    return vp_line_table_path(table,
                              row > first && row[-1].elf_vaddr == entry ? row[-1].file : row->file);
}
