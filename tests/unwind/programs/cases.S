/* Code that compilers at hand seldom write, with the rule that must be found for it. Assembled once
 * as ARM and once as Thumb; never run. */
    .syntax unified
    .fpu neon
#ifdef __thumb__
    .thumb
#endif
    .text

    .set in_lr, 0
    .set root, -1
    .set nothing, -2
    .set base_sp, 13
    .set base_r7, 7
    .set base_fp, 11

/* At the next instruction the CFA is base + offset, and the return address `ra` bytes below it. */
.macro expect_as after_call, base, offset, ra
.Lcase\@:
    .pushsection .cases, "a"
    .word .Lcase\@, \after_call, \base, \offset, \ra
    .popsection
.endm
.macro expect base, offset, ra
    expect_as 0, base_\base, \offset, \ra
.endm
.macro call_expecting base, offset, ra
    bl callee
    expect_as 1, base_\base, \offset, \ra
.endm
.macro function name
    .balign 4
    .type \name, %function
\name:
.endm

/* The code contradicts any frame, so only the table can give one. */
.macro table base, offset, ra, bytes:vararg
    .fnstart
    .unwind_raw 0, \bytes
    call_expecting \base, \offset, \ra
    udf #0
    .fnend
.endm

    .global _start
function _start
    .fnstart
    .cantunwind
    mov lr, #0
    expect sp, 0, root
    pop {r1}
    ldr r0, =0x12345678
    call_expecting sp, 0, root
    bl callee
    .ltorg

function callee
    expect sp, 0, in_lr
    bx lr

