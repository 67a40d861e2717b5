/* perf script text, folded stacks, and what is common to all formats: gzip, limits, cancelling. */
#include "vp-export.h"
#include "vp-import-check.h"
#include "vp-limits.h"

#define HEADING "app  12/13 [002] 5.000007:     250 cycles:u: "
#define SAMPLE "app|12/13|2|5000007000|250|cycles:u|"
#define LEAF "\t  4010 leaf+0x10 (/bin/app)"
#define MAIN "\t  4100 main+0x8 (/bin/app)"
#define STACK "|-1/-1|-1|0|"

static const struct {
    const char *text;
    const char *samples;
    const char *notice;
} GOOD[] = {
    {HEADING "\n" LEAF "\n" MAIN "\n\n", SAMPLE "main;leaf\n"},
    {"\xef\xbb\xbf" HEADING "\r\n" LEAF "\r\n" MAIN, SAMPLE "main;leaf\n"},
    {HEADING "\n        4010 leaf+0x10 (/bin/app)\n", SAMPLE "leaf\n"},
    {HEADING "\n\n", SAMPLE "[unknown]\n"},
    {HEADING "4010 leaf (/bin/app)\n", SAMPLE "leaf\n"},
    {HEADING "\n\t1 _Z1fi (/a (deleted))\n\t2 g(int (*)(int)) const+0x2 (/a)\n\t3 [unknown] (/a)\n",
     SAMPLE "a+0x3;g(int (*)(int)) const;f(int)\n"},
    {HEADING "\n\tffffffff81000010 irq ([kernel.kallsyms])\n\t4010 in (inlined)\n" LEAF "\n",
     SAMPLE "leaf;in_[i];irq_[k]\n"},
    {HEADING "\n\t4010 in\n  a.h:3 (inlined)\n" LEAF "\n  a.c:9\n", SAMPLE "leaf;in_[i]\n"},
    {"[w] 1.5: 7    13 5.000007: 9 e:\n" LEAF "\n", "[w] 1.5: 7|-1/13|-1|5000007000|9|e|leaf\n"},
    {"#1 [003]    13 5.000007: e:\n" LEAF "\n", "#1 [003]|-1/13|-1|5000007000|1|e|leaf\n"},
    {"        worker 2     5.000007: \n", "worker 2|-1/-1|-1|5000007000|1|samples|[unknown]\n"},
    {"worker 2 50000.000007: \n" LEAF "\n", "worker 2|-1/-1|-1|50000000007000|1|samples|leaf\n"},
    {"worker 2 50000.000007: e:\n" LEAF "\n", "worker|-1/2|-1|50000000007000|1|e|leaf\n"},
    {"                  7674 5.000007: e: \n", "|-1/7674|-1|5000007000|1|e|[unknown]\n"},
    {"                  7674 e: \n", "|-1/7674|-1|0|1|e|[unknown]\n"},
    {"             123              4010 leaf\n        Pool 1/2              4010 leaf\n",
     "123" STACK "1|samples|leaf\nPool 1/2" STACK "1|samples|leaf\n"},
    {"a b\t12/13 [001] 5.000007: 1 sched:sched_switch:\n" LEAF "\n\ttracing data:\n\t\tx : 1\n\n",
     "a b|12/13|1|5000007000|1|sched:sched_switch|leaf\n"},
    {" app 13 5.000007: 9 e: 4010 leaf (/a)\n", "app|-1/13|-1|5000007000|9|e|leaf\n"},
    {"app 13 50000.000007: 9 e: \n" LEAF "\n", "app|-1/13|-1|50000000007000|9|e|leaf\n"},
    {HEADING "\n" LEAF "\n\n\ufeff" HEADING "\n" LEAF "\n", SAMPLE "leaf\n" SAMPLE "leaf\n"},
    {"old\t13 [001] 5.7:\t\t9 cpu-cycles:\n" LEAF "\n",
     "old|-1/13|1|5000007000|9|cpu-cycles|leaf\n"},
    {HEADING "\n" LEAF "\n\n" HEADING "\n" LEAF "\n\t  4100 ma", SAMPLE "leaf\n", "cut-short"},
    {HEADING "\n" LEAF "\n\napp  12/", SAMPLE "leaf\n", "cut-short"},
    {"# ========\n# arch : armv7l\n# ========\n", "", "no-samples"},

    {"a;b c;d_[k] 3\r\n\n# note\na;e_[i] 1",
     STACK "3|samples|a;b c;d_[k]\n" STACK "1|samples|a;e_[i]\n"},
    {"a;job 7 3\na 1\n", STACK "3|samples|a;job 7\n" STACK "1|samples|a\n"},
    {"a 1 2\nb 3 0\nc 0 4\n", STACK "2|samples|a\n" STACK "4|samples|c\n", "two-counts"},
    {"a 2\nb 0.25\n", STACK "2000000|samples|a\n" STACK "250000|samples|b\n", "fractions"},
    {"t;" VP_UNFINISHED_LABEL ";f 2\n", "t" STACK "2|samples|" VP_UNFINISHED_LABEL ";f\n"},
    {"a;b; 3\n;a;;b 2\na; ;\t;b;; 1\n",
     STACK "3|samples|a;b\n" STACK "2|samples|a;b\n" STACK "1|samples|a;b\n"},
    {"t;" VP_UNFINISHED_LABEL ";;f; 2\n", "t" STACK "2|samples|" VP_UNFINISHED_LABEL ";f\n"},
    {" 2\n; 1\n", STACK "2|samples|[unknown]\n" STACK "1|samples|[unknown]\n"},
    {"a 1\n\ufeffa 2\n", STACK "1|samples|a\n" STACK "2|samples|a\n"},
    {"a;b 2\na;c", STACK "2|samples|a;b\n", "cut-short"},
};

