/* Where the recorder runs in a test: this computer, or the virtual robot. Shell commands there have
 * these variables:
 *
 *     $RECORDER  the recorder; on the robot, confined to what Linux 3.18 has
 *     $PLAIN     the recorder itself
 *     $WORKLOAD, $WAITER, $PLUGIN  see programs/
 *     $SCRATCH   a folder of the test's own, from which programs can run */
#pragma once

#include "vp-test-robot.h"

/* Reads --robot or --counting-robot from the arguments; call it after vp_test_init(). */
void machine_init(int argc, char **argv);
void machine_finish(void);
gboolean machine_is_robot(void);
/* The counting robot has one core, no hardware counters, and a clock that counts instructions. */
gboolean machine_counts_instructions(void);

/* Adds a test, after which its workloads are ended. */
void machine_add_test(const char *path, GTestFunc test);

/* The command line that runs a shell command on the machine. The test owns it. Commands that may
 * overlap take different connections, for dropbear's sake: see vp-ssh-link.c. */
const char *const *machine_command(const char *script, int connection);
#define machine_run(...) vp_test_runv(machine_command(vp_test_format(__VA_ARGS__), 0))
/* For a command that must succeed; returns its output without trailing white space. */
#define machine_output(...)                                                                        \
    g_strchomp(vp_test_outputv(machine_command(vp_test_format(__VA_ARGS__), 0)))
#define machine_do(...) g_free(machine_output(__VA_ARGS__))
void machine_assert_output(const char *command, const char *expected);
/* Repeats a command until it succeeds. */
void machine_await(const char *condition);

/* For a command that goes into the background and prints its pid, which this returns. */
int machine_start_command(const char *command);
/* Starts a copy of the workload that is named `name`, and returns its pid. */
int machine_start(const char *name, const char *arguments);

/* The folders, on this computer, with the files of what runs on the machine. */
const char *const *machine_symbol_folders(void);
