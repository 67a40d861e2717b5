/* No command destroys what the user made: inputs, earlier recordings, or what a crash left. */
#include "vp-test-cli.h"

#define RECORD "vicprof record -s local -e cpu-clock:u "
/* Its last word marks the recording. A period of hours takes no sample. */
#define GOOD(mark) " -- sh -c './workload 20' " mark " 2>>log;"
#define EMPTY(mark) " -c 4000000000 -- true " mark " 2>>log;"
#define FAILED(mark) " -- sh -c './workload 20; exit 3' " mark " 2>>log && exit 9;"
#define MARKS                                                                                      \
    "marks() { for f; do vicprof info $f --json 2>/dev/null | jq -j '.info.cmdline | "             \
    "split(\" \")[-1] + \" \"'; done; }; marks "
#define KEPT "$(vicprof recover | awk '$1 == \"kept\" { print $NF }')"

static void save_known(void)
{
    g_autoptr(VpProfile) profile = vp_test_known_profile("/src/engine.cpp");
    vp_test_export(profile, "a.vprof");
    run("cp a.vprof reference");
}

static void test_inputs_are_spared(void)
{
    save_known();
    run("mkdir sub; ln -s a.vprof soft.svg; ln a.vprof hard.svg; cp a.vprof b.vprof;"
        "echo 'c0000000 T _stext' >syms.txt");
    static const char *const commands[] = {
        "vicprof report a.vprof -o a.vprof",
        "vicprof report -i a.vprof -o sub/../a.vprof",
        "vicprof report - -o a.vprof <a.vprof",
        "vicprof report a.vprof >>a.vprof",
        "vicprof info a.vprof 1<>a.vprof",
        "vicprof export a.vprof --comms worker -o a.vprof",
        "vicprof export a.vprof -o soft.svg",
        "vicprof export soft.svg -o hard.svg",
        "vicprof diff a.vprof b.vprof -o soft.svg",
        "vicprof diff b.vprof a.vprof -o hard.svg",
        "vicprof export a.vprof --kallsyms syms.txt -o syms.txt",
    };
    for (guint i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(VpTestRun) refused = vp_test_shell(commands[i]);
        vp_assert_contains(refused->err, "Will not write over");
        g_assert_cmpint(refused->status, ==, 1);
        run("cmp a.vprof reference; cmp hard.svg reference; grep -qx 'c0000000 T _stext' syms.txt");
    }
}

static void test_programs_and_keys_are_spared(void)
{
    save_known();
    run("cp /bin/true prog; printf '#!/bin/sh\\n' >script; echo : >job; echo secret >key;"
        "chmod +x script job; mkdir before; cp prog script job key before");
    fails(RECORD "-o prog -- ./prog", 1, "it is a program");
    fails("PATH=~:$PATH; " RECORD "-o job -- job", 1, "it is the program to record");
    fails(RECORD "-o job -- sh job", 1, "it is named in the command");
    fails(RECORD "-o prog -p prog", 1, "it is a program");
    fails(RECORD "-o script -- sh -c 'exec ./script'", 1, "it is a program");
    fails(RECORD "--ssh-key key -o ./key -- true", 1, "it is the SSH key");
    fails("vicprof report a.vprof -o prog", 1, "it is a program");
    run("for f in prog script job key; do cmp $f before/$f; done");
}

static void test_replaced_recordings_are_kept(void)
{
    save_known();
    run("cp a.vprof b.vprof; vicprof report a.vprof -o b.vprof; cmp b.vprof.old reference;"
        "vicprof report a.vprof -o b.vprof; cmp b.vprof.old reference");
    /* The usual name for the earlier file is that of the input. */
    run("vicprof export a.vprof --comms worker -o b.vprof; cp b.vprof part;"
        "vicprof export b.vprof.old -o b.vprof; cmp b.vprof.old reference; cmp b.vprof.old.2 part");
}

static void test_annotate_spares_other_files(void)
{
    save_known();
    run("mkdir -p moved checkout/src notes; seq 100 | tee moved/engine.cpp "
        ">checkout/src/engine.cpp;"
        "echo mine >notes/summary");
    fails("vicprof annotate a.vprof --source moved -o checkout", 1, "would replace");
    fails("vicprof annotate a.vprof --source moved -o notes", 1, "would replace");
    run("cmp moved/engine.cpp checkout/src/engine.cpp; [ ! -e checkout/summary ];"
        "grep -qx mine notes/summary; for i in 1 2; do vicprof annotate a.vprof --source moved; "
        "done");
}

