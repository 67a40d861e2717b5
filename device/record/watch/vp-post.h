/* The post of the one watch that a user may run on a machine: its lock, the state that it leaves
 * for those who ask, and its leave of the host that started it. */
#pragma once

#include "vp-catch.h"
#include "vp-store.h"
#include "vp-triggers.h"

/* Of saving a catch. It fits a pipe's buffer. */
struct vp_outcome {
    int error; /* 0 or a negative errno */
    bool is_repeat;
    char path[PATH_MAX];
};

struct vp_post;

/* Borrows the first two. NULL after an error, which it has reported. */
struct vp_post *vp_post_take(const struct vp_record_request *options,
                             struct vp_stream_writer *stream, const char *target);
/* Notes why the watch has ended. */
void vp_post_leave(struct vp_post *post);

/* Before anything else: goes on in a new process, which outlives the login. The first one exits
 * once that is on duty or has failed. Returns 0 or a negative errno. */
int vp_post_detach(void);
/* The watch runs, or waits for its process. Says so, and if it is detached, lets go of the host. */
void vp_post_go_on_duty(struct vp_post *post);

/* Makes a catch of the stream's history. Also for a copy of the process. */
void vp_post_save(const struct vp_post *post, const struct vp_batch *batch,
                  const struct vp_catch *facts, struct vp_outcome *outcome);
/* These are about to be saved. */
void vp_post_expect(struct vp_post *post, const struct vp_batch *batch);
/* Tells the host and the state what has become of them. */
void vp_post_report(struct vp_post *post, const struct vp_outcome *outcome);
