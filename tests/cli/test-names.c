/* Programs that spend known times in functions that are hard to name, recorded on this computer. */
#include "vp-test-cli.h"

#include <math.h>

#define RECORD "vicprof record -s local -e cpu-clock:u "
#define FORGET_BINARIES "rm -f program; vicprof clean --cache;"

/* In points of a share. */
#define TOLERANCE 6

typedef struct {
    const char *name;
    const char *text;
    const char *more;
} Case;

static gboolean prepare(void)
{
    if (!vp_test_can_record())
        return FALSE;
    run("cp \"$G_TEST_SRCDIR\"/tests/cli/names/* .");
    return TRUE;
}

static const char *report(const char *arguments)
{
    return run_format("vicprof report --sort symbol %s", arguments);
}

/* `name` is a glob pattern that at most one row may match. */
static void assert_share(const char *table, const char *name, double percent)
{
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    double found = 0;
    guint rows = 0;
    for (char **line = lines; *line; line++) {
        char *rest = NULL;
        double share = g_ascii_strtod(*line, &rest);
        if (*rest == '%' && g_pattern_match_simple(name, g_strchug(rest + 1))) {
            found = share;
            rows++;
        }
    }
    if (rows != (percent > 0) || fabs(found - percent) > TOLERANCE)
        g_error("%s should be one row of %g%% in:\n%s", name, percent, table);
}

/* Two of the three files have one name. `edit` is run on them first. */
static void build_parts(const char *compiler, const char *folder, const char *edit)
{
    run_format("mkdir -p %s/left %s/right; cp *.h part.c parts.c %s; cd %s;"
               "cp part.c left/util.c; cp part.c right/util.c; cp part.c audio.c; %s;"
               "cc='%s -O2 -I. -Wl,--build-id'; $cc -c -DENTRY=first audio.c -o 1.o;"
               "$cc -c -DENTRY=second left/util.c -o 2.o; $cc -c -DENTRY=third right/util.c -o 3.o;"
               "$cc -c parts.c; ${cc/-x c++/} 1.o 2.o 3.o parts.o -o ~/program",
               folder, folder, folder, folder, edit, compiler);
}

static void test_namesakes(gconstpointer data)
{
    const Case *build = data;
    build_parts(build->text, "one", ":");
    run(RECORD "-o a.vprof -- ./program 40 100 200;" FORGET_BINARIES
               "vicprof export a.vprof -o b.vprof; vicprof export a.vprof -o a.folded;"
               "vicprof export a.vprof -o a.pb.gz; vicprof export a.vprof -o perf.data");
    gboolean has_lines = build->more != NULL;
    static const char *const FILES[] = {
        "a.vprof", "a.vprof --no-demangle", "b.vprof", "a.folded", "a.pb.gz", "perf.data"};
    for (gsize i = 0; i < G_N_ELEMENTS(FILES); i++) {
        const char *table = report(FILES[i]);
        assert_share(table, "*update* [audio.c]", 10);
        assert_share(table, has_lines ? "*update* [left/util.c]" : "*update* [util.c #1]", 25);
        assert_share(table, has_lines ? "*update* [right/util.c]" : "*update* [util.c #2]", 50);
        assert_share(table, "*.constprop*", 0);
        if (has_lines)
            assert_share(table, "*helper*", 15);
    }
}

static void test_namesakes_by_name(void)
{
    build_parts("gcc -g", "one", ":");
    run(RECORD "-o a.vprof -- ./program 40 100 200;" RECORD "-o lone.vprof -- ./program 100 0 0");
    assert_share(report("a.vprof --symbols update"), "update [right/util.c]", 59);
    assert_share(report("a.vprof --focus update"), "update [right/util.c]", 59);
    assert_share(report("a.vprof --symbols 'update [audio.c]'"), "update*", 100);
    assert_share(report("lone.vprof --symbols 'update [audio.c]'"), "update", 100);
    assert_share(report("a.vprof --hide 'update [left/util.c]'"), "second", 25);
    run("vicprof check a.vprof --max '^update$=60' --max 'update .audio=20'");
    vp_assert_contains(run("! vicprof check a.vprof --max '^update$=40' 2>&1"), "[right/util.c]");
    g_assert_cmpstr(run("vicprof annotate a.vprof --function update | grep -c '^update '"), ==,
                    "3\n");
    vp_assert_contains(run("vicprof annotate a.vprof --function 'update [left/util.c]'"),
                       "one/left/util.c");
}

