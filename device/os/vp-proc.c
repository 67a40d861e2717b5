#include "vp-proc.h"

#include "vp-time.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Fields of a stat file, numbered as in proc(5). */
enum {
    STAT_FIRST_NUMBER = 4,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_UTIME = 14,
    STAT_STIME = 15,
    STAT_CUTIME = 16,
    STAT_CSTIME = 17,
    STAT_NICE = 19,
    STAT_THREADS = 20,
    STAT_STARTTIME = 22,
    STAT_RSS = 24,
    STAT_STACK_START = 28,
};

enum {
    PF_EXITING = 0x4,
    PF_KTHREAD = 0x00200000
};

static vp_id_array list_numbers(const char *path)
{
    vp_id_array ids = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return ids;
    for (struct dirent *entry; (entry = readdir(folder));) {
        int id = atoi(entry->d_name);
        if (id > 0)
            *VP_ARRAY_ADD(ids) = id;
    }
    closedir(folder);
    return ids;
}

vp_id_array vp_proc_list_processes(void)
{
    return list_numbers("/proc");
}

vp_id_array vp_proc_list_threads(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return list_numbers(path);
}

uint64_t vp_proc_ticks_to_ns(uint64_t ticks)
{
    return ticks * (VP_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool vp_proc_parse_stat(const char *text, struct vp_proc_stat *stat)
{
    /* The name may hold any byte, parentheses too. */
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name || !name_end || name_end < name || strlen(name_end) < strlen(") S "))
        return false;
    bool zombie = name_end[2] == 'Z' || name_end[2] == 'X';

    uint64_t fields[STAT_STACK_START + 1];
    const char *at = name_end + strlen(") S");
    for (int field = STAT_FIRST_NUMBER; field <= STAT_STACK_START; field++) {
        char *end;
        fields[field] = strtoull(at, &end, 10);
        if (end == at && field <= STAT_RSS)
            return false;
        at = end;
    }

    *stat = (struct vp_proc_stat){
        .main_thread_ended = zombie,
        .ended = zombie && fields[STAT_THREADS] <= 1,
        .asleep = !zombie && name_end[2] != 'R',
        .is_blocked_hard = name_end[2] == 'D',
        .parent = (int)fields[STAT_PARENT],
        .is_exiting = fields[STAT_FLAGS] & PF_EXITING,
        .is_kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD,
        .nice = (int)fields[STAT_NICE],
        .threads = (unsigned)fields[STAT_THREADS],
        .started = fields[STAT_STARTTIME],
        .user_ns = vp_proc_ticks_to_ns(fields[STAT_UTIME]),
        .system_ns = vp_proc_ticks_to_ns(fields[STAT_STIME]),
        .children_user_ns = vp_proc_ticks_to_ns(fields[STAT_CUTIME]),
        .children_system_ns = vp_proc_ticks_to_ns(fields[STAT_CSTIME]),
        .resident_kb = fields[STAT_RSS] * (uint64_t)(getpagesize() / 1024),
        .stack_start = fields[STAT_STACK_START],
    };
    memcpy(stat->name, name + 1, VP_MIN((size_t)(name_end - name - 1), sizeof stat->name - 1));
    return true;
}

bool vp_proc_read_stat(int pid, struct vp_proc_stat *stat)
{
    char text[1024];
    return vp_file_read(text, sizeof text, "/proc/%d/stat", pid) && vp_proc_parse_stat(text, stat);
}

bool vp_proc_read_thread_stat(int pid, int tid, struct vp_proc_stat *stat)
{
    char text[1024];
    return vp_file_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, tid) &&
           vp_proc_parse_stat(text, stat);
}

uint64_t vp_proc_read_switches(int pid, int tid)
{
    VP_AUTO_LINES lines = vp_lines_open("/proc/%d/task/%d/status", pid, tid);
    uint64_t switches = strtoull(vp_lines_find(&lines, "voluntary_ctxt_switches:") ?: "", NULL, 10);
    return switches +
           strtoull(vp_lines_find(&lines, "nonvoluntary_ctxt_switches:") ?: "", NULL, 10);
}

/* Not through libc, whose vDSO passes a CPU clock on to a system call that is newer than 3.18. */
bool vp_proc_read_cpu_time(int pid, uint64_t *cpu_ns)
{
    enum {
        CLOCK_BITS = 3,
        CPUCLOCK_SCHED = 2
    };
    struct {
        long tv_sec, tv_nsec;
    } time;
    clockid_t clock = (clockid_t)(~(unsigned)pid << CLOCK_BITS | CPUCLOCK_SCHED);
    if (pid <= 0 || syscall(SYS_clock_gettime, clock, &time))
        return false;
    *cpu_ns = (uint64_t)time.tv_sec * VP_SECOND + (uint64_t)time.tv_nsec;
    return true;
}

