/* The recorder as a whole, on this computer or, with --robot, on the virtual robot. */
#include "scenarios.h"

#include <unistd.h>

static gint64 paranoia(void)
{
    g_autofree char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL)
               ? g_ascii_strtoll(text, NULL, 10)
               : G_MAXINT;
}

gboolean may_record_everything(void)
{
    if (machine_is_robot() || geteuid() == 0)
        return TRUE;
    g_test_skip("needs root");
    return FALSE;
}

static void skip_all(void)
{
    g_test_skip("perf_event_paranoid lets only root record");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    signal(SIGPIPE, SIG_IGN);
    machine_init(argc, argv);
    if (machine_is_robot() || geteuid() == 0 || paranoia() <= 2) {
        add_target_tests();
        add_stack_tests();
        add_link_tests();
    } else {
        g_test_add_func("/all", skip_all);
    }
    if (machine_is_robot()) {
        add_two_core_share_tests();
        add_kernel_tests();
        add_robot_tests();
    }
    add_share_tests();
    int status = g_test_run();
    machine_finish();
    return status;
}
