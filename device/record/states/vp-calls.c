#include "vp-calls.h"

#include "vp-alloc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/select.h>
#include <sys/syscall.h>

#define CALL(name, ...)                                                                            \
    {                                                                                              \
        SYS_##name, #name, __VA_ARGS__                                                             \
    }
#define ON_DESCRIPTOR(name, kind) CALL(name, VP_REASON_##kind, VP_CALL_DESCRIPTOR)
#define ON_ADDRESS(name, kind) CALL(name, VP_REASON_##kind, VP_CALL_ADDRESS)
#define IN_FOLDER(name) CALL(name, VP_REASON_FILE, VP_CALL_FOLDER)
#define OTHER(name) CALL(name, VP_REASON_CALL)

enum {
    FUTEX_TIME64 = 422,
    /* No error number is larger, and nothing is mapped below. */
    PAGE_ZERO_END = 4096,
};

/* The commonest come first. */
static const struct vp_system_call CALLS[] = {
    CALL(futex, VP_REASON_CONDITION, VP_CALL_FUTEX, VP_TIME_TIMESPEC, 3),
    CALL(nanosleep, VP_REASON_SLEEP, VP_CALL_ADDRESS, VP_TIME_TIMESPEC, 0),
    CALL(clock_nanosleep, VP_REASON_SLEEP, VP_CALL_CLOCK_SLEEP, VP_TIME_TIMESPEC, 2),
    ON_DESCRIPTOR(read, CALL),
    ON_DESCRIPTOR(write, CALL),
#ifdef __arm__
    {SYS__newselect, "select", VP_REASON_POLL, VP_CALL_SELECT, VP_TIME_TIMEVAL, 4},
    {FUTEX_TIME64, "futex", VP_REASON_CONDITION, VP_CALL_FUTEX, VP_TIME_TIMESPEC64, 3},
    {407, "clock_nanosleep", VP_REASON_SLEEP, VP_CALL_CLOCK_SLEEP, VP_TIME_TIMESPEC64, 2},
    {413, "pselect6", VP_REASON_POLL, VP_CALL_SELECT, VP_TIME_TIMESPEC64, 4},
    {414, "ppoll", VP_REASON_POLL, VP_CALL_POLL, VP_TIME_TIMESPEC64, 2},
    {417, "recvmmsg", VP_REASON_SOCKET, VP_CALL_DESCRIPTOR},
    {418, "mq_timedsend", VP_REASON_PIPE, VP_CALL_DESCRIPTOR},
    {419, "mq_timedreceive", VP_REASON_PIPE, VP_CALL_DESCRIPTOR},
    {421, "rt_sigtimedwait", VP_REASON_CALL, VP_CALL_ADDRESS, VP_TIME_TIMESPEC64, 2},
    ON_DESCRIPTOR(recv, SOCKET),
    ON_DESCRIPTOR(send, SOCKET),
    ON_DESCRIPTOR(fcntl64, FILE),
    ON_DESCRIPTOR(ftruncate64, FILE),
    ON_DESCRIPTOR(sendfile64, CALL),
    ON_DESCRIPTOR(arm_sync_file_range, FILE),
    ON_ADDRESS(stat64, FILE),
    IN_FOLDER(fstatat64),
    OTHER(mmap2),
#else
    ON_DESCRIPTOR(sync_file_range, FILE),
    IN_FOLDER(newfstatat),
    OTHER(mmap),
#endif
#ifdef __x86_64__
    CALL(select, VP_REASON_POLL, VP_CALL_SELECT, VP_TIME_TIMEVAL, 4),
#endif
#ifndef __aarch64__
    CALL(poll, VP_REASON_POLL, VP_CALL_POLL, VP_TIME_MILLISECONDS, 2),
    CALL(epoll_wait, VP_REASON_POLL, VP_CALL_EPOLL, VP_TIME_MILLISECONDS, 3),
    ON_ADDRESS(open, FILE),
    ON_ADDRESS(rename, FILE),
    ON_ADDRESS(unlink, FILE),
    ON_ADDRESS(mkdir, FILE),
    OTHER(pause),
    OTHER(vfork),
#endif
    CALL(pselect6, VP_REASON_POLL, VP_CALL_SELECT, VP_TIME_TIMESPEC, 4),
    CALL(ppoll, VP_REASON_POLL, VP_CALL_POLL, VP_TIME_TIMESPEC, 2),
    CALL(epoll_pwait, VP_REASON_POLL, VP_CALL_EPOLL, VP_TIME_MILLISECONDS, 3),
    {441, "epoll_pwait2", VP_REASON_POLL, VP_CALL_EPOLL, VP_TIME_TIMESPEC64, 3},
    CALL(sched_yield, VP_REASON_PREEMPTED),
    CALL(rt_sigtimedwait, VP_REASON_CALL, VP_CALL_ADDRESS, VP_TIME_TIMESPEC, 2),
    ON_DESCRIPTOR(ioctl, CALL),
    ON_DESCRIPTOR(readv, CALL),
    ON_DESCRIPTOR(writev, CALL),
    ON_DESCRIPTOR(splice, CALL),
    ON_DESCRIPTOR(sendfile, CALL),
    ON_DESCRIPTOR(recvfrom, SOCKET),
    ON_DESCRIPTOR(recvmsg, SOCKET),
    ON_DESCRIPTOR(recvmmsg, SOCKET),
    ON_DESCRIPTOR(sendto, SOCKET),
    ON_DESCRIPTOR(sendmsg, SOCKET),
    ON_DESCRIPTOR(sendmmsg, SOCKET),
    ON_DESCRIPTOR(accept, SOCKET),
    ON_DESCRIPTOR(accept4, SOCKET),
    ON_DESCRIPTOR(connect, SOCKET),
    ON_DESCRIPTOR(pread64, FILE),
    ON_DESCRIPTOR(pwrite64, FILE),
    ON_DESCRIPTOR(preadv, FILE),
    ON_DESCRIPTOR(pwritev, FILE),
    ON_DESCRIPTOR(fsync, FILE),
    ON_DESCRIPTOR(fdatasync, FILE),
    ON_DESCRIPTOR(syncfs, FILE),
    ON_DESCRIPTOR(flock, FILE),
    ON_DESCRIPTOR(fcntl, FILE),
    ON_DESCRIPTOR(ftruncate, FILE),
    ON_DESCRIPTOR(fallocate, FILE),
    ON_DESCRIPTOR(getdents64, FILE),
    ON_DESCRIPTOR(mq_timedsend, PIPE),
    ON_DESCRIPTOR(mq_timedreceive, PIPE),
    IN_FOLDER(openat),
    IN_FOLDER(renameat),
    IN_FOLDER(unlinkat),
    IN_FOLDER(mkdirat),
    CALL(sync, VP_REASON_FILE),
    ON_ADDRESS(msync, FILE),
    ON_ADDRESS(io_getevents, FILE),
    CALL(msgrcv, VP_REASON_PIPE),
    CALL(msgsnd, VP_REASON_PIPE),
    CALL(semop, VP_REASON_CONDITION),
    CALL(semtimedop, VP_REASON_CONDITION),
    OTHER(close),
    OTHER(wait4),
    OTHER(waitid),
    ON_ADDRESS(rt_sigsuspend, CALL),
    OTHER(clone),
    ON_ADDRESS(execve, CALL),
    ON_ADDRESS(munmap, CALL),
    ON_ADDRESS(mprotect, CALL),
    ON_ADDRESS(madvise, CALL),
    OTHER(mlockall),
    OTHER(brk),
    ON_ADDRESS(getrandom, CALL),
    OTHER(sched_setaffinity),
    OTHER(restart_syscall),
};

