/* The command line of `vicprof-record record`. */
#pragma once

#include "vp-option-table.h"

#include <stdio.h>

struct vp_options {
    struct vp_record_request request; /* borrows from the arguments and the lists */
    vp_words arguments;               /* all of them, from the verb on */
    const char **lists;               /* the caller frees this */
    char error[256];
};

void vp_options_print_usage(FILE *out);

/* argv[0] is the verb. On failure `error` holds a sentence. */
bool vp_options_parse(struct vp_options *options, int argc, char **argv);

/* For people to read: what is recorded, and the whole command line. */
void vp_options_describe_target(const struct vp_options *options, char *text, size_t size);
void vp_options_describe_command(const struct vp_options *options, char *text, size_t size);
