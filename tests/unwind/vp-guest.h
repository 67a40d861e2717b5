/* Recording on the virtual robot, with a sample possible at every instruction.
 *
 * QEMU usually takes an interrupt only between blocks. With -icount it cuts the block short where
 * the timer is due, and the host's load cannot starve the guest. VP_TEST_SINGLESTEP=1 single-steps
 * as well, which takes many times longer. */
#pragma once

#include "vp-document.h"
#include "vp-test.h"

/* The robot will have the two C libraries under /armhf and /armel, `programs` under /programs, and
 * `packages` (which may be NULL) laid over its root. */
void vp_guest_configure(const char *programs, const char *packages);

/* Records user code for a few seconds while a shell command runs, with further `options` for the
 * recorder. It writes a file, so that no deadline of a link applies. The host has none of the
 * binaries, so the stacks are the robot's own work until the document is reloaded with them. */
VpDocument *vp_guest_record(const char *options, const char *command);

/* Compiles with "gcc" or "clang" for a port's C library. The arguments are split as a shell would.
 */
void vp_guest_compile_text(const char *compiler, const char *port, const char *arguments);
#define vp_guest_compile(compiler, port, ...)                                                      \
    vp_guest_compile_text(compiler, port, vp_test_format(__VA_ARGS__))
