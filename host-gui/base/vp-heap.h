/* Sets malloc up for profiles, which are arrays of many megabytes that are read at random. */
#pragma once

/* Call it once, at the start. */
void vp_heap_set_up(void);
