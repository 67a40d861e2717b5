#include "vp-elf-facts.h"

#include "vp-test.h"

#include <gelf.h>

/* Both map the offset where something starts to a value. */
struct VpElfFacts {
    GTree *functions;
    GTree *tables;
};

static int compare_offsets(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static Elf *open_elf(const char *path, char **content)
{
    gsize size;
    g_assert_true(g_file_get_contents(path, content, &size, NULL));
    elf_version(EV_CURRENT);
    return elf_memory(*content, size);
}

/* How far the code's addresses lie above its file offsets. */
static guint32 code_bias(const char *path)
{
    g_autofree char *content = NULL;
    Elf *elf = open_elf(path, &content);
    GElf_Phdr header = {0};
    for (int i = 0; header.p_type != PT_LOAD || !(header.p_flags & PF_X); i++)
        g_assert_nonnull(gelf_getphdr(elf, i, &header));
    elf_end(elf);
    return header.p_vaddr - header.p_offset;
}

static void read_functions(VpElfFacts *facts, const char *path, guint32 bias)
{
    g_autofree char *content = NULL;
    Elf *elf = open_elf(path, &content);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (gelf_getshdr(section, &header)->sh_type != SHT_SYMTAB)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            gpointer start = GUINT_TO_POINTER((symbol.st_value & ~1U) - bias);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                g_tree_insert(facts->functions, start, start);
        }
    }
    elf_end(elf);
    g_assert_cmpint(g_tree_nnodes(facts->functions), >, 0);
}

/* An entry reads "0x1e3c0 <abort>: 0x1 [cantunwind]". */
static void read_tables(VpElfFacts *facts, const char *path, guint32 bias)
{
    g_autofree char *listing = vp_test_output("readelf", "-u", path);
    char *rest = listing;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (g_str_has_prefix(line, "0x"))
            g_tree_insert(facts->tables, GUINT_TO_POINTER(strtoul(line, NULL, 16) - bias),
                          GINT_TO_POINTER(!strstr(line, "[cantunwind]")));
}

VpElfFacts *vp_elf_facts_new(const char *code_file, const char *symbol_file)
{
    VpElfFacts *facts = g_new(VpElfFacts, 1);
    *facts = (VpElfFacts){g_tree_new(compare_offsets), g_tree_new(compare_offsets)};
    guint32 bias = code_bias(code_file);
    read_functions(facts, symbol_file, bias);
    read_tables(facts, code_file, bias);
    return facts;
}

void vp_elf_facts_free(VpElfFacts *facts)
{
    g_tree_unref(facts->functions);
    g_tree_unref(facts->tables);
    g_free(facts);
}

static guint32 value_at(GTree *tree, guint32 file_offset)
{
    GTreeNode *above = g_tree_upper_bound(tree, GUINT_TO_POINTER(file_offset));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(tree);
    return node ? GPOINTER_TO_UINT(g_tree_node_value(node)) : 0;
}

guint32 vp_elf_facts_function_at(const VpElfFacts *facts, guint32 file_offset)
{
    return value_at(facts->functions, file_offset);
}

gboolean vp_elf_facts_has_table(const VpElfFacts *facts, guint32 file_offset)
{
    return value_at(facts->tables, file_offset);
}