/* As in the robot's programs without their .dwo files. */
static void test_short_names(void)
{
    run("cc='clang -O2 -g -gsplit-dwarf -fsplit-dwarf-inlining';"
        "for f in first second third; do $cc -DENTRY=$f -c classes.cpp -o $f.o; done;"
        "clang parts.c first.o second.o third.o -o program; rm *.dwo;" RECORD
        "-o a.vprof -- ./program 20 30 25");
    const char *table = report("a.vprof");
    assert_share(table, "Update [classes.cpp:?]", 25);
    assert_share(table, "Update [classes.cpp:??]", 75);
}

/* The functions of a comparison that are called update, with the sides that have each. */
static const char *compare(const char *files)
{
    return run_format(
        "vicprof diff --all --json %s | jq -r '.functions[] | select(.name | "
        "test(\"^update( |$)\")) | \"\\(.name) \\(.old_self > 0) \\(.new_self > 0)\"' | "
        "LC_ALL=C sort",
        files);
}

static void test_namesakes_across_builds(void)
{
    build_parts("gcc -g", "one", ":");
    run(RECORD "-o all.vprof -- ./program 50 50 50;" RECORD
               "-o audio.vprof -- ./program 50 0 0;" RECORD "-o left.vprof -- ./program 0 50 0");
    build_parts("gcc -g", "two", "sed -i '1i\\\\' audio.c */util.c");
    run(RECORD "-o two.vprof -- ./program 50 0 50");
    g_assert_cmpstr(compare("all.vprof two.vprof"), ==,
                    "update [audio.c] true true\nupdate [left/util.c] true false\n"
                    "update [util.c] true true\n");
    g_assert_cmpstr(compare("audio.vprof two.vprof"), ==,
                    "update [audio.c] true true\nupdate [util.c] false true\n");
    g_assert_cmpstr(compare("audio.vprof left.vprof"), ==,
                    "update [audio.c] true false\nupdate false true\n");
}

static void test_folded(gconstpointer data)
{
    const Case *build = data;
    run_format("%s -O2 -ffunction-sections -Wl,--icf=all,--build-id twins.c -o program;" RECORD
               "-o a.vprof -- ./program;" FORGET_BINARIES
               "vicprof export a.vprof --hide 'focus;soften' -o b.vprof",
               build->text);
    for (int copy = 0; copy < 2; copy++) {
        const char *table = report(copy ? "b.vprof" : "a.vprof");
        assert_share(table, "absent* [folded with sharpen* and smooth*]", build->more ? 20 : 65);
        assert_share(table, "sharpen*", build->more ? 30 : 0);
        assert_share(table, "smooth*", build->more ? 15 : 0);
        assert_share(table, "single", 35);
    }
    vp_assert_contains(run("vicprof info a.vprof"), "folded into one");
    if (build->more)
        run("vicprof annotate a.vprof --function sharpen | grep '% .*in-sharpen'");
}

static void test_generated(gconstpointer mode)
{
    gboolean is_apart = g_str_equal(mode, "container");
    g_autoptr(VpTestRun) trial = vp_test_shell(is_apart ? "unshare -Urmpf true" : ":");
    if (trial->status != 0) {
        g_test_skip("user namespaces are not allowed here");
        return;
    }
    run_format("gcc -O1 runtime.c -o program;" RECORD "-o a.vprof -- %s %s;"
               "vicprof export a.vprof -o b.vprof",
               is_apart ? "unshare -Urmpf sh -c 'exec 3<program; mount -t tmpfs none /tmp; "
                          "/dev/fd/3 $0'"
                        : "./program",
               (const char *)mode);
    for (int copy = 0; copy < 2; copy++) {
        const char *table = report(copy ? "b.vprof" : "a.vprof");
        assert_share(table, "old", 33);
        assert_share(table, "new", 66);
    }
}

