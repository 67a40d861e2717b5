/* The waits of threads that are not followed during a storm. */
#pragma once

#include "vp-ring-reader.h"

/* Looks at each such thread, and writes what is new of the waits that it finds. Returns the
 * CPU time that this took. */
uint64_t vp_estimates_look(struct vp_ring_reader *reader, const struct vp_ring_reader_parts *parts);

/* Gives the sample of one of the thread's switches a time and a length. False if none is owed. */
bool vp_estimates_claim(struct vp_thread *thread, struct vp_sample *sample);
