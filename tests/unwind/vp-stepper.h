/* Runs a program under qemu-user one instruction at a time, through QEMU's stub for gdb, and keeps
 * its true stacks. Calls and returns are read from the registers alone, with no look at code. */
#pragma once

#include "vp-walk.h"

#include <glib.h>

typedef struct VpStepper VpStepper;

/* The program has one thread, and its stacks lie at least 256 KiB apart. Absolute paths are looked
 * up under `root` first. */
VpStepper *vp_stepper_new(enum vp_arch arch, const char *root, const char *program);
void vp_stepper_free(VpStepper *stepper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpStepper, vp_stepper_free)

/* Runs an instruction and gives the registers as a sample would. False once the program has ended,
 * which it must do with success. */
gboolean vp_stepper_step(VpStepper *stepper, struct vp_walk_state *state);

/* The return address of a call that is under way on the present stack, from the innermost; 0 past
 * the last. */
guint64 vp_stepper_return_address(const VpStepper *stepper, guint depth);

/* Returns how many bytes could be read. */
gsize vp_stepper_read(const VpStepper *stepper, guint64 runtime_addr, void *bytes, gsize size);
/* Returns the path of the file that is mapped there, which is empty for none; NULL for no mapping.
 */
char *vp_stepper_find_mapping(const VpStepper *stepper, guint64 runtime_addr,
                              struct vp_walk_mapping *mapping);
