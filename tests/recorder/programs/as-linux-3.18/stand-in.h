/* The parts of the judge: the process that answers the kernel's questions about the program. */
#pragma once

#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    /* Events that the judge opens for the program get descriptors from here on. So the filter can
     * ask about their closing without slowing that of every file. */
    FIRST_HELD_FD = 192,
    /* Only stale ones lie below this, so that it need not ask about the reading of the others. */
    FIRST_FRESH_FD = 256,
    /* From the headers of Linux 3.18. */
    ATTR_SIZE = 96,
};

/* The arguments of perf_event_open. */
struct request {
    struct perf_event_attr attr;
    pid_t tid;
    int cpu;
    uint32_t flags;
};

/* requests.c: what 3.18 knows. Both return a negative errno, or 0 for no objection. */
int refuse(const char *what);
int check_request(const struct request *request);

/* counters.c: the driver of the hardware counters. */
bool is_offline(int cpu);
/* For each hardware event. Returns 0 or a negative errno. */
int counters_reserve(void);
void counters_release(void);
bool counters_interrupt_on(int cpu);
/* Readable when a core may have gone offline; counters_next_departure() gives it, or -1. */
int counters_hotplug_fd(void);
int counters_next_departure(void);

/* events.c: hardware, inherited and stale events, which the judge opens and keeps a descriptor of.
 */
bool is_held(const struct request *request);
/* Returns the caller's descriptor or a negative errno. */
int events_open(int listener, const struct seccomp_notif *question, struct request request);
/* With an `fd` of -1, all that the process has open. */
void events_disable(pid_t owner, int fd);
/* Whether reading it gives nothing but zeros. */
bool events_is_stale(pid_t owner, int fd);
void events_close(pid_t owner, int fd);
void events_end_with(pid_t owner);
void events_mute_core(int cpu);
