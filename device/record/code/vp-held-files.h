/* Binaries that stay open until the recorder ends, so that the host can still fetch one that has
 * been deleted or overwritten, or that only an ended process could see. */
#pragma once

#include "vp-stream-writer.h"

/* Takes the descriptor of the binary that has this number and path. */
void vp_held_files_add(uint32_t binary, const char *path, int fd);

void vp_held_files_drop(uint32_t binary);

/* Tells the host where to find, in the process `pid`, those that are not at their paths. Returns
 * whether there are any. */
bool vp_held_files_offer(struct vp_stream_writer *stream, int pid);
