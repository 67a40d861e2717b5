/* What vp-borrow.c needs to know of the CPU. Each has:
 *
 *     CODE       a system call, then the way home. It takes SAVED and the pc from the stack, and
 *                steps over the gap above them
 *     *_AT       places in the kernel's set of registers */
#pragma once

#include "vp-borrow.h"

#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    /* A function may keep data in the 128 bytes below its sp. The text lies below those. */
    GAP = 128 + VP_BORROW_TEXT_SIZE,
};
_Static_assert(GAP == 0xb0, "CODE has it too");

#if defined(__arm__)
enum {
    REGISTER_COUNT = 18,
    RESULT_AT = 0,
    NUMBER_AT = 7,
    SP_AT = 13,
    PC_AT = 15,
    STATUS_AT = 16,
    THUMB = 1 << 5,
    IF_THEN = 0x0600fc00,
};
static const uint8_t ARGUMENTS_AT[] = {0, 1, 2, 3, 4, 5};
static const uint8_t SAVED[] = {STATUS_AT, 0, 1, 2, 3, 4, 5, 7};
static const uint32_t CODE[] = {
    0xef000000, /* svc 0 */
    0xe49d0004, /* pop {r0} */
    0xe12cf000, /* msr APSR_nzcvqg, r0 */
    0xe8bd00bf, /* pop {r0-r5, r7} */
    0xe49df0b4, /* ldr pc, [sp], #4 + GAP */
};
#elif defined(__aarch64__)
enum {
    REGISTER_COUNT = 34,
    RESULT_AT = 0,
    NUMBER_AT = 8,
    SP_AT = 31,
    PC_AT = 32,
};
static const uint8_t ARGUMENTS_AT[] = {0, 1, 2, 3, 4, 5};
static const uint8_t SAVED[] = {0, 1, 2, 3, 4, 5, 8};
static const uint32_t CODE[] = {
    0xd4000001, /* svc 0 */
    0xa8c107e0, /* ldp x0, x1, [sp], #16 */
    0xa8c10fe2, /* ldp x2, x3, [sp], #16 */
    0xa8c117e4, /* ldp x4, x5, [sp], #16 */
    0xf84c07e8, /* ldr x8, [sp], #16 + GAP */
    0x14000000, /* b, as no register is free for the pc */
};
#else
enum {
    REGISTER_COUNT = 27,
    RESULT_AT = 10, /* rax */
    NUMBER_AT = 10,
    CALL_AT = 15, /* the number of the call that the thread is in, or -1 */
    PC_AT = 16,
    SP_AT = 19,
};
static const uint8_t ARGUMENTS_AT[] = {14, 13, 12, 7, 9, 8};
static const uint8_t SAVED[] = {10, 11, 12, 13, 14, 9, 8, 7, 6, 18};
static const uint8_t CODE[] = {
    0x0f, 0x05,                                     /* syscall */
    0x58, 0x59, 0x5a, 0x5e, 0x5f,                   /* pop rax, rcx, rdx, rsi, rdi */
    0x41, 0x58, 0x41, 0x59, 0x41, 0x5a, 0x41, 0x5b, /* pop r8, r9, r10, r11 */
    0x9d,                                           /* popf */
    0xc2, 0xb0, 0x00,                               /* ret $GAP */
};
#endif
_Static_assert(sizeof CODE <= VP_BORROW_CODE_SIZE, "its place is no larger");

struct registers {
    uintptr_t at[REGISTER_COUNT];
};

/* What /proc said of the thread just before it was stopped. */
struct sleep {
    uintptr_t pc; /* after the instruction of its call; 0 if it ran */
    uintptr_t first_argument;
};

/* The kernel ends a few calls with EINTR at any stop. Those with a deadline among them are mostly
 * epoll's, whose callers look at the clock, so these end early rather than wait all over again. */
static bool times_out_early(uintptr_t number, const struct registers *registers)
{
#ifdef SYS_epoll_wait
    number = number == SYS_epoll_wait ? SYS_epoll_pwait : number;
#endif
    return number == SYS_epoll_pwait && (int)registers->at[ARGUMENTS_AT[3]] > 0;
}

enum plan {
    ONWARD,
    INTO_ITS_CALL,   /* the system call that it was stopped in */
    INTO_FRAIL_CALL, /* one that any stop ends with EINTR, as does letting go */
    NO_WAY,          /* how it is to go on cannot be known, or be done without the kernel */
};

