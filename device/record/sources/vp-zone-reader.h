/* Copies one process's zones and counters from its rings to the stream. */
#pragma once

#include "vp-source.h"

struct vp_zone_reader;

/* Has the process record its zones. Returns 0, or an error of vp_zone_peer_open(). */
int vp_zone_reader_open(struct vp_zone_reader **reader, struct vp_context *context, int pid);
/* Has it stop, unless another recorder reads them too. */
void vp_zone_reader_close(struct vp_zone_reader *reader);

int vp_zone_reader_pid(const struct vp_zone_reader *reader);
/* Looks, and remembers what it saw. */
bool vp_zone_reader_is_alive(struct vp_zone_reader *reader);
/* When it was first seen to have died with a thread in its lanes, or 0. */
uint64_t vp_zone_reader_died_unawares(const struct vp_zone_reader *reader);

/* To be called every second at least. Returns how full the fullest ring was, in percent. */
unsigned vp_zone_reader_drain(struct vp_zone_reader *reader);
/* For a watch's new segment. */
void vp_zone_reader_keep(const struct vp_zone_reader *reader);
/* The last drain, which adds the runs that are open, and says how long each thread lived. */
void vp_zone_reader_finish(struct vp_zone_reader *reader);