static const struct vp_system_call NAMELESS = {-1, "", VP_REASON_CALL};

const struct vp_system_call *vp_call_by_number(uint64_t number)
{
    long wanted = (long)number;
    for (const struct vp_system_call *call = CALLS; call < CALLS + VP_COUNT_OF(CALLS); call++)
        if (call->number == wanted)
            return call;
    return &NAMELESS;
}

static const struct vp_system_call *by_name(const char *name, size_t length)
{
    for (const struct vp_system_call *call = CALLS; call < CALLS + VP_COUNT_OF(CALLS); call++)
        if (strncmp(call->name, name, length) == 0 && !call->name[length])
            return call;
    return &NAMELESS;
}

/* An entry that ends in a jump leaves only its helper in the chain. */
const struct vp_system_call *vp_call_by_entry(const char *function)
{
    static const struct {
        const char *function;
        long number;
    } HELPERS[] = {
        {"do_futex", SYS_futex},        {"do_fsync", SYS_fsync},      {"do_readv", SYS_readv},
        {"do_writev", SYS_writev},      {"do_msgrcv", SYS_msgrcv},    {"do_msgsnd", SYS_msgsnd},
        {"do_sys_openat2", SYS_openat}, {"do_semtimedop", SYS_semop},
    };
    for (size_t i = 0; i < VP_COUNT_OF(HELPERS); i++)
        if (strcmp(function, HELPERS[i].function) == 0)
            return vp_call_by_number((uint64_t)HELPERS[i].number);
    const char *name = strcasestr(function, "sys_");
    if (!name || (name != function && function[0] != '_' && function[0] != 'k'))
        return &NAMELESS;
    name += strlen("sys_");
    return by_name(name, strcspn(name, "."));
}

