/* The stacks that a program really has. qemu-arm runs it and logs the registers before every
 * instruction; calls and returns are read from those alone, with no look at code or stack. */
#pragma once

#include "vp-elf-facts.h"

typedef struct VpTruth VpTruth;

/* `binaries` maps a binary's base name to its VpElfFacts, and is borrowed. Given an argument, the
 * program must print its /proc/self/maps. Absolute paths are looked up under `root` first. */
VpTruth *vp_truth_new(const char *root, const char *program, GHashTable *binaries);
void vp_truth_free(VpTruth *truth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpTruth, vp_truth_free)

/* A stack is text: its innermost function, then every return address going outwards. */
void vp_truth_append_frame(const VpTruth *truth, GString *stack, const char *binary_name,
                           guint32 file_offset);

gboolean vp_truth_has_stack(const VpTruth *truth, const char *stack);
/* Whether these are the inner frames of a true stack. */
gboolean vp_truth_has_inner_frames(const VpTruth *truth, const char *frames);

/* Whether the instruction before this one moved sp, as those of prologues and epilogues do. */
gboolean vp_truth_follows_sp_move(const VpTruth *truth, const char *binary_name,
                                  guint32 file_offset);