static void test_poor_recordings_cost_no_good_one(void)
{
    g_assert_cmpstr(run(RECORD GOOD("g1") RECORD GOOD("g2") MARKS "profile.vprof*"), ==, "g2 g1 ");
    vp_assert_contains(run("cat log"), "The earlier profile.vprof is kept as profile.vprof.old.");
    g_assert_cmpstr(run(RECORD EMPTY("e1") RECORD FAILED("f1") RECORD FAILED("f2") MARKS
                        "profile.vprof* " KEPT),
                    ==, "f2 g2 g1 f1 ");
    g_assert_cmpstr(run(RECORD "-- ./absent 2>>log && exit 9;" RECORD GOOD("g3") MARKS
                        "profile.vprof profile.vprof.old"),
                    ==, "g3 g2 ");
}

static void test_failed_command_fails(void)
{
    static const char *const cases[][2] = {{"exit 3", "exited with status 3"},
                                           {"kill -SEGV $$", "was ended by signal 11"}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command = g_strdup_printf(
            "ulimit -c 0; " RECORD "-o %u.vprof -- sh -c './workload 50; %s'", i, cases[i][0]);
        g_autoptr(VpTestRun) record = vp_test_shell(command);
        vp_assert_contains(record->err, cases[i][1]);
        g_assert_cmpint(record->status, ==, 1);
    }
    run("for i in 0 1; do vicprof report $i.vprof >text; grep -q heavy text; done");
    run(RECORD "-d 0.2 -- ./workload 600000");
}

static void test_pictures_keep_their_recordings(void)
{
    const char *said = run(RECORD "-o x.svg" GOOD("g1") MARKS
                           "$(sed -n 's/^The recording itself is kept as //p' log)");
    g_assert_cmpstr(said, ==, "g1 ");
    g_assert_cmpstr(
        run("for i in 1 2 3 4 5 6; do " RECORD "-o x.folded" EMPTY("e$i") "done;" MARKS KEPT), ==,
        "e6 e5 e4 e3 e2 g1 ");
    g_assert_cmpstr(
        run("vicprof recover last -o last.vprof; vicprof clean --kept;" MARKS "last.vprof " KEPT),
        ==, "e6 ");
}

/* Kills a recording once samples have reached its file. */
#define CRASH                                                                                      \
    RECORD "-p $pid -d 0 2>log & job=$!;"                                                          \
           "until vicprof report $XDG_STATE_HOME/*/unsaved/* 2>&1 | grep heavy >/dev/null; do"     \
           " kill -0 $job; sleep 0.1; done;"                                                       \
           "vicprof clean --unsaved 2>spared; kill -9 $job; wait $job || true;"

static void test_recover_and_clean(void)
{
    const char *list = run("./workload 600000 & pid=$!; trap 'kill $pid' EXIT;"
                           "until [ $(cat /proc/$pid/comm) = workload ]; do sleep 0.02; done;" CRASH
                           "vicprof recover");
    vp_assert_matches(list, "^unsaved +partial .*/unsaved/.*vprof$");
    vp_assert_contains(run("cat spared"), "Deleted 0 unsaved");
    run("path=$(vicprof recover | awk 'END { print $NF }'); cp $path $path-2.vprof;"
        "vicprof recover $path -o saved.vprof; [ ! -e $path ]");
    vp_assert_contains(run("vicprof report saved.vprof"), "heavy");
    fails("vicprof recover saved.vprof", 1, "no unsaved or kept recording");
    vp_assert_contains(run("vicprof clean --unsaved 2>&1"), "Deleted 1 unsaved recording.");
    g_assert_cmpstr(run("vicprof recover"), ==, "");
}

/* The folder holds another build, which may be the only copy of it. */
static void test_binary_folders(void)
{
    run("here=$(pwd -P); mkdir -p cache$here out$here; cp /bin/true cache$here/workload;"
        "cp /bin/true out$here/workload;"
        "for i in 1 2; do " RECORD "--binary-cache cache" GOOD(
            "g") " vicprof export profile.vprof -o $i.data --binaries out; done;"
                 "for f in cache out; do cmp workload $f$here/workload; cmp /bin/true "
                 "$f$here/workload.old;"
                 "done");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/keeping/inputs", test_inputs_are_spared);
    g_test_add_func("/keeping/programs-and-keys", test_programs_and_keys_are_spared);
    g_test_add_func("/keeping/replaced-recordings", test_replaced_recordings_are_kept);
    g_test_add_func("/keeping/annotate", test_annotate_spares_other_files);
    vp_test_require(vp_test_has_workload);
    g_test_add_func("/keeping/poor-recordings", test_poor_recordings_cost_no_good_one);
    g_test_add_func("/keeping/failed-command", test_failed_command_fails);
    g_test_add_func("/keeping/pictures", test_pictures_keep_their_recordings);
    g_test_add_func("/keeping/recover-and-clean", test_recover_and_clean);
    g_test_add_func("/keeping/binary-folders", test_binary_folders);
    return g_test_run();
}
