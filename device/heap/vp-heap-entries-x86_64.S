/* See vp-heap-entries.h. */
#define FIRST %rdi
#define SECOND %rsi
#define THIRD %rdx
#define PRODUCT %rdx
#define REAL *vp_heap_hooks + 8 * function(%rip)
#include "vp-heap-region.h"

.macro multiply
    mov %rdi, %rdx
    imul %rsi, %rdx
.endm

.macro pass_smaller size
    mov %esp, %eax
    shr $16, %eax
    shl $4, %eax
    lea vp_heap_own(%rip), %r10
    mov (%r10, %rax), %r11
    sub \size, %r11
    jbe 9f
    mov %r11, (%r10, %rax)
    jmp REAL
.endm

.macro stop_if_counted
    mov %edi, %eax
    shr $4, %eax
    and $(1 << VP_HEAP_FILTER_BITS) - 1, %eax
    lea vp_heap_filter(%rip), %r10
    cmpb $0, (%r10, %rax)
    jne 9f
.endm

.macro pass_uncounted
    stop_if_counted
    jmp REAL
.endm

.macro call_slowly
    mov $function, %r11d
    jmp slowly
.endm

.macro begin_entries; .cfi_startproc; .endm
.macro end_entries; .cfi_endproc; .endm
#include "vp-heap-entries.h"

/* The caller, then the arguments, and room that aligns the stack. */
slowly:
    .cfi_startproc
    sub $136, %rsp
    .cfi_adjust_cfa_offset 136
    .set place, 0
    lea 144(%rsp), %rax
    mov 136(%rsp), %r10
    .irp register, rbx, rbp, r12, r13, r14, r15, rax, r10, rdi, rsi, rdx, rcx, r8, r9
    mov %\register, place(%rsp)
    .set place, place + 8
    .endr
    mov %rsp, %rdi
    lea 64(%rsp), %rsi
    mov %r11d, %edx
    call vp_heap_call
    add $136, %rsp
    .cfi_adjust_cfa_offset -136
    ret
    .cfi_endproc
    .size slowly, . - slowly

vp_heap_syscall:
    .cfi_startproc
    mov %rdi, %rax
    mov 40(%rsi), %r9
    mov 32(%rsi), %r8
    mov 24(%rsi), %r10
    mov 16(%rsi), %rdx
    mov (%rsi), %rdi
    mov 8(%rsi), %rsi
    syscall
    ret
    .cfi_endproc
    .size vp_heap_syscall, . - vp_heap_syscall
