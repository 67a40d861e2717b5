/* A command that is recorded from its first instruction. */
#pragma once

#include "vp-option-table.h"
#include "vp-tasks.h"

struct vp_launch;

/* Starts a process that waits before it executes the options' command; call this before the
 * recorder changes its own priority and limits. With an output file, the command shares the
 * terminal. Otherwise it gets no input, and what it prints is relayed: between the stream's chunks
 * to a host, else to stderr. NULL after an error, which it has reported. */
struct vp_launch *vp_launch_new(const struct vp_record_request *options,
                                struct vp_stream_writer *stream);
/* Ends the command and those of `tasks` if they still run; and records how the command ended. */
void vp_launch_finish(struct vp_launch *launch, struct vp_tasks *tasks);
/* The recorder inherits the command's orphans, so that their CPU time can be read to the end. This
 * lets go of those that have ended. */
void vp_launch_reap(struct vp_launch *launch, struct vp_tasks *tasks);

int vp_launch_pid(const struct vp_launch *launch);
/* Lets it execute. False after an error, which it has reported. */
bool vp_launch_release(struct vp_launch *launch);

/* What to poll for output; -1 if there is none, or while the link has too much of it. */
int vp_launch_output_fd(const struct vp_launch *launch);
/* Passes on some output. Never blocks. */
void vp_launch_relay(struct vp_launch *launch);