const struct vp_system_call *vp_call_by_channel(const char *function, uint64_t first_argument)
{
    static const struct vp_system_call SELECT = {-1, "select", VP_REASON_POLL, VP_CALL_SELECT},
                                       POLL = {-1, "poll", VP_REASON_POLL, VP_CALL_POLL};
    static const struct {
        const char *part;
        long number;
    } CHANNELS[] = {
        {"futex_wait", SYS_futex},
        {"rt_mutex", SYS_futex},
        {"futex_lock", SYS_futex},
        {"ep_poll", SYS_epoll_pwait},
        {"epoll_wait", SYS_epoll_pwait},
        {"do_wait", SYS_wait4},
        {"accept", SYS_accept},
        {"recv", SYS_recvfrom},
        {"sk_wait_data", SYS_recvfrom},
        {"unix_stream", SYS_recvfrom},
        {"sk_stream_wait", SYS_sendto},
        {"pipe_wait", SYS_read},
        {"_read", SYS_read},
        {"_write", SYS_write},
        {"sigtimedwait", SYS_rt_sigtimedwait},
    };
    /* A count of descriptors or a clock is small, and an address is not. */
    bool is_small = first_argument <= FD_SETSIZE;
    if (strstr(function, "nanosleep"))
        return vp_call_by_number(is_small ? SYS_clock_nanosleep : SYS_nanosleep);
    if (strstr(function, "poll_schedule_timeout"))
        return is_small ? &SELECT : &POLL;
    for (size_t i = 0; i < VP_COUNT_OF(CHANNELS); i++)
        if (strstr(function, CHANNELS[i].part))
            return vp_call_by_number((uint64_t)CHANNELS[i].number);
    return vp_call_by_entry(function);
}

bool vp_call_is_futex(unsigned long number)
{
    return number == SYS_futex || (sizeof(long) == 4 && number == FUTEX_TIME64);
}

bool vp_call_seems_over(const struct vp_system_call *call, const unsigned long *arguments)
{
    long first = (long)arguments[0];
    bool is_no_address = first > -PAGE_ZERO_END && first < PAGE_ZERO_END;
    unsigned command = arguments[1] & FUTEX_CMD_MASK;
    switch (call->style) {
    case VP_CALL_PLAIN:
        return call == &NAMELESS;
    case VP_CALL_ADDRESS:
        return is_no_address;
    case VP_CALL_FOLDER:
        return first <= 0 && (int)first != AT_FDCWD;
    case VP_CALL_CLOCK_SLEEP:
        return first < 0;
    case VP_CALL_SELECT:
        return first < 0 || (!first && (arguments[1] || arguments[2] || arguments[3]));
    case VP_CALL_FUTEX:
        return is_no_address || command == FUTEX_WAKE || command == FUTEX_WAKE_OP ||
               command == FUTEX_CMP_REQUEUE || command == FUTEX_UNLOCK_PI;
    case VP_CALL_POLL:
        return is_no_address && arguments[1];
    default:
        /* Waits for the standard input are long enough for a look. A write that wakes a stronger
         * thread is preempted as it returns its length. */
        return first <= 0 || first >= FD_SETSIZE ||
               (arguments[0] == arguments[2] &&
                (call->number == SYS_write || strncmp(call->name, "send", 4) == 0));
    }
}
