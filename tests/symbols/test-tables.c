/* Symbols that recordings carry, and demangling. */
#include "vp-demangle.h"
#include "vp-symbol-table.h"
#include "vp-test.h"

static const char kallsyms[] = "00000000 T hidden_by_kptr_restrict\n"
                               "c0008000 T _text\n"
                               "c0008000 T stext\n"
                               "c0008100 t do_work\r\n"
                               "not a line\n"
                               "c0008200 T _etext\n"
                               "c0009000 D some_data\n"
                               "bf000000 t $a\t[wlan]\n"
                               "bf000000 t wlan_poll\t[wlan]\n"
                               "bf000400 d wlan_state\t[wlan]\n"
                               "c1000000 W last";

static const char perf_map[] = "1000 100 first version\n"
                               "0x2000 0x10 LazyCompile:*tick app.js:3\n"
                               "3000 zz broken\n"
                               "1000 80 second version with a longer name\n";

static const char *name_at(VpSymbolTable *table, guint64 address)
{
    const VpSymbol *symbol = vp_symbol_table_lookup(table, address);
    return symbol ? symbol->name : NULL;
}

static void test_kallsyms(void)
{
    g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
    g_assert_cmpuint(vp_symbol_table_add_kallsyms(table, kallsyms, strlen(kallsyms)), ==, 5);
    g_assert_null(name_at(table, 0x10));
    g_assert_cmpstr(name_at(table, 0xc00080ff), ==, "stext");
    g_assert_cmpstr(name_at(table, 0xc0008100), ==, "do_work");
    g_assert_null(name_at(table, 0xc0008200));
    g_assert_null(name_at(table, 0xc0009004));
    g_assert_cmpstr(name_at(table, 0xbf000010), ==, "wlan_poll");
    g_assert_cmpstr(vp_symbol_table_lookup(table, 0xbf000010)->module, ==, "wlan");
    g_assert_null(name_at(table, 0xbf000400));
    g_assert_cmpstr(name_at(table, 0xc1000040), ==, "last");
    g_assert_null(name_at(table, 0xffff0fc0));
}

static void test_perf_map(void)
{
    g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
    g_assert_cmpuint(vp_symbol_table_add_perf_map(table, perf_map, strlen(perf_map)), ==, 3);
    g_assert_cmpstr(name_at(table, 0x1010), ==, "second version with a longer name");
    g_assert_cmpstr(name_at(table, 0x200f), ==, "LazyCompile:*tick app.js:3");
    g_assert_null(name_at(table, 0x2010));
}

static void test_aliases(void)
{
    static const char *const names[] = {"__libc_free", "free", "cfree", "f.part.0", "__free"};
    g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        vp_symbol_table_add(table, 0x100, 0x10, names[i]);
    g_assert_cmpstr(name_at(table, 0x108), ==, "free");
}

/* The oracle paints each symbol over an array of addresses, in the order of their starts. */
static void test_overlaps(void)
{
    enum {
        SPACE = 2000
    };
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
    guint64 owner[SPACE] = {0};
    for (guint64 start = 1; start < SPACE - 100; start += g_rand_int_range(rand, 1, 40)) {
        guint64 size = g_rand_int_range(rand, 1, g_rand_boolean(rand) ? 10 : 100);
        vp_symbol_table_add(table, start, size, "f");
        g_assert_cmpuint(vp_symbol_table_lookup(table, start)->size, ==, size);
        for (guint64 i = 0; i < size; i++)
            owner[start + i] = start;
    }
    for (guint64 address = 0; address < SPACE; address++) {
        const VpSymbol *symbol = vp_symbol_table_lookup(table, address);
        g_assert_cmpuint(symbol ? symbol->start : 0, ==, owner[address]);
    }
}

static void test_damaged_text(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 2000; round++) {
        const char *original = round % 2 ? kallsyms : perf_map;
        gint32 size = g_rand_int_range(rand, 1, (gint32)strlen(original));
        g_autofree char *text = g_memdup2(original, size);
        for (int i = 0; i < 8; i++)
            text[g_rand_int_range(rand, 0, size)] = " \t\n[]fT\xff"[g_rand_int_range(rand, 0, 9)];
        g_autoptr(VpSymbolTable) table = vp_symbol_table_new();
        vp_symbol_table_add_kallsyms(table, text, size);
        vp_symbol_table_add_perf_map(table, text, size);
        const VpSymbol *symbol = vp_symbol_table_lookup(table, round % 2 ? 0xc0008110 : 0x1010);
        g_assert_true(!symbol || (*symbol->name && !strchr(symbol->name, '\n')));
    }
}

static void assert_demangles(const char *raw_name, const char *expected)
{
    g_autofree char *name = vp_demangle(raw_name);
    g_assert_cmpstr(name, ==, expected);
}

static void test_demangle(void)
{
    assert_demangles("_ZNSt3__16vectorIiNS_9allocatorIiEEE5clearEv",
                     "std::__1::vector<int, std::__1::allocator<int> >::clear()");
    assert_demangles("_Znwm@plt", "operator new(unsigned long)@plt");
    assert_demangles("_Z4tickv.cold", "tick() [clone .cold]");
    assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_demangles("_RNvNtCs1234_7mycrate5motor4step", "mycrate::motor::step");
    assert_demangles("_Zbroken", "_Zbroken");
    assert_demangles("i", "i");
    assert_demangles("", "");
}

static void test_long_names(void)
{
    g_autofree char *word = g_strnfill(3000, 'a');
    g_autofree char *raw_name = g_strdup_printf("_Z3000%sv", word);
    g_autofree char *expected = g_strconcat(word, "()", NULL);
    assert_demangles(raw_name, expected);

    /* Each further parameter is a pair of the one before it, which doubles the text. */
    g_autoptr(GString) doubling = g_string_new("_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(doubling, "S_IS%c_S%c_E", *digit, *digit);
    assert_demangles(doubling->str, doubling->str);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/tables/kallsyms", test_kallsyms);
    g_test_add_func("/tables/perf-map", test_perf_map);
    g_test_add_func("/tables/aliases", test_aliases);
    g_test_add_func("/tables/overlaps", test_overlaps);
    g_test_add_func("/tables/damaged-text", test_damaged_text);
    g_test_add_func("/demangle/names", test_demangle);
    g_test_add_func("/demangle/long-names", test_long_names);
    return g_test_run();
}
