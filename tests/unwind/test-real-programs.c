/* The share of whole stacks in Debian's own stripped programs, recorded on the virtual robot from
 * their first instruction on. With --verbose it lists where the other walks ended. */
#include "vp-guest.h"
#include "vp-test-robot.h"

#include <glib/gstdio.h>

enum {
    SAMPLES_PER_PROGRAM = 2000,
    MAX_RECORDINGS = 30,
};

typedef struct {
    const char *name;
    const char *command;
} Workload;

static const Workload WORKLOADS[] = {
    {"busybox", "while :; do seq 3000 | awk '{print $1 * 7919 % 1009, sqrt($1)}' | sort -n |"
                " sed 's/1\\(.\\)/\\1x/g' | gzip | md5sum; done"},
    {"xz", "while :; do head -c 100000 /bin/busybox | /usr/bin/xz -1 -T2 | /usr/bin/xz -d; done"},
    {"sqlite3", "exec /usr/bin/sqlite3 :memory: 'create table t(a, b); create index i on t(b);"
                " with recursive n(x) as (select 1 union all select x + 1 from n)"
                " insert into t select x, printf(\"%x %f\", random(), x / 7.0) from n'"},
    {"python3", "exec /usr/bin/python3 -S -c 'while True: sorted({str(i * 1.5): [i] * 3"
                " for i in range(200)}.items(), key=lambda p: p[0].split(\".\"))'"},
    {"stubs on armhf", "LD_BIND_NOT=1 exec /programs/stubs-armhf"},
    {"stubs on armel", "exec /programs/stubs-armel"},
};

static void report_unfinished(const VpProfile *profile, const VpSample *sample)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint32 stack = sample->stack; stack != VP_NONE; stack = profile->stacks.at[stack].parent)
        g_string_append_printf(
            text, " %s+%x",
            profile->binaries.at[vp_profile_stack_function(profile, stack)->binary].name,
            (guint)vp_profile_stack_frame(profile, stack)->file_offset);
    g_test_message("end %d:%s", sample->end, text->str);
}

static void check_workload(const Workload *workload)
{
    g_autofree char *command = g_strconcat("exec >/dev/null; ", workload->command, NULL);
    guint samples = 0, whole = 0;
    for (int i = 0; samples < SAMPLES_PER_PROGRAM * vp_test_effort(); i++) {
        g_assert_cmpint(i, <, MAX_RECORDINGS * vp_test_effort());
        g_autoptr(VpDocument) document = vp_guest_record("", command);
        const VpProfile *profile = vp_document_get_profile(document);
        for (guint32 n = 0; n < profile->samples.len; n++) {
            if (profile->samples.at[n].end == VP_WALK_UNSAMPLED)
                continue;
            samples++;
            whole += profile->samples.at[n].end == VP_WALK_WHOLE;
            if (profile->samples.at[n].end != VP_WALK_WHOLE && g_test_verbose())
                report_unfinished(profile, &profile->samples.at[n]);
        }
    }
    g_test_message("%s: %u samples, %.2f%% whole", workload->name, samples,
                   100.0 * whole / samples);
    if (whole < 0.99 * samples)
        g_test_fail();
}

static void build_stubs(const char *port)
{
    g_autofree char *path =
        g_test_build_filename(G_TEST_DIST, "tests/unwind/programs/stubs.c", NULL);
    g_autofree char *source = g_shell_quote(path);
    g_autofree char *folder = g_shell_quote(vp_test_path("programs"));
    vp_guest_compile("gcc", port, "-O2 -s %s -o %s/stubs-%s", source, folder, port);
}

static void test_real_programs(void)
{
    g_assert_no_errno(g_mkdir(vp_test_path("programs"), 0755));
    build_stubs("armhf");
    build_stubs("armel");

    g_autofree char *packages =
        vp_test_robot_folder("packages", "armhf", "xz-utils", "sqlite3", "python3-minimal");
    vp_guest_configure(vp_test_path("programs"), packages);
    for (size_t i = 0; i < G_N_ELEMENTS(WORKLOADS); i++)
        check_workload(&WORKLOADS[i]);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/unwind/real-programs", test_real_programs);
    return g_test_run();
}
