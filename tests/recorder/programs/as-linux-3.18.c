/* as-linux-3.18 [--mute-pmu | --blank-switches] PROGRAM [ARGUMENT]...
 *
 * Makes a newer ARM kernel refuse what the robot's would: every later system call, every perf event
 * or ioctl that 3.18 does not know, and events on an offline core. An unknown perf request is also
 * reported on stderr. With --mute-pmu, hardware events open and never sample. With
 * --blank-switches, samples of context switches come without registers, stack or call chain.
 *
 * The program takes this one's place; a child answers the kernel's questions about it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From the headers of Linux 3.18. */
enum {
    LAST_SYSTEM_CALL = 386, /* bpf */
    FIRST_ARM_PRIVATE_CALL = 0xf0000,
    ATTR_SIZE = 96,
    ATTR_FLAGS_OFFSET = 40,
    ATTR_FLAG_COUNT = 25,
    SAMPLE_BIT_COUNT = 18,
    READ_FORMAT_BIT_COUNT = 4,
    SOFTWARE_EVENT_COUNT = 10,
    REGISTER_COUNT = 16,
    OPEN_FLAG_COUNT = 4,
    IOCTL_COUNT = 8,
};

static bool mute_pmu, blank_switches;

static int install_filter(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 6, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_ARM_PRIVATE_CALL, 7, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_SYSTEM_CALL, 5, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xff00 | (0xff & ~(IOCTL_COUNT - 1))),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, '$' << 8, 3, 2),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, '$' << 8 | 0xff, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    struct sock_fprog program = {sizeof filter / sizeof filter[0], filter};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &program);
}

static const char *objection_to(const struct perf_event_attr *attr, int cpu, uint64_t open_flags)
{
    uint64_t flags;
    memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof flags);
    if (attr->size > ATTR_SIZE)
        return "the size of the attributes";
    if (flags >> ATTR_FLAG_COUNT || attr->clockid)
        return "a flag of the attributes";
    if (attr->sample_type >> SAMPLE_BIT_COUNT || attr->read_format >> READ_FORMAT_BIT_COUNT)
        return "a field of the samples or readings";
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= SOFTWARE_EVENT_COUNT)
        return "the software event";
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return "a tracepoint";
    if (attr->sample_regs_user >> REGISTER_COUNT)
        return "a register";
    if (attr->sample_stack_user >= UINT16_MAX || attr->sample_stack_user % 8)
        return "the stack size";
    if (attr->inherit && cpu == -1)
        return "an inherited event on all cores";
    return open_flags >> OPEN_FLAG_COUNT ? "a flag of the call" : NULL;
}

static bool is_offline(int cpu)
{
    char path[64], state = '1';
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
    int fd = open(path, O_RDONLY);
    bool offline = read(fd, &state, 1) == 1 && state == '0';
    close(fd);
    return offline;
}

static int refuse(const char *what)
{
    fprintf(stderr, "Linux 3.18 refuses %s\n", what);
    return -EINVAL;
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

static int judge_open(int memory, const struct seccomp_data *call)
{
    struct perf_event_attr attr = {0};
    off_t address = (uint32_t)call->args[0];
    int cpu = (int)call->args[2];
    if (pread(memory, &attr, ATTR_SIZE, address) != ATTR_SIZE)
        return -EFAULT;
    const char *objection = objection_to(&attr, cpu, (uint32_t)call->args[4]);
    if (objection)
        return refuse(objection);
    if (impair(&attr) && pwrite(memory, &attr, ATTR_SIZE, address) != ATTR_SIZE)
        return -EFAULT;
    return is_offline(cpu) ? -ENODEV : 0;
}

static void answer(int listener)
{
    struct seccomp_notif question = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &question))
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/mem", question.pid);
    int memory = open(path, O_RDWR);
    int error =
        question.data.nr == SYS_ioctl ? refuse("the ioctl") : judge_open(memory, &question.data);
    close(memory);
    struct seccomp_notif_resp response = {
        .id = question.id, .error = error, .flags = error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

int main(int argc, char **argv)
{
    mute_pmu = argc > 1 && strcmp(argv[1], "--mute-pmu") == 0;
    blank_switches = argc > 1 && strcmp(argv[1], "--blank-switches") == 0;
    argv += 1 + mute_pmu + blank_switches;
    int listener = *argv ? install_filter() : -1;
    pid_t program = getpid();
    pid_t judge = listener < 0 ? -1 : fork();
    if (judge == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(STDOUT_FILENO);
        while (getppid() == program)
            answer(listener);
        return 0;
    }
    if (judge > 0)
        execv(*argv, argv);
    perror("as-linux-3.18");
    return 127;
}
