/* What a process's resident memory is used for. */
#pragma once

#include "vp-file.h"

/* In KiB. */
struct vp_residence {
    uint64_t heap; /* the break, and all other private memory without a file */
    uint64_t stacks;
    uint64_t files;
    uint64_t rest;  /* static variables, shared memory, devices and the kernel's pages */
    uint64_t hooks; /* ours, which is in none of those */
};

/* From the lines of a smaps file. */
struct vp_residence vp_residence_read(struct vp_lines *lines);
