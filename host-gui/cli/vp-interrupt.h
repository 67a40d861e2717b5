/* Ctrl-C, SIGTERM and SIGHUP as cancellables, from the first call of either function on. Until
 * then they end the program as usual. */
#pragma once

#include <gio/gio.h>

/* Cancelled by the first signal, and by the second. A third ends the program. */
GCancellable *vp_interrupt_first(void);
GCancellable *vp_interrupt_second(void);
