/* The groups of test-recorder's tests. */
#pragma once

#include "recording.h"

/* A rate that the emulated robot keeps up with. */
#define CLOCK "--event=cpu-clock:u --frequency=500 --cpu-ceiling=100"

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
/* Before a command whose pid is needed later. */
#define NOTED_RECORDER "echo $$ >$SCRATCH/pid; exec "
#define RECORDER_PID "$(cat $SCRATCH/pid)"

void add_target_tests(void);
void add_stack_tests(void);
void add_link_tests(void);
void add_state_tests(void);
/* Last, as the tests that are added after these need root. */
void add_heap_tests(void);
/* These change the machine, so they are for the robot alone. */
void add_two_core_share_tests(void);
void add_kernel_tests(void);
void add_robot_tests(void);
void add_counting_robot_tests(void);
void add_storm_tests(void);
/* On a robot these need the clock that counts instructions. */
void add_share_tests(void);

/* Skips the test if it needs more than this user may do. */
gboolean may_record_everything(void);
