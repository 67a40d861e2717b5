/* The entries of the hooked functions, in assembly, as their few instructions are nearly all that
 * the hooks cost. An entry jumps on to the real function if a new block is smaller than its lane's
 * `left`, and the filter has no count for an old one. Otherwise it goes to vp_heap_call().
 *
 * Each CPU's file includes this after it has defined the macros that are named here. */
// clang-format off
#include "vp-heap-region.h"

.macro by_first;   pass_smaller FIRST;  .endm
.macro by_second;  pass_smaller SECOND; .endm
.macro by_third;   pass_smaller THIRD;  .endm
.macro by_product; multiply; pass_smaller PRODUCT; .endm
.macro moving;     stop_if_counted; pass_smaller SECOND; .endm
.macro freeing;    pass_uncounted; .endm
.macro never;      .endm

.macro entry name, path
    .org vp_heap_entries + function * VP_HEAP_ENTRY_SIZE
#ifdef VP_HEAP_EXPORTED
    .globl \name
    .type \name, %function
    .size \name, VP_HEAP_ENTRY_SIZE
\name:
#endif
    \path
9:  call_slowly
    .set function, function + 1
.endm

#define ENTRY(number, name, path) entry name, path;
    .section .text.entries, "ax", %progbits
    .balign 32
    .globl vp_heap_entries
    .hidden vp_heap_entries
    .set function, 0
vp_heap_entries:
    begin_entries
    VP_HEAP_FUNCTIONS(ENTRY)
    end_entries

    .globl vp_heap_syscall
    .hidden vp_heap_syscall
    .type vp_heap_syscall, %function
    .type slowly, %function
    .section .note.GNU-stack, "", %progbits
    .text
    .balign 16
