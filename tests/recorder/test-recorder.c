/* The recorder as a whole, on this computer or, with an option, on the virtual robot. */
#include "scenarios.h"

#include <unistd.h>

gboolean may_record_everything(void)
{
    if (machine_is_robot() || geteuid() == 0)
        return TRUE;
    g_test_skip("needs root");
    return FALSE;
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    signal(SIGPIPE, SIG_IGN);
    machine_init(argc, argv);
    if (!machine_is_robot())
        vp_test_require(vp_test_can_record);
    if (!machine_counts_instructions()) {
        add_target_tests();
        add_stack_tests();
        add_link_tests();
    }
    if (machine_counts_instructions()) {
        add_counting_robot_tests();
        add_storm_tests();
        add_share_tests();
    } else if (machine_is_robot()) {
        add_two_core_share_tests();
        add_kernel_tests();
        add_robot_tests();
    } else {
        add_share_tests();
    }
    add_state_tests();
    if (!machine_counts_instructions())
        add_heap_tests();
    int status = g_test_run();
    machine_finish();
    return status;
}