static void test_good(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(GOOD); i++) {
        g_autoptr(VpProfile) profile = vp_check_import(GOOD[i].text, strlen(GOOD[i].text));
        vp_check_samples(profile, GOOD[i].samples);
        g_assert_cmpstr(profile->notices.len ? profile->notices.at[0].code : NULL, ==,
                        GOOD[i].notice);
        if (g_strcmp0(GOOD[i].notice, "cut-short") != 0)
            vp_check_damage(GOOD[i].text, strlen(GOOD[i].text), 100);
    }
}

static void test_label(void)
{
    static const char TEXT[] = HEADING "\n" LEAF "\n\t0 " VP_UNFINISHED_LABEL "+0x0 ([unknown])\n";
    g_autoptr(VpProfile) profile = vp_check_import(TEXT, strlen(TEXT));
    const VpSample *sample = &profile->samples.at[0];
    guint32 root = profile->stacks.at[sample->stack].parent;
    g_assert_cmpuint(vp_profile_stack_function(profile, root)->flags, ==, VP_FUNCTION_LABEL);
    g_assert_cmpuint(sample->end, !=, VP_WALK_UNCHECKED);
}

static void test_sums_of_waits_have_no_time(void)
{
    static const char TEXT[] = "app 1/1 5.000000: 9 cycles:\n" LEAF "\n\n"
                               "app 1/1 18446744069.414584: 7000 offcpu-time:\n" LEAF "\n";
    g_autoptr(VpProfile) profile = vp_check_import(TEXT, strlen(TEXT));
    g_assert_cmpuint(profile->samples.at[0].time_ns, ==, 0);
    g_assert_cmpuint(profile->end_ns - profile->start_ns, ==, 7000);
}

