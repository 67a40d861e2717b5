#include "vp-go-table.h"

#include "vp-bisect.h"

typedef enum {
    GO_UNKNOWN,
    GO_1_2,
    GO_1_16,
    GO_1_18,
    GO_1_20,
} Layout;

struct VpGoTable {
    Layout layout;
    guint quantum; /* the smallest instruction's size */
    guint pointer_size;
    guint entry_size; /* of an address or offset in `index` */
    guint64 text;     /* what entries count from */
    guint64 count;
    struct vp_reader index; /* the entry and record offset of each function, then the last's end */
    struct vp_reader records;
    struct vp_reader names;
    struct vp_reader file_offsets;
    struct vp_reader files;
    struct vp_reader values;
};

typedef struct {
    guint64 start;
    guint64 end;
    const char *name;
    guint32 frame_sizes; /* these three are offsets in `values` */
    guint32 files;
    guint32 lines;
    guint32 first_file;
    guint8 flags;
} Function;

/* Since Go 1.17. With either, a function's frame size does not lead to its caller. */
enum {
    FLAG_TOP_FRAME = 1 << 0,
    FLAG_WRITES_SP = 1 << 1,
};

static Layout layout_of(guint32 magic)
{
    static const guint32 MAGICS[] = {[GO_1_2] = 0xfffffffb,
                                     [GO_1_16] = 0xfffffffa,
                                     [GO_1_18] = 0xfffffff0,
                                     [GO_1_20] = 0xfffffff1};
    Layout layout = GO_1_20;
    while (layout != GO_UNKNOWN && MAGICS[layout] != magic)
        layout--;
    return layout;
}

static struct vp_reader from(struct vp_reader reader, guint64 offset)
{
    vp_reader_bytes(&reader, offset);
    return reader;
}

static guint64 number_at(struct vp_reader array, guint64 index, guint size)
{
    array = from(array, index * size);
    return vp_reader_uint(&array, size);
}

static const char *string_at(struct vp_reader strings, guint64 offset)
{
    strings = from(strings, offset);
    return vp_reader_cstr(&strings);
}

/* At first there was one run of bytes, and every offset counted from its start. */
static void read_old_header(VpGoTable *table, struct vp_reader whole, struct vp_reader *header)
{
    table->index = vp_reader_sub(header, (2 * table->count + 1) * table->entry_size);
    table->file_offsets = from(whole, vp_reader_u32(header));
    table->records = table->names = table->files = table->values = whole;
}

static void read_header(VpGoTable *table, struct vp_reader whole, struct vp_reader *header,
                        guint64 text)
{
    vp_reader_uint(header, table->pointer_size); /* the number of files */
    if (table->layout >= GO_1_18) {
        /* It is 0 where the loader is left to fill it in. */
        guint64 noted = vp_reader_uint(header, table->pointer_size);
        table->text = noted ? noted : text;
    }
    table->names = from(whole, vp_reader_uint(header, table->pointer_size));
    table->file_offsets = from(whole, vp_reader_uint(header, table->pointer_size));
    table->files = from(whole, vp_reader_uint(header, table->pointer_size));
    table->values = from(whole, vp_reader_uint(header, table->pointer_size));
    table->records = from(whole, vp_reader_uint(header, table->pointer_size));
    table->index = vp_reader_slice(table->records, 0, (2 * table->count + 1) * table->entry_size);
}

VpGoTable *vp_go_table_new(struct vp_reader bytes, guint64 text)
{
    struct vp_reader header = bytes;
    VpGoTable table = {.layout = layout_of(vp_reader_u32(&header))};
    guint padding = vp_reader_u16(&header);
    table.quantum = vp_reader_u8(&header);
    table.pointer_size = vp_reader_u8(&header);
    if (table.layout == GO_UNKNOWN || padding || (table.quantum != 1 && table.quantum != 4) ||
        (table.pointer_size != 4 && table.pointer_size != 8))
        return NULL;
    table.entry_size = table.layout >= GO_1_18 ? 4 : table.pointer_size;
    table.count = vp_reader_uint(&header, table.pointer_size);
    if (!table.count || table.count > vp_reader_left(&bytes))
        return NULL;
    if (table.layout == GO_1_2)
        read_old_header(&table, bytes, &header);
    else
        read_header(&table, bytes, &header, text);
    if (header.failed || table.index.failed || table.file_offsets.failed || table.values.failed)
        return NULL;
    return g_memdup2(&table, sizeof table);
}

static guint64 entry_at(const VpGoTable *table, guint64 index)
{
    return table->text + number_at(table->index, 2 * index, table->entry_size);
}

/* When the C linker makes a PIE, the table is somewhere inside a larger section. */
static VpGoTable *search_section(const VpElfFile *file, const char *name, guint64 text)
{
    struct vp_reader bytes = vp_elf_section_bytes(file->elf, name);
    for (; vp_reader_left(&bytes); vp_reader_bytes(&bytes, 4)) {
        g_autoptr(VpGoTable) table = vp_go_table_new(bytes, text);
        if (table && (table->layout < GO_1_18 || table->text) &&
            vp_elf_file_code_at(file, entry_at(table, 0)))
            return g_steal_pointer(&table);
    }
    return NULL;
}

