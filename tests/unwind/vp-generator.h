/* Seeded C code: a tree of functions with every kind of frame, which call into libc and are called
 * back. Each run of the tree takes the same paths. */
#pragma once

#include <glib.h>

/* Source that defines tree_NUMBER() and enter_NUMBER() of programs/trees.h. */
char *vp_generate_tree(GRand *rand, int number);
