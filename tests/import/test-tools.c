/* Fresh files from the real perf and Go, compared with what those tools read in them. */
#include "vp-export.h"
#include "vp-import-check.h"

/* Some kernels refuse an ordinary user any call chain that does not exclude their own frames. */
#define RECORD "perf record -q -N -F 500 --user-callchains "

/* Runs a script in the test's folder, with $1 the folder of the programs' sources. */
static char *run_script(const char *script)
{
    return vp_test_output("sh", "-c", vp_test_format("set -e; cd \"$0\"; %s", script),
                          vp_test_path("."),
                          g_test_get_filename(G_TEST_DIST, "tests", "import", "programs", NULL));
}

static gboolean prepare(void)
{
    g_free(run_script("cc -g -O0 -fno-omit-frame-pointer -o busy \"$1/busy.c\""));
    return vp_test_can_record();
}

static guint count_stacks(const VpProfile *profile, const char *ending)
{
    guint count = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        g_autofree char *stack = vp_check_stack(profile, &profile->samples.at[i]);
        count += g_str_has_suffix(stack, ending);
    }
    return count;
}

/* Each sample as "tid seconds: period event:", which needs none of our parsers. */
static void compare_with_perf(const VpProfile *profile)
{
    g_autofree char *theirs = run_script(
        "perf script -i data --ns -F tid,time,period,event | awk '/:/ {$1=$1; print}' | sort");
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        g_string_append_printf(
            text, "%d %u.%09u: %u %s:\n", profile->threads.at[sample->thread].tid,
            (guint)(sample->time_ns / 1000000000), (guint)(sample->time_ns % 1000000000),
            (guint)sample->period, profile->events.at[sample->event].name);
    }
    g_assert_true(g_file_set_contents(vp_test_path("ours"), text->str, -1, NULL));
    g_autofree char *ours = run_script("sort ours");
    g_assert_cmpstr(ours, ==, theirs);
}

static void test_recording(gconstpointer options)
{
    g_autofree char *script = g_strconcat(RECORD "-e cpu-clock:u ", options, " ./busy", NULL);
    g_free(run_script(script));
    g_autoptr(VpProfile) profile = vp_check_import_file(vp_test_path("data"));
    compare_with_perf(profile);
    g_autofree char *leaves = run_script("perf script -i data -G -F ip,sym | grep -c ' inner$'");
    g_assert_cmpuint(count_stacks(profile, ";main;outer;inner") +
                         count_stacks(profile, ";main;inner"),
                     ==, g_ascii_strtoull(leaves, NULL, 10));
    for (guint32 i = 0; strstr(options, "dwarf") && i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        if (g_str_equal(vp_profile_stack_function(profile, sample->stack)->name, "inner"))
            g_assert_cmpuint(sample->end, ==, VP_WALK_WHOLE);
    }
}

/* The program kills its parent, perf, once that has written a megabyte. */
static void test_killed(void)
{
    g_free(run_script(
        RECORD "-e cpu-clock:u --call-graph dwarf -o data sh -c 'for i in $(seq 50); do "
               "./busy; [ $(wc -c <data) -lt 1000000 ] || break; done; kill -9 $PPID' || true"));
    g_autoptr(VpProfile) profile = vp_check_import_file(vp_test_path("data"));
    g_assert_true(vp_profile_has_notice(profile, "cut-short"));
    g_assert_cmpuint(count_stacks(profile, ";main;outer;inner"), >, 0);
}

static void check_columns(const VpProfile *whole, const char *columns, const char *options)
{
    g_autofree char *script =
        g_strdup_printf("perf script -i data --ns -F %s %s", columns, options);
    g_test_message("%s", script);
    g_autofree char *text = run_script(script);
    g_autoptr(VpProfile) profile = vp_check_import(text, strlen(text));
    g_assert_cmpuint(profile->samples.len, ==, whole->samples.len);
    gboolean all = *columns == '+';
    for (guint32 i = 0; i < whole->samples.len; i++) {
        const VpSample *ours = &profile->samples.at[i], *true_one = &whole->samples.at[i];
        const VpThread *thread = &profile->threads.at[ours->thread];
        const VpThread *true_thread = &whole->threads.at[true_one->thread];
        g_assert_cmpstr(thread->name, ==, all || strstr(columns, "comm") ? true_thread->name : "");
        g_assert_cmpint(thread->tid, ==, all || strstr(columns, "tid") ? true_thread->tid : -1);
        g_assert_cmpuint(ours->time_ns, ==, all || strstr(columns, "time") ? true_one->time_ns : 0);
        g_assert_cmpuint(ours->period, ==, all || strstr(columns, "period") ? true_one->period : 1);
        g_assert_cmpstr(profile->events.at[ours->event].name, ==,
                        all || strstr(columns, "event") ? "cpu-clock:u" : "samples");
    }
    if (all || strstr(columns, "sym"))
        g_assert_cmpuint(count_stacks(profile, "inner"), ==, count_stacks(whole, "inner"));
}