VpGoTable *vp_go_table_find(const VpElfFile *file, GString *remarks)
{
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    GElf_Shdr text;
    if (!vp_elf_section(file->elf, ".noptrdata", NULL) ||
        !vp_elf_section(file->elf, ".text", &text))
        return NULL;
    /* Only the C linker makes .init, and it puts C code first: a guess would shift every name. */
    guint64 start = vp_elf_section(file->elf, ".init", NULL) ? 0 : text.sh_addr;
    for (gsize i = 0; i < G_N_ELEMENTS(sections); i++) {
        VpGoTable *table = search_section(file, sections[i], start);
        if (table)
            return table;
    }
    g_string_append(remarks, "It is a Go program whose function table is damaged or of an unknown "
                             "version, or does not say where its code starts; "
                             "put an unstripped copy in a symbol folder\n");
    return NULL;
}

static gboolean find_function(const VpGoTable *table, guint64 elf_vaddr, Function *function)
{
    guint64 at = VP_BISECT(i, 1, table->count, entry_at(table, i) <= elf_vaddr) - 1;
    *function = (Function){entry_at(table, at), entry_at(table, at + 1)};
    struct vp_reader record =
        from(table->records, number_at(table->index, 2 * at + 1, table->entry_size));
    vp_reader_bytes(&record, table->entry_size);
    function->name = string_at(table->names, vp_reader_u32(&record));
    vp_reader_bytes(&record, 8); /* the arguments' size, the place of deferreturn */
    function->frame_sizes = vp_reader_u32(&record);
    function->files = vp_reader_u32(&record);
    function->lines = vp_reader_u32(&record);
    if (table->layout >= GO_1_16) {
        vp_reader_u32(&record); /* the number of further tables */
        function->first_file = vp_reader_u32(&record);
        vp_reader_bytes(&record, table->layout >= GO_1_20 ? 5 : 1); /* first line, kind */
        function->flags = vp_reader_u8(&record);
    }
    return !record.failed && *function->name && function->start <= elf_vaddr &&
           elf_vaddr < function->end;
}

/* A run of steps, each a change of the value and the length of code that has it. -1 for none. */
static gint32 value_at(const VpGoTable *table, const Function *function, guint32 offset,
                       guint64 elf_vaddr)
{
    struct vp_reader steps = from(table->values, offset);
    guint32 value = G_MAXUINT32;
    for (guint64 pc = function->start; offset;) {
        gint64 change = vp_reader_zigzag(&steps);
        guint64 length = vp_reader_varint(&steps) * table->quantum;
        if (steps.failed || (!change && pc != function->start))
            break;
        value += (guint32)change;
        pc += length;
        if (elf_vaddr < pc)
            return (gint32)value;
    }
    return -1;
}

gboolean vp_go_table_lookup(const VpGoTable *table, guint64 elf_vaddr, VpGoPlace *place)
{
    Function function;
    if (!find_function(table, elf_vaddr, &function))
        return FALSE;
    *place = (VpGoPlace){function.start, function.end, function.name, "", 0};
    gint32 file = value_at(table, &function, function.files, elf_vaddr);
    gint32 line = value_at(table, &function, function.lines, elf_vaddr);
    if (file >= 0 && line > 0) {
        guint64 index = (guint64)function.first_file + (guint64)file;
        place->file = string_at(table->files, number_at(table->file_offsets, index, 4));
        place->line = (guint)line;
    }
    return TRUE;
}

static struct vp_rule frame_rule(enum vp_arch arch, gint32 size)
{
    if (arch == VP_ARCH_X86_64) {
        struct vp_rule rule = vp_rule_frame(7, size + 8);
        vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -8);
        return rule;
    }
    /* With a link register, a function that has a frame keeps the return address at its bottom. */
    unsigned sp = arch == VP_ARCH_ARM ? 13 : 31;
    unsigned lr = arch == VP_ARCH_ARM ? 14 : 30;
    struct vp_rule rule = vp_rule_frame(sp, size);
    if (size)
        vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_AT_REGISTER, sp, 0);
    else
        vp_rule_place(&rule, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, lr, 0);
    return rule;
}

/* The runtime does its own work, and calls C and the vDSO, on a system stack. */
static gboolean switches_stacks(const Function *function)
{
    static const char *const switches[] = {
        "runtime.systemstack", "runtime.morestack", "runtime.mcall",
        "runtime.asmcgocall",  "runtime.nanotime1", "runtime.walltime",
        "runtime.walltime1",   "time.now",          NULL};
    return g_strv_contains(switches, function->name);
}

gboolean vp_go_table_rule(const VpGoTable *table, enum vp_arch arch, guint64 elf_vaddr,
                          struct vp_rule *rule)
{
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", NULL};
    Function function;
    if (!find_function(table, elf_vaddr, &function))
        return FALSE;
    gint32 size = value_at(table, &function, function.frame_sizes, elf_vaddr);
    /* Go's own traces stop at the handler of signals, but its frame leads on to the kernel's. ARM's
     * moves sp by hand, away from the return address. */
    gboolean leads_on = arch != VP_ARCH_ARM && g_str_equal(function.name, "runtime.sigtramp");
    guint8 stops = FLAG_WRITES_SP | (leads_on ? 0 : FLAG_TOP_FRAME);
    gboolean switches = switches_stacks(&function);
    if (g_strv_contains(roots, function.name) || g_str_has_prefix(function.name, "_rt0_"))
        *rule = (struct vp_rule){.kind = VP_RULE_ROOT};
    else if (((function.flags & stops) && !switches) || size < 0 || size > G_MAXINT32 - 8)
        *rule = (struct vp_rule){.kind = VP_RULE_NONE};
    else
        *rule = frame_rule(arch, size);
    rule->flags |= VP_RULE_EXACT | (switches ? VP_RULE_SWITCHES : 0);
    return TRUE;
}
