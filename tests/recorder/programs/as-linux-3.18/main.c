/* as-linux-3.18 [--mute-pmu | --blank-switches] PROGRAM [ARGUMENT]...
 *
 * Makes a newer ARM kernel refuse what the robot's would: every later system call, every perf event
 * or ioctl that 3.18 does not know, and events on an offline core. It also has that kernel's faults
 * with hardware counters and inherited events. An unknown perf request, and one that would do harm
 * there, is reported on stderr. With --mute-pmu, hardware events open and never sample. With
 * --blank-switches, samples of context switches come without registers, stack or call chain.
 *
 * The program takes this one's place; a child, the judge, answers the kernel's questions about it.
 */
#include "stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From the headers of Linux 3.18. */
enum {
    LAST_SYSTEM_CALL = 386, /* bpf */
    FIRST_ARM_PRIVATE_CALL = 0xf0000,
    FIRST_IOCTL = '$' << 8,
    IOCTL_COUNT = 8,
};

enum {
    MAX_OWNERS = 16
};

static bool mute_pmu, blank_switches;

/* The program, and those of its descendants that have opened a held event. */
static struct owner {
    pid_t pid;
    int pidfd;
} owners[MAX_OWNERS];
static size_t owner_count;

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define RETURN_IF(test, value, action)                                                             \
    BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(action)
#define ASK SECCOMP_RET_USER_NOTIF
#define ALLOW SECCOMP_RET_ALLOW
/* Asks about this system call if its first argument passes the test. */
#define ASK_ABOUT(call, test, value)                                                               \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[0]), RETURN_IF(test, value, ASK),   \
        RETURN(ALLOW)

static int install_filter(void)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        RETURN_IF(BPF_JEQ, SYS_perf_event_open, ASK),
        RETURN_IF(BPF_JGE, FIRST_ARM_PRIVATE_CALL, ALLOW),
        RETURN_IF(BPF_JGT, LAST_SYSTEM_CALL, SECCOMP_RET_ERRNO | ENOSYS),
        ASK_ABOUT(SYS_close, BPF_JGE, FIRST_HELD_FD),
        ASK_ABOUT(SYS_prctl, BPF_JEQ, PR_TASK_PERF_EVENTS_DISABLE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 0, 6),
        LOAD(args[0]),
        RETURN_IF(BPF_JGE, FIRST_FRESH_FD, ALLOW),
        RETURN_IF(BPF_JGE, FIRST_HELD_FD, ASK),
        RETURN(ALLOW),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
        RETURN(ALLOW),
        LOAD(args[1]),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xffff),
        RETURN_IF(BPF_JGT, FIRST_IOCTL + 0xff, ALLOW),
        RETURN_IF(BPF_JGE, FIRST_IOCTL + IOCTL_COUNT, ASK),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PERF_EVENT_IOC_DISABLE, 0, 3),
        LOAD(args[0]),
        RETURN_IF(BPF_JGE, FIRST_HELD_FD, ASK),
        RETURN(ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof filter[0], filter};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &program);
}

