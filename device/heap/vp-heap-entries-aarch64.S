/* See vp-heap-entries.h. */
#define FIRST x0
#define SECOND x1
#define THIRD x2
#define PRODUCT x2
#include "vp-heap-region.h"

.macro multiply
    mul x2, x0, x1
.endm

.macro jump_to_real
    ldr x16, vp_heap_hooks + 8 * function
    br x16
.endm

.macro pass_smaller size
    mov x9, sp
    ubfx x9, x9, #16, #VP_HEAP_LANE_BITS
    adr x10, vp_heap_own
    add x10, x10, x9, lsl #4
    ldr x9, [x10]
    subs x9, x9, \size
    b.ls 9f
    str x9, [x10]
    jump_to_real
.endm

.macro stop_if_counted
    ubfx x9, x0, #4, #VP_HEAP_FILTER_BITS
    adrp x10, vp_heap_filter
    add x10, x10, #:lo12:vp_heap_filter
    ldrb w9, [x10, x9]
    cbnz w9, 9f
.endm

.macro pass_uncounted
    stop_if_counted
    jump_to_real
.endm

.macro call_slowly
    mov w17, #function
    b slowly
.endm

.macro begin_entries; .cfi_startproc; .endm
.macro end_entries; .cfi_endproc; .endm
#include "vp-heap-entries.h"

/* The caller, then the arguments. */
slowly:
    .cfi_startproc
    mov x9, sp
    stp x19, x20, [sp, #-176]!
    .cfi_adjust_cfa_offset 176
    stp x21, x22, [sp, #16]
    stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]
    stp x27, x28, [sp, #64]
    stp x29, x30, [sp, #80]
    .cfi_rel_offset x30, 88
    stp x9, x30, [sp, #96]
    stp x0, x1, [sp, #112]
    stp x2, x3, [sp, #128]
    stp x4, x5, [sp, #144]
    mov x0, sp
    add x1, sp, #112
    mov w2, w17
    bl vp_heap_call
    ldr x30, [sp, #88]
    .cfi_restore x30
    add sp, sp, #176
    .cfi_adjust_cfa_offset -176
    ret
    .cfi_endproc
    .size slowly, . - slowly

vp_heap_syscall:
    .cfi_startproc
    mov x8, x0
    ldp x4, x5, [x1, #32]
    ldp x2, x3, [x1, #16]
    ldp x0, x1, [x1]
    svc #0
    ret
    .cfi_endproc
    .size vp_heap_syscall, . - vp_heap_syscall
