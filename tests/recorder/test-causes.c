/* What the recorder makes of the names and tables of kernels that the tests cannot run. */
#include "vp-scene.h"
#include "vp-sockets.h"
#include "vp-strangers.h"
#include "vp-test.h"

#include <gio/gio.h>

static void test_scheduler_callers(void)
{
    static const struct {
        enum vp_stance stance;
        const char *names;
    } KNOWN[] = {
        {VP_STANCE_UNKNOWN, "__schedule schedule __perf_event_task_sched_out"},
        {VP_STANCE_PREEMPTED, "do_work_pending preempt_schedule preempt_schedule_irq _cond_resched "
                              "sys_sched_yield do_notify_resume exit_to_usermode_loop "
                              "exit_to_user_mode_prepare irqentry_exit retint_careful"},
        {VP_STANCE_STOPPED, "do_signal_stop ptrace_stop.part.0"},
        {VP_STANCE_CALL, "schedule_timeout schedule_hrtimeout_range_clock io_schedule do_nanosleep "
                         "schedule_preempt_disabled futex_wait_queue_me __rt_mutex_slowlock"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++) {
        g_auto(GStrv) names = g_strsplit(KNOWN[i].names, " ", -1);
        for (char **name = names; *name; name++)
            g_assert_cmpint(vp_scene_judge_function(*name), ==, KNOWN[i].stance);
    }
}

static void test_call_names(void)
{
    static const struct {
        const char *function;
        guint64 first_argument;
        const char *call;
    } KNOWN[] = {
        {"futex_wait_queue_me", 0x7f000, "futex"},
        {"hrtimer_nanosleep", 0xbe000, "nanosleep"},
        {"hrtimer_nanosleep", 1, "clock_nanosleep"},
        {"poll_schedule_timeout", 4, "select"},
        {"poll_schedule_timeout", 0xbe000, "poll"},
        {"n_tty_read", 3, "read"},
        {"SyS_pause", 0, "pause"},
        {"__x64_sys_fsync", 3, "fsync"},
        {"__do_sys_flock.isra.0", 3, "flock"},
        {"ksys_write", 3, "write"},
        {"do_syscall_64", 3, ""},
        {"proc_sys_poll", 3, ""},
        {"0", 0, ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++)
        g_assert_cmpstr(vp_call_by_channel(KNOWN[i].function, KNOWN[i].first_argument)->name, ==,
                        KNOWN[i].call);
}

#define INET_REST " 01 00000000:00000000 00:00000000 00000000  1000        0 4242 1 0 20"

static void test_sockets(void)
{
    static const struct {
        const char *protocol, *line, *text;
    } KNOWN[] = {
        {"TCP", "  0: 0100007F:9C40 0200000A:01BB" INET_REST, "TCP 10.0.0.2:443"},
        {"UDP", "812: 00000000:14E9 00000000:0000" INET_REST, "UDP port 5353"},
        {"TCPv6",
         "1: 00000000000000000000000001000000:9C40 B80D0120000000000000000001000000:0016" INET_REST,
         "TCP [2001:db8::1]:22"},
        {"UNIX-STREAM", "0: 00000002 00000000 00010000 0001 01  4242 /run/a b", "UNIX /run/a b"},
        {"UNIX", "0: 00000002 00000000 00010000 0001 01  4242"},
        {"UNIX", "0: 00000002 00000000 00010000 0001 01 42420 /run/other"},
        {"TCP", "  sl  local_address rem_address"},
        {"TCP", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++) {
        char text[64];
        bool found = vp_sockets_parse(KNOWN[i].line, KNOWN[i].protocol, 4242, text, sizeof text);
        g_assert_cmpstr(found ? text : NULL, ==, KNOWN[i].text);
    }
}

static void test_stranger_keeps_name(void)
{
    g_autoptr(GSubprocess) child = g_subprocess_new(0, NULL, "sleep", "60", NULL);
    int pid = (int)g_ascii_strtoll(g_subprocess_get_identifier(child), NULL, 10);
    struct vp_strangers strangers = {0};
    g_assert_cmpstr(vp_strangers_find(&strangers, pid, pid)->name, ==, "sleep");
    g_subprocess_force_exit(child);
    g_assert_true(g_subprocess_wait(child, NULL, NULL));
    vp_strangers_doubt(&strangers);
    g_assert_cmpstr(vp_strangers_find(&strangers, pid, pid)->name, ==, "sleep");
    g_assert_cmpstr(vp_strangers_find(&strangers, getpid(), pid)->name, ==, "[unknown]");
    vp_strangers_clear(&strangers);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/scheduler-callers", test_scheduler_callers);
    g_test_add_func("/call-names", test_call_names);
    g_test_add_func("/sockets", test_sockets);
    g_test_add_func("/stranger-keeps-name", test_stranger_keeps_name);
    return g_test_run();
}
