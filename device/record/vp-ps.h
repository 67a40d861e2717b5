/* The list of processes that the host offers to record. */
#pragma once

#include "vp-stream-writer.h"

/* Watches them for a moment, to measure their use of the CPU. */
void vp_ps_write(struct vp_stream_writer *stream);
