/* The command line of `vicprof-record record` and `watch`. */
#pragma once

#include "vp-trigger.h"

#include <stdio.h>

struct vp_options {
    struct vp_record_request request; /* borrows from the arguments and the lists */
    vp_words arguments;               /* all of them, from the verb on */
    const char **lists;               /* the caller frees this */
    struct vp_trigger_choice triggers;
    char error[VP_TRIGGER_TEXT_SIZE];
};

void vp_options_print_usage(FILE *out);

/* argv[0] is the verb. On failure `error` holds a sentence. */
bool vp_options_parse(struct vp_options *options, int argc, char **argv);

/* For people to read: what is recorded, and the whole command line. */
void vp_options_describe_target(const struct vp_options *options, char *text, size_t size);
void vp_options_describe_command(const struct vp_options *options, char *text, size_t size);
