/* What /proc says about processes. */
#pragma once

#include "vp-alloc.h"
#include "vp-file.h"

#include <limits.h>
#include <sys/stat.h>

enum {
    VP_COMM_SIZE = 16
};

typedef VP_ARRAY(int) vp_id_array;

/* The caller frees the items. */
vp_id_array vp_proc_list_processes(void);
vp_id_array vp_proc_list_threads(int pid);

struct vp_proc_stat {
    char name[VP_COMM_SIZE];
    bool main_thread_ended;
    bool ended;           /* it only waits for its parent */
    bool asleep;          /* neither running nor ready to */
    bool is_blocked_hard; /* no signal would wake it */
    bool is_exiting;
    bool is_kernel_thread;
    int parent;
    int nice;
    unsigned threads;
    uint64_t started; /* tells apart two processes with one pid */
    uint64_t user_ns, system_ns;
    uint64_t children_user_ns, children_system_ns; /* of those it has waited for */
    uint64_t resident_kb;
    uint64_t stack_start; /* the main thread's first sp; 0 if it may not be read */
};

bool vp_proc_parse_stat(const char *text, struct vp_proc_stat *stat);
bool vp_proc_read_stat(int pid, struct vp_proc_stat *stat);
/* The times are then the thread's own, and `main_thread_ended` is said of it. */
bool vp_proc_read_thread_stat(int pid, int tid, struct vp_proc_stat *stat);
/* How often it has left a core; 0 if that cannot be read. */
uint64_t vp_proc_read_switches(int pid, int tid);
/* To the nanosecond, ended threads included. False once the process has been waited for. */
bool vp_proc_read_cpu_time(int pid, uint64_t *cpu_ns);

bool vp_proc_is_real_time(int tid);
/* Once the main thread has left, only the others still show the process's memory. */
int vp_proc_living_thread(int pid);
/* Opens a process's descriptor for reading and writing if it is of a regular file without a name.
 * Returns the descriptor or a negative errno, which is -ENOENT for any other file. */
int vp_proc_open_memfd(int pid, int its_fd, struct stat *status);

/* A number from the status file, such as "Tgid:" or "Uid:"; -1 if there is none. */
int64_t vp_proc_status_number(int pid, const char *key);
/* The path of the program, deleted or not. Empty if it may not be read. */
void vp_proc_read_executable(int pid, char path[PATH_MAX]);
/* Removes the kernel's mark from the path of a deleted file, and says whether it was there. */
bool vp_proc_strip_deleted(char *path);

/* A line of a maps file, or the same facts from the kernel's ring. */
struct vp_proc_map {
    uint64_t runtime_start, runtime_end;
    uint64_t file_offset;
    uint64_t device, inode;
    bool readable, writable, executable, is_shared, deleted;
    const char *path; /* borrowed */
};

/* May shorten the line. */
bool vp_proc_parse_map(char *line, struct vp_proc_map *map);
struct vp_lines vp_proc_open_maps(int pid);
bool vp_proc_next_map(struct vp_lines *lines, struct vp_proc_map *map);

/* A core's line of /proc/stat. Only the idle and stolen times are exact; the kernel samples the
 * others at its tick. All are 0 for a core that is offline. */
struct vp_core_times {
    uint64_t user_ns, system_ns, idle_ns, stolen_ns;
};

void vp_proc_read_core_times(struct vp_core_times *cores, unsigned count);

uint64_t vp_proc_ticks_to_ns(uint64_t ticks);
