/* A command that is recorded from its first instruction. */
#pragma once

#include "vp-stream.h"

struct vp_command;

/* Starts a process that waits before it executes `argv`; call this before the recorder changes its
 * own priority and limits. With `detached`, the command gets no input and its output is relayed to
 * stderr; otherwise it shares the terminal. NULL after an error, which it has reported. */
struct vp_command *vp_command_new(char **argv, bool detached, struct vp_stream *stream);
/* Ends the command if it still runs, and says so if it failed by itself. */
void vp_command_finish(struct vp_command *command);

int vp_command_pid(const struct vp_command *command);
/* Lets it execute. False after an error, which it has reported. */
bool vp_command_release(struct vp_command *command);

/* What to poll for output, or -1. */
int vp_command_output_fd(const struct vp_command *command);
/* Passes on some output. Never blocks: what nobody reads is dropped. */
void vp_command_relay(struct vp_command *command);