function stores_pairs
    expect sp, 0, in_lr
    strd r4, r5, [sp, #-16]!
    expect sp, 16, in_lr
    str r6, [sp, #8]
    str lr, [sp, #12]
    call_expecting sp, 16, 4
    ldrd r4, r5, [sp]
    ldr r6, [sp, #8]
    add sp, sp, #12
    expect sp, 4, 4
    pop {pc}

function returns_conditionally
    push {r4, lr}
    sub sp, sp, #8
    bl callee
    expect sp, 16, 4
    cmp r0, #0
    itt eq
    addeq sp, sp, #8
    popeq {r4, pc}
    call_expecting sp, 16, 4
    cmp r0, #1
    ittt ne
    addne sp, sp, #8
    popne {r4, lr}
    bne callee
    call_expecting sp, 16, 4
    add sp, sp, #8
    pop {r4, pc}

function huge_frame
    push {r4, lr}
    vpush {d8-d9}
    movw r3, #0x2340
    movt r3, #1
    sub sp, sp, r3
    call_expecting sp, 0x12358, 4
    ldr r3, =0x12340
    add sp, sp, r3
    expect sp, 24, 4
    vpop {d8-d9}
    pop {r4, pc}
    .ltorg

function varargs_forever
    push {r1, r2, r3}
    expect sp, 12, in_lr
    mov r1, r0
    push {lr}
1:  call_expecting sp, 16, 16
    expect sp, 16, 16
    b 1b

function literal_reads_as_push
    push {r4, r5, r6, lr}
    ldr r0, 1f
    b 2f
    .balign 4
#ifdef __thumb__
1:  .word 0xb5100000
#else
1:  .word 0xe92d4010
#endif
2:  call_expecting sp, 16, 4
    b 2b

function never_returns
    push {r4, r5, r6, lr}
    call_expecting sp, 16, 4
function leaf_after_it
    expect sp, 0, in_lr
    adds r0, r0, #1
    bx lr

function thunk
    expect sp, 0, in_lr
    ldr r3, [r0]
    expect sp, 0, in_lr
    bx r3

function jumps_through_local
    sub sp, sp, #8
    expect sp, 8, in_lr
    ldr r3, [sp, #4]
    add sp, sp, #8
    bx r3

function resolver
    expect sp, 4, 4
    push {r0-r4}
    call_expecting sp, 24, 4
    mov ip, r0
    pop {r0-r4, lr}
    bx ip

function clone
    push {r4, r7}
    mov r7, #120
    svc #0
    cmp r0, #0
    beq 1f
    expect sp, 8, in_lr
    pop {r4, r7}
    bx lr
1:  ldr r0, [sp, #4]
    expect sp, 0, root
    ldr ip, [sp], #8
    blx ip
    expect_as 1, 0, 0, root
    b callee

/* Older C libraries, such as the robot's, refresh their cached pid in the child first. */
function older_clone
    push {r4, r7}
    ldr r7, 3f
    svc #0
    cmp r0, #0
    beq 1f
    pop {r4, r7}
    blt callee
    bx lr
1:  tst ip, #0x10000
    bne 2f
    mrc p15, 0, r1, c13, c0, 3
    tst ip, #0x100
    ldr r7, =20
    ite ne
    movne r0, #-1
    svceq #0
    str r0, [r1, #-104]
    str r0, [r1, #-108]
2:  ldr r0, [sp, #4]
    ldr ip, [sp], #8
    blx ip
    expect_as 1, 0, 0, root
    b callee
    .balign 4
3:  .word 120
    .ltorg

#ifdef __thumb__
function branch_table
    push {r4, lr}
    cmp r0, #1
    bhi 3f
    adr r1, 1f
    add r1, r1, r0, lsl #2
    mov pc, r1
    .balign 4
1:  b.w 2f
    b.w 3f
2:  call_expecting sp, 8, 4
3:  b 3b

/* As gcc writes a switch for Thumb-1: the helper returns to the case that the table names. */
function switch_helper
    push {r1}
    expect sp, 4, in_lr
    mov r1, lr
    lsrs r1, r1, #1
    lsls r1, r1, #1
    ldrsb r1, [r1, r0]
    lsls r1, r1, #1
    add lr, lr, r1
    expect sp, 0, nothing
    pop {r1}
    bx lr

function switches_by_helper
    push {r4, r5, r6, lr}
    b 2f
1:  call_expecting sp, 16, 4
    b 1b
2:  cmp r0, #1
    bhi 5f
    bl switch_helper
3:  .byte (1b - 3b) / 2, (4f - 3b) / 2
4:  call_expecting sp, 16, 4
    b 4b
5:  pop {r4, r5, r6, pc}
#else
function apcs_frame
    mov ip, sp
    push {r4, fp, ip, lr, pc}
    sub fp, ip, #4
    sub sp, sp, r0
    call_expecting fp, 4, 8
    ldmdb fp, {r4, fp, sp, pc}

function jumps_into_unrolled_loop
    push {r0, r4, lr}
    expect sp, 12, 4
    ldr lr, [r1], #4
    add pc, pc, ip
    nop
    str lr, [r0], #4
    pop {r0, r4, pc}

function calls_like_armv4
    push {r4, lr}
    mov lr, pc
    bx r3
    expect_as 1, base_sp, 8, 4
    pop {r4, pc}
#endif
    .fnend

/* Old linkers leave a function without a table under the entry of the one before it. */
function has_table
    .fnstart
    .save {r4, lr}
    push {r4, lr}
    .pad #16
    sub sp, sp, #16
    call_expecting sp, 24, 4
    add sp, sp, #16
    pop {r4, pc}
    .fnend

function same_push_without_table
    push {r4, lr}
    sub sp, sp, #8
    call_expecting sp, 16, 4
    add sp, sp, #8
    pop {r4, pc}

function endless_without_table
    push {r4, r5, r6, lr}
1:  call_expecting sp, 16, 4
    b 1b

function unreadable_without_table
    push {r4, r5, lr}
    udf #0
    call_expecting sp, 0, nothing
    udf #0

    table sp, 8, 4, 0xa8                         /* pop {r4, lr} */
    table sp, 292, 4, 0x3f, 0xaf                 /* vsp += 256; pop {r4-r11, lr} */
    table r7, 12, 4, 0x97, 0x41, 0xab            /* vsp = r7; vsp -= 8; pop {r4-r7, lr} */
    table sp, 12, 4, 0x8c, 0x01                  /* pop {r4, lr, pc} */
    table sp, 20, 4, 0xa1, 0xb1, 0x05, 0x84, 0x00 /* pop {r4, r5}; pop {r0, r2}; pop {lr} */
    table sp, 0x204 + 4 * 0x181 + 4, 4, 0xb2, 0x81, 0x03, 0x84, 0x00
    table sp, 28 + 20 + 4, 4, 0xb3, 0x82, 0xb9, 0x84, 0x00 /* fldmfdx of three, then of two */
    table sp, 16 + 24 + 32 + 4, 4, 0xc8, 0x01, 0xc9, 0x82, 0xd3, 0x84, 0x00 /* vpop */
    table sp, 16 + 24 + 8 + 4, 4, 0xc1, 0xc6, 0x02, 0xc7, 0x09, 0x84, 0x00 /* iWMMXt */
    table sp, 0, nothing, 0x80, 0x00             /* refuse to unwind */
    table sp, 0, nothing, 0xb1, 0x10             /* spare */
    table sp, 0, nothing, 0x9d                   /* reserved */
    table sp, 0, nothing, 0xd8                   /* spare */

    .fnstart
    .personality callee
    .save {r4, r5, lr}
    .vsave {d8}
    .pad #2000
    call_expecting sp, 2020, 4
    udf #0
    .handlerdata
    .word 0
    .fnend

    .text
    .global __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
__aeabi_unwind_cpp_pr0:
__aeabi_unwind_cpp_pr1:
    udf #0
