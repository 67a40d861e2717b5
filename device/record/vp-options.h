/* The command line of `vicprof-record record`. */
#pragma once

#include "vp-event.h"

enum {
    VP_MAX_TARGETS = 64,
    VP_MAX_STACK_SIZE = 65528, /* the kernel's limit */
    VP_OPTIONS_ERROR_SIZE = 256,
};

/* Borrows from the arguments. */
struct vp_options {
    char **arguments; /* all of them, from the verb on */

    /* One of these three. */
    const char *processes[VP_MAX_TARGETS];
    size_t process_count;
    bool whole_system;
    char **command;

    bool wait;
    uint64_t duration_ns; /* 0 for no limit */
    uint64_t frequency;   /* 0 with a period */
    uint64_t period;
    struct vp_event events[VP_MAX_EVENTS]; /* at least one, and room is left for off-cpu */
    size_t event_count;
    bool off_cpu;
    uint32_t stack_size; /* 0 to adapt it */
    bool raw_stacks;
    bool keep_cores_online;
    unsigned cpu_ceiling_percent;
    bool heartbeat;
    const char *output;

    char error[VP_OPTIONS_ERROR_SIZE];
};

extern const char VP_USAGE[];

/* argv[0] is the verb. On failure `error` holds a sentence. */
bool vp_options_parse(struct vp_options *options, int argc, char **argv);

/* For people to read: what is recorded, and the whole command line. */
void vp_options_describe_target(const struct vp_options *options, char *text, size_t size);
void vp_options_describe_command(const struct vp_options *options, char *text, size_t size);
