/* See vp-heap-entries.h. These are ARM and not Thumb, for conditional loads of the pc. They reach
 * their data from the pc, which reads 8 bytes ahead, so vp-heap-hooks.ld keeps it within 4 KiB. */
#define FIRST r0
#define SECOND r1
#define THIRD r2
#define PRODUCT r2
#define REAL [pc, #:pc_g0:(vp_heap_hooks + 4 * function - 8)]
#include "vp-heap-region.h"
    .syntax unified
    .arm

.macro multiply
    mul r2, r0, r1
.endm

.macro pass_smaller size
    lsr r3, sp, #16
    add r3, pc, r3, lsl #4
    ldr ip, [r3, #:pc_g0:(vp_heap_own - 4)]!
    subs ip, ip, \size
    strhi ip, [r3]
    ldrhi pc, REAL
.endm

.macro test_filter
    ubfx r3, r0, #4, #VP_HEAP_FILTER_BITS
    ldrb r3, [ip, r3]
    cmp r3, #0
.endm

.macro stop_if_counted
    add ip, pc, #:pc_g0_nc:(vp_heap_filter - 8)
    add ip, ip, #:pc_g1:(vp_heap_filter - 4)
    test_filter
    bne 9f
.endm

.macro pass_uncounted
    add ip, pc, #:pc_g0:(vp_heap_filter - 8)
    test_filter
    ldreq pc, REAL
.endm

.macro call_slowly
    mov ip, #function
    b slowly
.endm

.macro begin_entries; .endm
.macro end_entries; .endm
#include "vp-heap-entries.h"

/* The arguments in registers come to lie just below those on the stack. */
slowly:
    push {r0-r3}
    mov r1, sp
    mov r2, ip
    add ip, sp, #16
    push {r4-r11, ip, lr}
    mov r0, sp
    bl vp_heap_call
    pop {r4-r11, ip, lr}
    add sp, sp, #16
    bx lr
    .size slowly, . - slowly

vp_heap_syscall:
    push {r4, r5, r7, lr}
    mov r7, r0
    ldm r1, {r0-r5}
    svc #0
    pop {r4, r5, r7, pc}
    .size vp_heap_syscall, . - vp_heap_syscall
