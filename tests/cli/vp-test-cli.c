#include "vp-test-cli.h"

VpTestRun *vp_test_shell(const char *command)
{
    static const char prelude[] = "set -e -o pipefail; cd; PATH=$1:$PATH; unset ${!ANKI_PROFILE_*};"
                                  "eval \"$2\"";
    return vp_test_run("bash", "-c", prelude, "bash",
                       g_test_get_filename(G_TEST_BUILT, "host-gui", "cli", NULL), command);
}

const char *vp_test_shell_output(const char *command)
{
    g_autoptr(VpTestRun) run = vp_test_shell(command);
    if (run->status != 0)
        g_error("%s\nended with status %d:\n%s%s", command, run->status, run->out, run->err);
    g_test_queue_free(run->out);
    return g_steal_pointer(&run->out);
}

void vp_test_shell_fails(const char *command, int status, const char *message)
{
    g_autoptr(VpTestRun) run = vp_test_shell(command);
    const char *line_end = strchr(run->err, '\n');
    if (run->status != status || !line_end || line_end[1] || !strstr(run->err, message))
        g_error("%s\nshould end with status %d and one line with \"%s\", but gave %d and:\n%s",
                command, status, message, run->status, run->err);
}

void vp_test_build_workload(const char *compiler)
{
    run_format("cp \"$G_TEST_SRCDIR\"/tests/cli/workload.c .; %s -Os workload.c -o workload",
               compiler);
}

gboolean vp_test_has_workload(void)
{
    vp_test_build_workload("gcc -g -Wl,--build-id");
    return vp_test_can_record();
}