/* perf pads a column only while its number is short, and this computer's ids and uptime are what
 * they are. So "data" is written again with others, and only the awkwardly named thread. */
static void rewrite_data(gint32 id, guint64 uptime_s)
{
    g_autoptr(VpProfile) profile = vp_check_import_file(vp_test_path("data"));
    guint64 shift_ns = uptime_s * G_USEC_PER_SEC * 1000 - profile->start_ns;
    profile->start_ns += shift_ns;
    profile->end_ns += shift_ns;
    for (guint32 i = 0; i < profile->samples.len; i++)
        profile->samples.at[i].time_ns += shift_ns;
    for (guint32 i = 0; i < profile->threads.len; i++)
        profile->threads.at[i].pid = profile->threads.at[i].tid = id;
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->comms = g_strsplit("a [b] 1", "\n", 1);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_assert_true(vp_export(selection, vp_export_format_for_name("perf"), NULL,
                            vp_test_path("data"), NULL, NULL, NULL));
}

static VpProfile *check_common_columns(void)
{
    static const char *const COLUMNS[] = {
        "+pid,+misc",
        "+srcline",
        "ip,sym",
        "comm,tid",
        "comm,time,ip,sym",
        "period,ip,sym,dso",
        "comm,tid,period,event",
        "comm,pid,tid,cpu,ip",
        "event,ip,sym,symoff",
        "tid,time,period,ip",
        "comm,period,event,ip,sym",
    };
    g_autoptr(VpProfile) whole = vp_check_import_file(vp_test_path("data"));
    g_assert_cmpuint(count_stacks(whole, "inner"), >, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(COLUMNS); i++) {
        check_columns(whole, COLUMNS[i], "--no-inline");
        check_columns(whole, COLUMNS[i], "--hide-call-graph");
    }
    check_columns(whole, "+pid", "--header --show-mmap-events --show-task-events");
    return g_steal_pointer(&whole);
}

static void test_columns(void)
{
    g_free(run_script(RECORD "-e cpu-clock:u -g -d --sample-cpu -o data ./busy"));
    g_autoptr(VpProfile) whole = check_common_columns();
    check_columns(whole, "+addr,+insn", "--no-inline");
    check_columns(whole, "+addr,+insn", "--hide-call-graph");
    rewrite_data(7, 1);
    vp_profile_unref(check_common_columns());
    rewrite_data(4194303, 1000000);
    vp_profile_unref(check_common_columns());
}

static void test_go(void)
{
    g_autofree char *total =
        run_script("export GOCACHE=$PWD/cache; go build -o busy \"$1/busy.go\"; ./busy cpu.pprof; "
                   "go tool pprof -top -sample_index=samples cpu.pprof | awk '$6 == \"main.spin\" "
                   "{print $1}'");
    g_autoptr(VpProfile) profile = vp_check_import_file(vp_test_path("cpu.pprof"));
    g_assert_cmpuint(profile->events.len, ==, 1);
    g_assert_true(profile->events.at[0].unit == VP_UNIT_NANOSECONDS);
    guint64 count = 0;
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        g_autofree char *stack = vp_check_stack(profile, sample);
        count += g_str_has_suffix(stack, "main.spin") ? sample->count : 0;
        g_assert_cmpuint(sample->period, ==, sample->count * 10 * 1000 * 1000);
    }
    g_assert_cmpuint(count_stacks(profile, "runtime.main;main.main;main.spin"), >, 0);
    g_assert_cmpuint(count, ==, g_ascii_strtoull(total, NULL, 10));

    g_free(run_script("gunzip <cpu.pprof >plain"));
    g_autoptr(GBytes) plain = vp_import_load(vp_test_path("plain"), NULL, NULL);
    vp_check_damage(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain), 500);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/go/cpu", test_go);
    vp_test_require(prepare);
    g_test_add_data_func("/perf/file", "-g -o data", test_recording);
    g_test_add_data_func("/perf/pipe", "-g -o - >data", test_recording);
    g_test_add_data_func("/perf/events", "-e task-clock:u -g --buildid-mmap -o data",
                         test_recording);
    g_test_add_data_func("/perf/dwarf", "--call-graph dwarf -o data", test_recording);
    g_test_add_data_func("/perf/zstd", "--call-graph dwarf -z -o data", test_recording);
    g_test_add_func("/perf/killed", test_killed);
    g_test_add_func("/perf/columns", test_columns);
    return g_test_run();
}