static void add_owner(pid_t pid)
{
    for (size_t i = 0; i < owner_count; i++)
        if (owners[i].pid == pid)
            return;
    if (owner_count < MAX_OWNERS)
        owners[owner_count++] = (struct owner){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
}

/* Returns whether it changed the request. */
static bool impair(struct perf_event_attr *attr)
{
    bool software = attr->type == PERF_TYPE_SOFTWARE;
    if (mute_pmu && !software) {
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_DUMMY;
        return true;
    }
    if (blank_switches && software && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
        attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
        attr->exclude_callchain_kernel = 1;
        return true;
    }
    return false;
}

static int judge_open(int listener, const struct seccomp_notif *question, int memory)
{
    const __u64 *arguments = question->data.args;
    struct request request = {
        .tid = (pid_t)arguments[1], .cpu = (int)arguments[2], .flags = (uint32_t)arguments[4]};
    off_t address = (uint32_t)arguments[0];
    if (pread(memory, &request.attr, ATTR_SIZE, address) != ATTR_SIZE)
        return -EFAULT;
    int error = check_request(&request);
    if (error)
        return error;
    if (impair(&request.attr) && pwrite(memory, &request.attr, ATTR_SIZE, address) != ATTR_SIZE)
        return -EFAULT;
    if (!is_held(&request))
        return 0;
    add_owner((pid_t)question->pid);
    return events_open(listener, question, request);
}

static int read_zeros(const struct seccomp_notif *question, int memory)
{
    static const uint64_t ZEROS[8];
    size_t size = (uint32_t)question->data.args[2];
    return (int)pwrite(memory, ZEROS, size < sizeof ZEROS ? size : sizeof ZEROS,
                       (uint32_t)question->data.args[1]);
}

/* The call's result, or 0 to let the kernel go on with it. */
static int judge_call(int listener, const struct seccomp_notif *question)
{
    pid_t caller = (pid_t)question->pid;
    int fd = (int)question->data.args[0];
    switch (question->data.nr) {
    case SYS_close:
        events_close(caller, fd);
        return 0;
    case SYS_prctl:
        events_disable(caller, -1);
        return 0;
    case SYS_ioctl:
        if ((uint32_t)question->data.args[1] != PERF_EVENT_IOC_DISABLE)
            return refuse("the ioctl");
        events_disable(caller, fd);
        return 0;
    case SYS_read:
        if (!events_is_stale(caller, fd))
            return 0;
        break;
    default:
        break;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", caller);
    int memory = open(path, O_RDWR);
    int result = question->data.nr == SYS_read ? read_zeros(question, memory)
                                               : judge_open(listener, question, memory);
    close(memory);
    return result;
}

static void answer(int listener)
{
    struct seccomp_notif question = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &question))
        return;
    int result = judge_call(listener, &question);
    struct seccomp_notif_resp response = {
        .id = question.id,
        .val = result > 0 ? result : 0,
        .error = result < 0 ? result : 0,
        .flags = result ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE,
    };
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* Learns of all that has happened before it answers the next question. */
static void judge(int listener, pid_t program)
{
    while (owner_count) {
        struct pollfd fds[2 + MAX_OWNERS] = {{listener, POLLIN}, {counters_hotplug_fd(), POLLIN}};
        for (size_t i = 0; i < owner_count; i++)
            fds[2 + i] = (struct pollfd){owners[i].pidfd, POLLIN};
        poll(fds, 2 + owner_count, -1);
        for (int cpu; (cpu = counters_next_departure()) >= 0;)
            events_mute_core(cpu);
        for (size_t i = owner_count; i--;) {
            if (!fds[2 + i].revents)
                continue;
            events_end_with(owners[i].pid);
            /* Whoever reads the program's stderr must see its end. */
            if (owners[i].pid == program)
                dup2(STDOUT_FILENO, STDERR_FILENO);
            close(owners[i].pidfd);
            owners[i] = owners[--owner_count];
        }
        if (fds[0].revents & POLLIN)
            answer(listener);
    }
}

/* The judge is started before the filter, which would refuse its own calls. */
static int run_judge(int channel, pid_t program)
{
    int null = open("/dev/null", O_RDWR), number;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    setsid();
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    add_owner(program);
    if (read(channel, &number, sizeof number) != sizeof number)
        return 1;
    int listener = (int)syscall(SYS_pidfd_getfd, owners[0].pidfd, number, 0);
    if (listener < 0 || write(channel, "", 1) != 1)
        return 1;
    judge(listener, program);
    return 0;
}

int main(int argc, char **argv)
{
    mute_pmu = argc > 1 && strcmp(argv[1], "--mute-pmu") == 0;
    blank_switches = argc > 1 && strcmp(argv[1], "--blank-switches") == 0;
    argv += 1 + mute_pmu + blank_switches;
    int ends[2];
    pid_t program = getpid();
    pid_t child = !*argv || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    if (child == 0) {
        close(ends[0]);
        return run_judge(ends[1], program);
    }
    int listener = child < 0 || close(ends[1]) ? -1 : install_filter();
    char ready;
    if (listener >= 0 && write(ends[0], &listener, sizeof listener) == sizeof listener &&
        read(ends[0], &ready, 1) == 1)
        execv(*argv, argv);
    perror("as-linux-3.18");
    return 127;
}
