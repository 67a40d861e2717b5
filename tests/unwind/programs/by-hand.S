/* Routines without tables or frame pointers, for oddities.c. run_on_stack gives its function the
 * return address 0. Only movable_caller builds a frame record. */
    .text
.macro function name
    .global \name
    .type \name, %function
\name:
.endm

#if defined __x86_64__
function bare_leaf
    push %rbx
1:  dec %edi
    jnz 1b
    pop %rbx
    ret

function bare_caller
    sub $24, %rsp
    call *%rsi
    add $24, %rsp
    ret

function run_on_stack
    lea -8(%rdi), %rax
    movq $0, (%rax)
    mov %rax, %rsp
    jmp *%rsi

function movable
1:  dec %edi
    jnz 1b
    ret

function movable_caller
    push %rbp
    mov %rsp, %rbp
    push $0
    push $0
    call *%rsi
    leave
    ret

#elif defined __aarch64__
/* A loop around an exclusive store never ends when it is stepped, so libgcc must not use one. */
    .data
    .global __aarch64_have_lse_atomics
__aarch64_have_lse_atomics:
    .byte 1
    .text

function bare_leaf
    sub sp, sp, #32
1:  subs w0, w0, #1
    b.ne 1b
    add sp, sp, #32
    ret

function bare_caller
    str x30, [sp, #-32]!
    blr x1
    ldr x30, [sp], #32
    ret

function run_on_stack
    mov x30, #0
    mov sp, x0
    br x1

function movable
1:  subs w0, w0, #1
    b.ne 1b
    ret

function movable_caller
    stp x29, x30, [sp, #-32]!
    mov x29, sp
    blr x1
    ldp x29, x30, [sp], #32
    ret

#else
    .syntax unified
    .arm
function bare_leaf
    push {r4, lr}
    sub sp, sp, #8
1:  subs r0, r0, #1
    addeq sp, sp, #8
    popeq {r4, pc}
    b 1b

function bare_caller
    push {r4, lr}
    blx r1
    pop {r4, pc}

function run_on_stack
    mov lr, #0
    mov sp, r0
    bx r1

function movable
function movable_caller
#endif
function movable_end

    .section .note.GNU-stack, "", %progbits
