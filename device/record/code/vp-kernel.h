/* Frames in the kernel and its modules. Only the symbols that are hit are sent. */
#pragma once

#include "vp-binaries.h"
#include "vp-reader.h"

enum {
    VP_MAX_KERNEL_FRAMES = 128
};

struct vp_kernel;

struct vp_kernel *vp_kernel_new(struct vp_stream_writer *stream, struct vp_binaries *binaries);
void vp_kernel_free(struct vp_kernel *kernel);

/* Reads /proc/kallsyms, now and whenever a frame may be in a new module. Warns if it is hidden. */
void vp_kernel_load(struct vp_kernel *kernel);
/* Reads lines like those of /proc/kallsyms; the second time only those of modules, in place
 * of the earlier ones. False if none has an address. */
bool vp_kernel_read(struct vp_kernel *kernel, struct vp_lines *lines);

/* `flags` are of enum vp_walk_flag. */
struct vp_walk_frame vp_kernel_frame(struct vp_kernel *kernel, uint64_t runtime_addr,
                                     uint32_t flags);
/* Of the function that holds the address; empty if none is known to. Valid until the next call. */
const char *vp_kernel_name(struct vp_kernel *kernel, uint64_t runtime_addr);
/* The true frames of a sample's call chain, the innermost first. Returns their count. */
size_t vp_kernel_chain(struct vp_kernel *kernel, struct vp_reader chain,
                       struct vp_walk_frame frames[VP_MAX_KERNEL_FRAMES]);
