#include "vp-test.h"
#include "vp-text.h"

static void check(char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
    g_free(text);
}

static void test_short_names(void)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"Anki::Robot::Update(float) const", "Anki::Robot::Update"},
        {"void std::__1::vector<int, A<int> >::grow<int const&>(int const&)",
         "std::vector<…>::grow<…>"},
        {"unsigned long const* find<char>(char) &&", "find<…>"},
        {"decltype ({parm#1}->x) ns::get<P>(P)", "ns::get<…>"},
        {"Sort<((3)>(2))>::run()", "Sort<…>::run"},
        {"(anonymous namespace)::Tick(void (*)(int))", "Tick"},
        {"Name::get[abi:cxx11]() [clone .isra.0]", "Name::get"},
        {"run(int)::{lambda(auto:1)#2}::operator()(int) const", "run::{lambda#2}::operator()"},
        {"bool operator< <int>(P<int>, P<int>)", "operator<<…>"},
        {"std::ostream& ns::operator<< <char>(std::ostream&, char)", "ns::operator<<<…>"},
        {"Ptr<T>::operator->() const", "Ptr<…>::operator->"},
        {"Flag::operator bool() const", "Flag::operator bool"},
        {"operator new[](unsigned int)", "operator new[]"},
        {"my_operator<int>::f()", "my_operator<…>::f"},
        {"non-virtual thunk to B::~B()", "non-virtual thunk to B::~B"},
        {"main.(*Server).Serve", "main.(*Server).Serve"},
        {"<Vec<T> as Drop>::drop", "<Vec<T> as Drop>::drop"},
        {"java.lang.String.<init>", "java.lang.String.<init>"},
        {"work (app.py:12)", "work (app.py:12)"},
        {"libc.so.6+0x1f00", "libc.so.6+0x1f00"},
        {"cut::short<int(", "cut::short<int("},
        {"two\nlines", "two␊lines"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(vp_text_short_name(cases[i][0]), cases[i][1]);
}

static void test_any_name_gives_a_printable_line(void)
{
    static const char *const pieces[] = {"<",        ">", "(",     ")",  "::",   " ",
                                         "operator", "a", "é",     "\n", "\xff", " const",
                                         "[abi:",    "]", "__1::", "->", " <"};
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int count = g_rand_int_range(rand, 1, 12); count > 0; count--)
            g_string_append(name, pieces[g_rand_int_range(rand, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *label = vp_text_short_name(name->str);
        g_assert_true(g_utf8_validate(label, -1, NULL));
        g_assert_cmpstr(label, !=, "");
        g_assert_null(strchr(label, '\n'));
    }
}

static void test_scopes(void)
{
    g_assert_cmpstr(vp_text_drop_scope("A::B<…>::c"), ==, "B<…>::c");
    g_assert_cmpstr(vp_text_drop_scope("<a::B as c::D>::e"), ==, "e");
    g_assert_null(vp_text_drop_scope("c"));
    g_assert_null(vp_text_drop_scope("c::"));
}

static void test_figures(void)
{
    check(vp_text_share(0), "0%");
    check(vp_text_share(1e-6), "<0.01%");
    check(vp_text_share(0.00456), "0.46%");
    check(vp_text_share(0.1234), "12.3%");
    check(vp_text_share(0.9987), "99.9%");
    check(vp_text_share(0.99999), "99.9%");
    check(vp_text_share(1), "100%");
    check(vp_text_count(999), "999");
    check(vp_text_count(G_MAXUINT64), "18,446,744,073,709,551,615");
    check(vp_text_counted(1, "sample"), "1 sample");
    check(vp_text_counted(1000, "sample"), "1,000 samples");
    check(vp_text_duration(12), "12 ns");
    check(vp_text_duration(999600), "1.00 ms");
    check(vp_text_duration(33.33e6), "33.3 ms");
    check(vp_text_duration(3600e9), "3600 s");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/text/short-names", test_short_names);
    g_test_add_func("/text/any-name-gives-a-printable-line", test_any_name_gives_a_printable_line);
    g_test_add_func("/text/scopes", test_scopes);
    g_test_add_func("/text/figures", test_figures);
    return g_test_run();
}