static void test_refusals(void)
{
    static const char *const BAD[][2] = {
        {"", "it is empty"},
        {"Dear reader,\n", "not a profile in a known format"},
        {"a;b 1\na;b -1\n", "at line 2, a folded stack must end in"},
        {HEADING "\n" LEAF "\n\nSegmentation fault\n", "at line 4, the line is neither"},
        {HEADING "\n\n" LEAF "\n", "at line 3, a frame belongs to no sample"},
        {"a;b 1\ra;c 2\r", "CR alone"},
        {"a 1\na;b 1\ra;c 2\r\n", "at line 2, lines end in CR alone"},
        {"a;b 1,200\n", "at line 1, a folded stack must end in"},
        {"a 10000000000000000000\nb 10000000000000000000\n", "at line 2, the samples' weights"},
        {"a 100000000000000\nb 0.5\n", "at line 2, the counts add up"},
        {"2ELIFREP", "big-endian"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(BAD); i++)
        vp_check_refusal(BAD[i][0], strlen(BAD[i][0]), BAD[i][1]);
    vp_check_refusal("a 1\na;\0b 1\n", 11, "at line 2, a zero byte");
}

/* Of a recording whose kernel frame has no name. */
static char *name_kernel_frame(const char *kallsyms)
{
    g_autoptr(VpProfile) unnamed = vp_profile_new();
    guint32 kernel = vp_profile_binary_for_path(unnamed, "[kernel.kallsyms]", VP_BINARY_KERNEL);
    VpFunction function = {"?", .binary = kernel, .flags = VP_FUNCTION_UNNAMED};
    VpFrame frame = {vp_profile_add_function(unnamed, &function), 0, 0xc0100010, 0xc0100010};
    vp_profile_add_event(unnamed, &(VpEvent){"cpu-clock"});
    vp_profile_add_sample(
        unnamed,
        &(VpSample){1, 1, 1, vp_profile_add_thread(unnamed, &(VpThread){1, 1}),
                    vp_profile_add_stack(unnamed, VP_NONE, vp_profile_add_frame(unnamed, &frame))});
    vp_profile_finish(unnamed);
    g_autoptr(VpSelection) all = vp_selection_new_all(unnamed);
    const char *path = vp_test_path("a.vprof");
    g_assert_true(vp_export(all, vp_export_format_for_path(path), NULL, path, NULL, NULL, NULL));

    g_autoptr(GBytes) content = vp_import_load(path, NULL, NULL);
    g_autoptr(GBytes) symbols = g_bytes_new(kallsyms, strlen(kallsyms));
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(VpProfile) profile =
        vp_import(content, &(VpImportOptions){finder, symbols}, NULL, &error);
    if (!profile)
        return g_strdup(error->message);
    return profile->notices.len ? g_strdup(profile->notices.at[0].message)
                                : vp_check_stack(profile, &profile->samples.at[0]);
}

static void test_kallsyms(void)
{
    static const char *const CASES[][2] = {
        {"c0100000 T first\r\n\n         U other\nc0100100 t second\t[m]", "first_[k]"},
        {"\ufeffc0100000 T first\nc0100100 T second\n", "first_[k]"},
        {"c0100000 T first\rc0100100 T second\r", "at line 1, lines end in CR alone"},
        {"c0000000 T _text\nc0100000\tT\tfirst\n", "at line 2, a symbol must be"},
        {"c0000000 T _text\n  c0100000 T first\n", "at line 2, a symbol must be"},
        {"00000000 T first\n  (null) T second\n", "holds no addresses"},
        {"", "holds no addresses"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *outcome = name_kernel_frame(CASES[i][0]);
        vp_assert_contains(outcome, CASES[i][1]);
    }
}

static GString *repeat(const char *first, const char *piece, guint count, const char *last)
{
    GString *text = g_string_new(first);
    while (count--)
        g_string_append(text, piece);
    return g_string_append(text, last);
}

static void test_limits(void)
{
    g_autoptr(GString) deep = repeat("", "f;", VP_MAX_STACK_DEPTH, "f 1\n");
    vp_check_refusal(deep->str, deep->len, "limit of 16384 frames in a stack");
    g_autoptr(GString) chain = repeat(HEADING "\n", LEAF "\n", VP_MAX_STACK_DEPTH + 1, "");
    vp_check_refusal(chain->str, chain->len, "limit of 16384 frames in a stack");
    g_autoptr(GString) name = repeat("a 1\n", "xxxxxxxx", VP_MAX_NAME_LENGTH / 8, "x 1\n");
    vp_check_refusal(name->str, name->len, "bytes in a name");
    g_autoptr(GString) line = repeat("a 1\n", "xxxxxxxx", VP_MAX_LINE_LENGTH / 8, " 1\n");
    vp_check_refusal(line->str, line->len, "bytes in a line");
}

static void test_gzip(void)
{
    g_autoptr(GString) text = repeat("", "main;a long name for a leaf 1\n", 50000, "");
    g_autoptr(GBytes) member = vp_check_gzip(text->str, text->len);
    gsize size = g_bytes_get_size(member);
    g_autoptr(GByteArray) both = g_byte_array_new();
    for (int i = 0; i < 2; i++)
        g_byte_array_append(both, g_bytes_get_data(member, NULL), size);

    g_autoptr(VpProfile) whole = vp_check_import(both->data, both->len);
    g_assert_cmpuint(whole->samples.len, ==, 100000);
    g_assert_cmpuint(whole->notices.len, ==, 0);
    g_autoptr(VpProfile) half = vp_check_import(both->data, size / 2);
    g_assert_cmpuint(half->samples.len, >, 20000);
    g_assert_true(vp_profile_has_notice(half, "cut-short"));
    both->data[size - 6] ^= 1; /* in the checksum */
    vp_check_refusal(both->data, size, "gzip data are damaged");
}

static void cancel_midway(double fraction, const char *awaited, gpointer cancellable)
{
    g_assert_true(fraction > 0 && fraction < 1);
    g_cancellable_cancel(cancellable);
}

/* Pages are released just before progress is told, which must leave bytes on the heap alone. */
static void test_cancel(void)
{
    g_autofree char *name = g_strnfill(10000, 'x');
    g_autofree char *line = g_strconcat(name, " 1\n", NULL);
    g_autoptr(GString) text = repeat("", line, 2000, "");
    g_autoptr(GBytes) content = g_bytes_new_static(text->str, text->len);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    VpImportOptions options = {.progress = &(VpProgress){cancel_midway, cancellable}};
    g_assert_null(vp_import(content, &options, cancellable, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_assert_cmpuint(strlen(text->str), ==, text->len);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/text/good", test_good);
    g_test_add_func("/text/label", test_label);
    g_test_add_func("/text/refusals", test_refusals);
    g_test_add_func("/text/kallsyms", test_kallsyms);
    g_test_add_func("/text/limits", test_limits);
    g_test_add_func("/text/gzip", test_gzip);
    g_test_add_func("/text/cancel", test_cancel);
    g_test_add_func("/text/sums-of-waits-have-no-time", test_sums_of_waits_have_no_time);
    return g_test_run();
}
