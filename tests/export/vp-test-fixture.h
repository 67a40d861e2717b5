/* Profiles with known contents, for tests of exports, reports and commands. */
#pragma once

#include "vp-selection.h"
#include "vp-test.h"

/* The stack of these functions, outermost first and NULL-terminated, in /anki/bin/vic-engine. A
 * name may start with "i:" for an inlined function, "l:" for libc or "k:" for the kernel. The n-th
 * function met is declared on line 10 n of `source`, and runs on the line after that. */
guint32 vp_test_add_stack(VpProfile *profile, const char *source, const char *const *names);

/* Process 100, a sample each millisecond. Of cpu-clock, 75 samples with a period of 100,000 in all:
 *
 *   engine  100   30 x 1000   main  tick()  plan(int, int)
 *                 20 x 1000   main  tick()  see()  blur (inlined)
 *                  5 x 2000   main  tick()
 *                 10 x 1000   main  tick()  write (libc)  sys_write (kernel)
 *   worker  101   10 x 3000   run  walk  walk  walk
 *
 * Of off-cpu, two waits of 5 ms in the worker: run  poll (libc). Three samples were lost. */
VpProfile *vp_test_known_profile(const char *source);

/* A second of process 100, in which cpu-clock counted 1000 ms:
 *
 *   engine           100   400 x  1 ms   main  plan
 *                           20 x 10 ms   [unsampled], from 0.8 s on
 *   worker           101   100 x  3 ms   run  walk, weighted up for a gap
 *   [ended threads]   -1    10 x 10 ms   [unsampled], in the first 0.1 s */
VpProfile *vp_test_gapped_profile(void);

/* NULL-terminated. Each is the name of a function, its source file, its binary and its thread in
 * the awkward profile, which has i + 1 samples of "main" calling the i-th. */
extern const char *const vp_test_awkward_names[];
VpProfile *vp_test_awkward_profile(void);

/* Exports to a file in the test's folder, by its extension, and returns the path. */
const char *vp_test_export(const VpProfile *profile, const char *name);

/* The lines, sorted, with the counts at their ends added up where the rest is the same. */
char *vp_test_sum_lines(const char *text);

/* In the pattern, ^ and $ match at each line. */
void vp_assert_matches(const char *text, const char *pattern);