#if defined(__x86_64__)
/* Makes the registers of a stopped thread those with which it is to go on, as the kernel would
 * have. */
static enum plan plan_return(const struct vp_remote *remote, struct sleep sleep,
                             struct registers *home)
{
    enum {
        FIRST_RESTART = 512,
        RESTART_BLOCK = 516,
    };
    uintptr_t number = home->at[CALL_AT], error = -home->at[RESULT_AT];
    home->at[CALL_AT] = UINTPTR_MAX;
    if ((intptr_t)number < 0)
        return ONWARD;
    bool was_ended = error == EINTR && number != SYS_close;
    if (was_ended && times_out_early(number, home)) {
        home->at[RESULT_AT] = 0;
    } else if (was_ended || (error >= FIRST_RESTART && error <= RESTART_BLOCK)) {
        home->at[NUMBER_AT] = error == RESTART_BLOCK ? SYS_restart_syscall : number;
        home->at[PC_AT] -= 2;
        return was_ended ? INTO_FRAIL_CALL : INTO_ITS_CALL;
    }
    return ONWARD;
}
#else
/* Whether the kernel goes on with it by restart_syscall(), which knows how much time is left. */
static bool is_timed(const struct registers *registers)
{
    const uintptr_t *at = registers->at;
    uintptr_t operation = at[1] & FUTEX_CMD_MASK;
    switch (at[NUMBER_AT]) {
#if defined(__arm__)
    case SYS_poll:
        return true;
    case SYS_clock_nanosleep_time64:
#endif
    case SYS_clock_nanosleep:
        return !(at[1] & TIMER_ABSTIME);
#if defined(__arm__)
    case SYS_futex_time64:
#endif
    case SYS_futex:
        return at[3] && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    default:
        return at[NUMBER_AT] == SYS_nanosleep;
    }
}

/* Here the kernel has already stepped back to the call, and does not tell that it has. */
static enum plan plan_return(const struct vp_remote *remote, struct sleep sleep,
                             struct registers *home)
{
#if defined(__arm__)
    size_t size = home->at[STATUS_AT] & THUMB ? 2 : 4;
    uint32_t call = size == 2 ? 0xdf00 : CODE[0];
    if (home->at[STATUS_AT] & IF_THEN)
        return NO_WAY;
#else
    size_t size = 4;
    uint32_t call = CODE[0];
#endif
    uintptr_t pc = home->at[PC_AT], number = home->at[NUMBER_AT];
    uint32_t next = 0;
    if (pc == sleep.pc && -home->at[RESULT_AT] == EINTR && number != SYS_close) {
        bool is_over = times_out_early(number, home);
        home->at[RESULT_AT] = is_over ? 0 : sleep.first_argument;
        home->at[PC_AT] -= is_over ? 0 : size;
        return is_over ? ONWARD : INTO_FRAIL_CALL;
    }
    if (!vp_remote_read(remote, pc, &next, size) || next != call)
        return ONWARD;
    if (pc + size != sleep.pc)
        return is_timed(home) ? NO_WAY : ONWARD;
    if (is_timed(home))
        home->at[NUMBER_AT] = SYS_restart_syscall;
    return INTO_ITS_CALL;
}
#endif

/* Writes CODE as it must be at `place`. False if it cannot lead home from there. */
static bool make_code(uint8_t code[sizeof CODE], uintptr_t place, const struct registers *home)
{
    memcpy(code, CODE, sizeof CODE);
#if defined(__aarch64__)
    intptr_t steps = (intptr_t)(home->at[PC_AT] - (place + sizeof CODE - 4)) / 4;
    uint32_t branch = CODE[VP_COUNT_OF(CODE) - 1] | (steps & 0x3ffffff);
    memcpy(code + sizeof CODE - 4, &branch, sizeof branch);
    return steps >= -(1 << 25) && steps < 1 << 25;
#else
    return true;
#endif
}

/* Sets the pc to CODE, and returns the word by which that finds the old one. */
static uintptr_t leave_home(struct registers *registers, uintptr_t place)
{
    uintptr_t pc = registers->at[PC_AT];
    registers->at[PC_AT] = place;
#if defined(__arm__)
    pc |= registers->at[STATUS_AT] & THUMB ? 1 : 0;
    registers->at[STATUS_AT] &= ~(uintptr_t)THUMB;
#endif
    return pc;
}
