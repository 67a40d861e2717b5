/* The names and shares that perf and Hotspot show, when started as the export says. */
#include "vp-test-cli.h"

/* `after` is inlined at the return address of a call that it does not make. The library's .bss is
 * far larger than its file. */
static const char PROGRAM[] =
    "#define SPIN(n) for (volatile int i = 0; i < n; i++)\n"
    "#ifdef LIBRARY\n"
    "char room[1 << 24];\n"
    "__attribute__((noinline)) static void hidden(void) { SPIN(3000000); }\n"
    "void exported(void) { hidden(); room[0]++; }\n"
    "#else\n"
    "void exported(void);\n"
    "volatile int sink;\n"
    "__attribute__((noinline)) static void own(void) { SPIN(1000000); }\n"
    "static inline __attribute__((always_inline)) void after(void) { sink++; }\n"
    "int main(void) { for (int i = 0; i < 40; i++) { own(); after(); exported(); } }\n"
    "#endif\n";

typedef struct {
    const char *name;
    const char *flags;   /* for the program */
    const char *split;   /* makes debug/$f.full from $f */
    const char *between; /* recording and export */
} Way;

#define LINKED "cp $f debug/$f.full; strip $f; objcopy --add-gnu-debuglink=debug/$f.full $f"

/* The library as prelink leaves it: at another address, with its old headers in a section. */
#define PRELINKED                                                                                  \
    "cp $f debug/$f.full; strip $f; if [ $f = libwork.so ]; then"                                  \
    " count() { readelf -h $f | awk \"/Number of $1/ { print \\$NF }\"; };"                        \
    " { head -c $((64 + 56 * $(count program))) $f; tail -c $((64 * $(count section) - 64)) $f; }" \
    " >undo; gcc -O1 -g -s -DLIBRARY -shared -fPIC app.c -Wl,-Ttext-segment=0x47000000 -o $f"      \
    " -Wl,--build-id=0x$(readelf -n $f | awk '/Build ID/ { print $NF }');"                         \
    " objcopy --add-section .gnu.prelink_undo=undo $f; fi;"                                        \
    "objcopy --add-gnu-debuglink=debug/$f.full $f"

static const Way WAYS[] = {
    {"debuglink-and-perfs-cache", "-fuse-ld=lld", LINKED, "perf buildid-cache -a app,libwork.so"},
    {"fixed-address", "-fuse-ld=lld -no-pie", LINKED},
    {"no-build-id", "-Wl,--build-id=none", LINKED},
    {"no-debuglink", "", "objcopy --only-keep-debug $f debug/$f.full; strip $f"},
    {"link-of-the-same-name", "",
     "cp $f debug/$f; strip $f; objcopy --add-gnu-debuglink=debug/$f $f"},
    {"debug-files-gone", "-fuse-ld=lld", LINKED, "rm debug/*"},
    {"debug-files-gone-no-build-id", "-Wl,--build-id=none", LINKED, "rm debug/*"},
    {"prelinked", "", PRELINKED},
    {"prelinked-debug-files-gone", "", PRELINKED, "rm debug/*"},
    {"all-files-gone", "-fuse-ld=lld", LINKED, "rm debug/* app libwork.so; vicprof clean --cache"},
};

static double find_share(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        g_error("expected /%s/ in:\n%s", pattern, text);
    g_autofree char *share = g_match_info_fetch(match, 1);
    return g_ascii_strtod(share, NULL);
}

static char *open_in_viewers(const char *line)
{
    return vp_test_output(g_test_get_filename(G_TEST_DIST, "tests/export/open-in-viewers", NULL),
                          line);
}

static void check_line(const char *line)
{
    const char *ours = run("vicprof report a.vprof --sort symbol");
    g_autofree char *theirs = open_in_viewers(line);
    const char *functions[] = {"hidden", "own"}, *viewers[] = {"perf", "hotspot"};
    for (guint i = 0; i < 4; i++) {
        g_autofree char *row = g_strdup_printf("^(\\S+)%% +%s$", functions[i / 2]);
        g_autofree char *seen = g_strdup_printf("^%s (\\S+) %s$", viewers[i % 2], functions[i / 2]);
        g_assert_cmpfloat_with_epsilon(find_share(theirs, seen), find_share(ours, row), 0.011);
    }
    vp_assert_matches(theirs, "^stack .*;main;exported;hidden \\d+$");
    vp_assert_matches(theirs, "^stack .*;main;own \\d+$");
}

static void record(const Way *way)
{
    vp_test_write_file(vp_test_path("app.c"), PROGRAM);
    g_autofree char *command = g_strdup_printf(
        "mkdir debug; gcc -O1 -g -DLIBRARY -shared -fPIC app.c -o libwork.so;"
        "gcc -O1 -g %s app.c -L. -lwork -Wl,-rpath,$PWD -o app; for f in app libwork.so; do %s; "
        "done;"
        "vicprof record -s local -e cpu-clock:u --symfs debug -o a.vprof -- ./app; %s",
        way->flags, way->split, way->between ? way->between : "");
    run(command);
}