bool vp_proc_is_real_time(int tid)
{
    int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
    return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

/* By now the descriptor may stand for any file or device, which root must not open on the
 * process's behalf. So it is pinned and examined first. */
int vp_proc_open_memfd(int pid, int its_fd, struct stat *status)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, its_fd);
    VP_AUTO_FD pinned = open(path, O_PATH | O_CLOEXEC);
    if (pinned < 0 || fstat(pinned, status))
        return -errno;
    if (!S_ISREG(status->st_mode) || status->st_nlink)
        return -ENOENT;
    snprintf(path, sizeof path, "/proc/self/fd/%d", pinned);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    return fd < 0 ? -errno : fd;
}

int64_t vp_proc_status_number(int pid, const char *key)
{
    VP_AUTO_LINES lines = vp_lines_open("/proc/%d/status", pid);
    const char *value = vp_lines_find(&lines, key);
    return value ? strtoll(value, NULL, 10) : -1;
}

bool vp_proc_strip_deleted(char *path)
{
    static const char MARK[] = " (deleted)";
    size_t length = strlen(path);
    if (length < sizeof MARK || strcmp(path + length - strlen(MARK), MARK) != 0)
        return false;
    path[length - strlen(MARK)] = '\0';
    return true;
}

void vp_proc_read_executable(int pid, char path[PATH_MAX])
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[VP_MAX(length, 0)] = '\0';
    vp_proc_strip_deleted(path);
}

/* Takes a number and the separator after it. Sets `*at` to NULL if they are not there. */
static uint64_t take_number(const char **at, int base, char separator)
{
    if (!*at)
        return 0;
    char *end;
    uint64_t number = strtoull(*at, &end, base);
    *at = end != *at && *end == separator ? end + 1 : NULL;
    return number;
}

bool vp_proc_parse_map(char *line, struct vp_proc_map *map)
{
    const char *at = line;
    map->runtime_start = take_number(&at, 16, '-');
    map->runtime_end = take_number(&at, 16, ' ');
    if (!at || strlen(at) < strlen("r-xp "))
        return false;
    map->readable = at[0] == 'r';
    map->writable = at[1] == 'w';
    map->executable = at[2] == 'x';
    map->is_shared = at[3] == 's';
    at += strlen("r-xp ");
    map->file_offset = take_number(&at, 16, ' ');
    unsigned major = (unsigned)take_number(&at, 16, ':');
    unsigned minor = (unsigned)take_number(&at, 16, ' ');
    if (!at)
        return false;
    map->device = makedev(major, minor);
    char *path;
    map->inode = strtoull(at, &path, 10);
    map->deleted = vp_proc_strip_deleted(path);
    map->path = path + strspn(path, " ");
    return map->runtime_start < map->runtime_end;
}

int vp_proc_living_thread(int pid)
{
    struct vp_proc_stat stat;
    vp_id_array tids = {0};
    if (vp_proc_read_stat(pid, &stat) && stat.main_thread_ended)
        tids = vp_proc_list_threads(pid);
    int tid = tids.count > 1 ? tids.items[1] : pid;
    free(tids.items);
    return tid;
}

struct vp_lines vp_proc_open_maps(int pid)
{
    return vp_lines_open("/proc/%d/maps", vp_proc_living_thread(pid));
}

bool vp_proc_next_map(struct vp_lines *lines, struct vp_proc_map *map)
{
    for (char *line; (line = vp_lines_next(lines));)
        if (vp_proc_parse_map(line, map))
            return true;
    return false;
}

void vp_proc_read_core_times(struct vp_core_times *cores, unsigned count)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IOWAIT,
        IRQ,
        SOFTIRQ,
        STEAL,
        COLUMN_COUNT
    };
    memset(cores, 0, count * sizeof *cores);
    VP_AUTO_LINES lines = vp_lines_open("/proc/stat");
    for (char *line; (line = vp_lines_next(&lines)) && strncmp(line, "cpu", strlen("cpu")) == 0;) {
        char *rest = line + strlen("cpu");
        unsigned long cpu = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : ULONG_MAX;
        if (cpu >= count)
            continue;
        uint64_t ns[COLUMN_COUNT];
        for (int column = 0; column < COLUMN_COUNT; column++)
            ns[column] = vp_proc_ticks_to_ns(strtoull(rest, &rest, 10));
        cores[cpu] = (struct vp_core_times){ns[USER] + ns[NICE], ns[SYSTEM] + ns[IRQ] + ns[SOFTIRQ],
                                            ns[IDLE] + ns[IOWAIT], ns[STEAL]};
    }
}
