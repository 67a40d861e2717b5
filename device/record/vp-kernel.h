/* The symbols of the kernel and its modules. Only those that are hit are sent. */
#pragma once

#include "vp-binaries.h"

struct vp_kernel;

struct vp_kernel *vp_kernel_new(struct vp_sender *sender, struct vp_binaries *binaries);
void vp_kernel_free(struct vp_kernel *kernel);

/* Reads /proc/kallsyms, lifting kptr_restrict for just that long. Warns if it stays hidden. */
void vp_kernel_load(struct vp_kernel *kernel);
/* Reads lines like those of /proc/kallsyms. False if none has an address. */
bool vp_kernel_read(struct vp_kernel *kernel, struct vp_lines *lines);

/* `flags` are of enum vp_walk_flag. */
struct vp_walk_frame vp_kernel_frame(struct vp_kernel *kernel, uint64_t runtime_addr,
                                     uint32_t flags);
