/* Instruction sets. The numbers are stored in .vprof files. */
#pragma once

enum vp_arch {
    VP_ARCH_UNKNOWN = 0,
    VP_ARCH_ARM = 1,
    VP_ARCH_AARCH64 = 2,
    VP_ARCH_X86_64 = 3,
    VP_ARCH_X86 = 4,
};
