/* The motors come first. */
#pragma once

#include <stdbool.h>

/* Leaves any real-time class and negative nice value that the recorder inherited, and makes it the
 * first that the kernel kills for memory; unless it is to outlast the process that has used it up.
 */
void vp_priority_step_back(bool outlasts_hogs);

/* Makes sure that the recorder does not outrank a process with this nice value. */
void vp_priority_yield_to(int nice);