/* Nothing of either program is left when the recording ends. */
static void test_fleeting(gconstpointer data)
{
    const Case *way = data;
    g_autoptr(VpTestRun) trial = vp_test_shell(way->more ? way->more : ":");
    if (trial->status != 0) {
        g_test_skip("user namespaces are not allowed here");
        return;
    }
    run_format("cc='gcc -O1 -Wl,--build-id fleeting.c'; mkdir root;"
               "$cc -DWORK=early -o 1; $cc -DWORK=late -o 2; $cc -DWORK=late -shared -fPIC -o 2.so;"
               "%s" RECORD "-o a.vprof -- sh -ec '%s; rm -rf 1 2 2.so program root'",
               way->more ? "$cc -DWORK=late -DSTATIC -static -o 2;" : "", way->text);
    run(FORGET_BINARIES);
    const char *table = report("a.vprof");
    assert_share(table, "early", 50);
    assert_share(table, "late", 50);
}

/* One object, linked at two addresses with one build id. */
static void test_prelinked(void)
{
    run("gcc -O1 -g -fPIC -DWORK=early -DSTATIC -c fleeting.c; mkdir before;"
        "cc='gcc -shared fleeting.o -z noseparate-code "
        "-Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567';"
        "$cc -o before/libwork.so; $cc -s -Wl,-Ttext-segment=0x47000000,--hash-style=both -o "
        "libwork.so;"
        "objcopy --only-keep-debug before/libwork.so;"
        "gcc -L. -lwork -Wl,-rpath,$PWD -o program;" RECORD "-o a.vprof -- ./program;"
        "vicprof export a.vprof --symfs before -o perf.data --binaries laid-out");
    assert_share(report("a.vprof --symfs before"), "early", 100);
    assert_share(run("perf report --symfs laid-out --stdio --no-children -g none --sort symbol"),
                 "[.] early*", 100);
    run("rm libwork.so; vicprof clean --cache");
    assert_share(report("a.vprof --symfs before"), "early", 100);
}

int main(int argc, char **argv)
{
    static const Case NAMESAKES[] = {
        {"gcc", "gcc -g", "lines"},
        {"gcc-lto", "gcc -g -flto -fno-ipa-icf", "lines"},
        {"c++", "gcc -x c++ -g", "lines"},
        {"line-tables", "clang -x c++ -gline-tables-only", "lines"},
        {"symbols", "gcc"},
        {"symbols-c++", "clang -x c++ -fuse-ld=lld"},
    };
    static const Case FOLDED[] = {
        {"lld", "gcc -g -fno-ipa-icf -fuse-ld=lld", "calls"},
        {"gold", "gcc -gdwarf-4 -fno-ipa-icf -fuse-ld=gold", "calls"},
        {"clang-split", "clang -g -gsplit-dwarf -fuse-ld=lld", "calls"},
        {"symbols", "clang -fuse-ld=gold"},
    };
    static const Case FLEETING[] = {
        {"deleted", "./1; ./2"},
        {"replaced", "mv 1 program; ./program; mv 2 program; ./program"},
        {"overwritten", "cp 1 program; ./program; cp 2 program; ./program"},
        {"memfd", "./1; ./1 2.so"},
        {"chroot", "./1; mv 2 root/1; unshare -Ur --root=root /1", "unshare -Ur true"},
        {"namespace", "./1; unshare -Urm sh -c \"mount -t tmpfs none root; cp 2 root; root/2\"",
         "unshare -Urm true"},
    };
    static const char *const MODES[] = {"append", "overlap", "rewrite", "replace",
                                        "fork",   "exec",    "memfd",   "container"};
    vp_test_init(&argc, &argv);
    vp_test_require(prepare);
    vp_test_add_rows("/names/namesakes", NAMESAKES, test_namesakes);
    g_test_add_func("/names/namesakes/by-name", test_namesakes_by_name);
    g_test_add_func("/names/namesakes/across-builds", test_namesakes_across_builds);
    g_test_add_func("/names/namesakes/short-names", test_short_names);
    vp_test_add_rows("/names/folded", FOLDED, test_folded);
    g_test_add_func("/names/prelinked", test_prelinked);
    vp_test_add_rows("/names/fleeting", FLEETING, test_fleeting);
    for (gsize i = 0; i < G_N_ELEMENTS(MODES); i++)
        g_test_add_data_func(vp_test_format("/names/generated/%s", MODES[i]), MODES[i],
                             test_generated);
    return g_test_run();
}
