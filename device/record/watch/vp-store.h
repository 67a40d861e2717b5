/* A watch's files: its catches, its lock and its state. */
#pragma once

#include "vp-alloc.h"
#include "vp-buffer.h"

#include <limits.h>
#include <signal.h>

/* What `vicprof watch --snapshot` sends the watch. Anyone else sends SIGUSR1. */
#define VP_SNAPSHOT_SIGNAL SIGUSR2

enum {
    VP_FOLDER_SIZE = PATH_MAX - NAME_MAX - 2
};

/* Root has two folders. Another user has one, which stands for both. */
struct vp_store {
    char lasting[VP_FOLDER_SIZE];
    char fleeting[VP_FOLDER_SIZE]; /* in memory. It also has the lock and the state */
};

struct vp_stored_catch {
    char *path;
    uint64_t size;
};
typedef VP_ARRAY(struct vp_stored_catch) vp_catch_list;

struct vp_quota {
    uint64_t count, bytes;
};

/* `home` may be NULL. Makes no folder. */
void vp_store_find(struct vp_store *store, const char *home);

/* By their names, which is the oldest first. */
vp_catch_list vp_store_list(const struct vp_store *store);
void vp_catch_list_clear(vp_catch_list *list);
#define VP_AUTO_CATCHES __attribute__((cleanup(vp_catch_list_clear))) vp_catch_list

/* Of the catches that are named for this kind of trigger. */
unsigned vp_store_count(const struct vp_store *store, const char *kind);
/* Whether one more catch of this size is within the quota. */
bool vp_store_allows(const struct vp_store *store, struct vp_quota quota, uint64_t size);
/* Saves it whole or not at all, in the preferred folder or else the other. Returns 0,
 * -ENOSPC where a disk is nearly full, or another negative errno. */
int vp_store_save(const struct vp_store *store, const char *name, const struct vp_buffer *bytes,
                  bool prefers_lasting, char path[PATH_MAX]);
/* Only a catch can be removed, by its name. One that is not there is no error. */
int vp_store_remove(const struct vp_store *store, const char *name);

/* A descriptor that makes this process the watch until it is closed, -EBUSY if another is, or
 * another negative errno. Removes what a watch left half written. */
int vp_store_lock(const struct vp_store *store);
/* The pid of the watch that runs, or 0. Not for that process itself, which would lose its lock. */
int vp_store_watcher(const struct vp_store *store);

/* The state is chunks of INFO, for whoever asks after the watch. */
void vp_store_write_state(const struct vp_store *store, const struct vp_buffer *chunks);
void vp_store_read_state(const struct vp_store *store, struct vp_buffer *chunks);

/* Unless a watch runs, removes all but the catches. */
void vp_store_tidy(const struct vp_store *store);
