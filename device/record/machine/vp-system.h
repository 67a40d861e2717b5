/* Facts about the machine. */
#pragma once

#include "vp-arch.h"
#include "vp-stream-writer.h"

#include <sched.h>

/* The masks are of perf's numbers for registers. */
#if defined(__arm__)
#define VP_NATIVE_ARCH VP_ARCH_ARM
#define VP_REGISTER_MASK UINT64_C(0xffff) /* r0 to r15 */
#define VP_SP_AND_PC_MASK UINT64_C(0xa000)
#elif defined(__aarch64__)
#define VP_NATIVE_ARCH VP_ARCH_AARCH64
#define VP_REGISTER_MASK UINT64_C(0x1ffffffff) /* x0 to x30, sp, pc */
#define VP_SP_AND_PC_MASK UINT64_C(0x180000000)
#elif defined(__x86_64__)
#define VP_NATIVE_ARCH VP_ARCH_X86_64
#define VP_REGISTER_MASK UINT64_C(0xff01ff) /* all but flags and segments */
#define VP_SP_AND_PC_MASK UINT64_C(0x180)
#else
#error "The recorder knows the registers of ARM, AArch64 and x86-64 only."
#endif

/* Each register costs the kernel about 90 instructions. So on ARM a switch's sample leaves out r5,
 * r6 and r8 to r10, in which no call that waits has its arguments and no compiler keeps a frame. */
#define VP_SWITCH_REGISTER_MASK                                                                    \
    (VP_NATIVE_ARCH == VP_ARCH_ARM ? UINT64_C(0xf89f) : VP_REGISTER_MASK)

/* There are rules for ARM code only. Elsewhere this constant keeps the walker out of the program.
 */
#define VP_CAN_WALK (VP_NATIVE_ARCH == VP_ARCH_ARM)

#define VP_CPU_FOLDER "/sys/devices/system/cpu"

/* Reads a list such as "0-1,3", and returns one more than its highest number. */
unsigned vp_system_parse_cpus(const char *list, cpu_set_t *cpus);
/* Offline ones included. */
unsigned vp_system_cpu_count(void);
void vp_system_online_cpus(cpu_set_t *cpus);

/* The INFO entries that describe the machine. */
void vp_system_write_info(struct vp_stream_writer *stream);
