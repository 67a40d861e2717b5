/* How threads have ended. Only a parent can wait for a process, and tracing it would stop it at
 * every signal, so this listens to the kernel's task statistics. That takes root. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct vp_exit {
    int tid;
    int status; /* as from wait(). Before Linux 5.19 only a main thread has one */
    bool was_signalled;
    bool dumps_core; /* the signal was meant for this very thread; a core need not be written */
};

/* A descriptor that is readable while there are exits to take, or -1. The kernel tells of a thread
 * just before it gives up its memory. */
int vp_exits_open(void);
/* Never blocks. */
bool vp_exits_take(int fd, struct vp_exit *exit);

/* Whether the kernel's log says that it has just killed this process for want of memory. The
 * time is on the samples' clock, which is also the log's. */
bool vp_exits_was_for_memory(int pid, uint64_t now);
