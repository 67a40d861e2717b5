/* Why a stack walk ended. The numbers are stored in .vprof files: append only, and stay below 16.
 */
#pragma once

enum vp_walk_end {
    /* Where a stack begins: that of a program, a thread or a coroutine; or a kernel thread. */
    VP_WALK_WHOLE = 0,
    /* Another tool made the chain and does not say how it ended. */
    VP_WALK_UNCHECKED = 1,
    /* Not walked yet: the registers and stack bytes were left to the host. */
    VP_WALK_DEFERRED = 2,
    /* The address is in no known mapping. */
    VP_WALK_NO_MAPPING = 3,
    /* The mapping's code is not at hand: a missing binary, or anonymous memory. */
    VP_WALK_NO_CODE = 4,
    /* Neither a table nor the machine code gives a rule, or the rule needs an unknown register. */
    VP_WALK_NO_RULE = 5,
    /* The rule led to an address that follows no fitting call, or did not move up the stack. */
    VP_WALK_BAD_RETURN = 6,
    /* The stack is deeper than the copy that was asked for. */
    VP_WALK_COPY_TOO_SMALL = 7,
    /* The kernel's copy stopped early, at a page that the thread has never touched. */
    VP_WALK_UNTOUCHED_PAGE = 8,
    /* More frames than VP_WALK_MAX_FRAMES. */
    VP_WALK_TOO_DEEP = 9,
    /* The sample came without user registers, as while a thread exits. */
    VP_WALK_NO_REGISTERS = 10,
    /* No sample, so no walk: cost that the kernel counted and that no sample stands for. */
    VP_WALK_UNSAMPLED = 11,
    /* A signal's handler ran on an alternate stack, and no copy holds the interrupted one. */
    VP_WALK_SIGNAL_STACK = 12,
    /* The code has given up its return address: it never returns, or jumps to another context. */
    VP_WALK_RETURN_DROPPED = 13,
    /* The registers and the stack fit more than one caller. */
    VP_WALK_AMBIGUOUS = 14,
    VP_WALK_END_COUNT
};

enum {
    VP_WALK_MAX_FRAMES = 8192
};
