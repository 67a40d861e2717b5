/* The motors come first. */
#pragma once

/* Leaves any real-time class and negative nice value that the recorder inherited, and makes it the
 * first that the kernel kills for memory. */
void vp_priority_step_back(void);

/* Makes sure that the recorder does not outrank a process with this nice value. */
void vp_priority_yield_to(int nice);