/* `folder` is shell text. */
static void check_export(const char *folder)
{
    g_autofree char *command = g_strdup_printf(
        "folder=%s; mkdir -p -- \"$folder\"; vicprof export a.vprof --symfs debug"
        " -o \"$folder/perf.data\" --binaries \"$folder/symfs\" 2>&1 | sed -n 's/^O.* with: //p'",
        folder);
    check_line(run(command));
}

static void test_way(gconstpointer way)
{
    record(way);
    check_export("out");
}

static void test_awkward_paths(void)
{
    record(&WAYS[0]);
    check_export("$'-it\\'s a \"$(exit 1)\" `b`; \\\\ 12:30 gr\\xc3\\xb6\\xc3\\x9fe!'");
    check_export("$'two\\nlines %s'");
}

static void test_documented_lines(void)
{
    record(&WAYS[0]);
    check_line(run(
        "vicprof export a.vprof --symfs debug -o perf.data --binaries symfs;"
        "echo perf report -i $PWD/perf.data --symfs $PWD/symfs;"
        "echo hotspot --sysroot $PWD/symfs --debugPaths $PWD/symfs/usr/lib/debug $PWD/perf.data"));
}

/* Thumb code, with nothing but the names that the recording holds. */
static void test_arm_recording_alone(void)
{
    g_autofree char *theirs = open_in_viewers(
        run("cp \"$G_TEST_SRCDIR\"/tests/resolve/released/version-1.vprof a.vprof;"
            "event=$(vicprof info a.vprof --json | jq -r .events[0]);"
            "vicprof report a.vprof --event $event --no-inline --sort symbol >ours;"
            "vicprof export a.vprof --event $event -o perf.data --binaries symfs 2>&1 |"
            " sed -n 's/^O.* with: //p'"));
    g_auto(GStrv) rows =
        g_strsplit(run("sed -nE 's/% +(Anki[^(]*).*/ \\1/p' ours | sed -n 1,8p"), "\n", -1);
    g_assert_cmpuint(g_strv_length(rows), ==, 8 + 1);
    for (guint i = 0; i < 2 * 8; i++) {
        g_autofree char *row = g_strconcat(i % 2 ? "perf " : "hotspot ", rows[i / 2], NULL);
        vp_assert_contains(theirs, row);
    }
}

/* A stand-in has only the functions that one recording hit. */
static void test_stand_ins_name_nothing_else(void)
{
    record(&WAYS[0]);
    const char *names =
        run("rm debug/*; for i in 1 2; do"
            " vicprof export a.vprof --symbols $(echo own hidden | cut -d' ' -f$i) -o perf.data"
            " --binaries symfs; done; test -f symfs/$PWD/app.full; find symfs -name '*.old*';"
            "vicprof record -s local -e cpu-clock:u --symfs symfs -o b.vprof -- ./app;"
            "vicprof report b.vprof --sort symbol");
    vp_assert_matches(names, "\\ACmdline: ");
    vp_assert_matches(names, "% +libwork.so\\+0x");
    g_assert_null(strstr(names, "hidden"));
}

/* These inputs' events have no number in the kernel. */
static void test_perf_script_shows_frames(void)
{
    vp_test_write_file(vp_test_path("a.folded"), "outer;inner 3\n");
    vp_test_write_file(vp_test_path("a.txt"), "app 7 [000] 1.000000: 1 sched:sched_switch: \n"
                                              "\t1010 inner+0x10 (/opt/app)\n"
                                              "\t2010 outer+0x10 (/opt/app)\n\n");
    const char *inputs[] = {"a.folded", "a.txt"};
    for (guint i = 0; i < G_N_ELEMENTS(inputs); i++) {
        g_autofree char *command =
            g_strdup_printf("vicprof export %s -o perf.data --binaries symfs;"
                            "perf script -i perf.data --symfs symfs",
                            inputs[i]);
        vp_assert_matches(run(command), " inner\\+0x.*\\n.* outer\\+0x");
    }
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/perf-viewers/arm-recording-alone", test_arm_recording_alone);
    g_test_add_func("/perf-viewers/perf-script-shows-frames", test_perf_script_shows_frames);
    vp_test_require(vp_test_can_record);
    vp_test_add_rows("/perf-viewers", WAYS, test_way);
    g_test_add_func("/perf-viewers/awkward-paths", test_awkward_paths);
    g_test_add_func("/perf-viewers/documented-lines", test_documented_lines);
    g_test_add_func("/perf-viewers/stand-ins-name-nothing-else", test_stand_ins_name_nothing_else);
    return g_test_run();
}
