/* What to record. Each row of vp-option-table.def is a field of the request, an option of the
 * recorder and of `vicprof record`, and perhaps a setting with its row in the window. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel's limit for the copy of a stack. */
#define VP_MAX_STACK_SIZE 65528

/* For `heap`: the recorder suits the distance between samples to the program. */
#define VP_HEAP_AUTOMATIC UINT64_MAX

/* NULL, or ends in NULL. */
typedef const char *const *vp_words;

enum vp_option_kind {
    VP_IS_FLAG,
    VP_IS_COUNT,
    VP_IS_SECONDS,
    VP_IS_TEXT,
    VP_IS_LIST, /* the option may be repeated */
};
#define VP_FIELD_FLAG bool
#define VP_FIELD_COUNT uint64_t
#define VP_FIELD_SECONDS double
#define VP_FIELD_TEXT const char *
#define VP_FIELD_LIST vp_words

/* Borrows its strings. A zeroed field leaves the choice to the recorder. */
struct vp_record_request {
#define VP_OPTION(kind, field, ...) VP_FIELD_##kind field;
#include "vp-option-table.def"
#undef VP_OPTION
    vp_words command; /* in place of processes or the whole system */
    bool is_watch;
};

/* How the window keeps and shows an option. A list is a text with commas. A count without a step is
 * a check button, which stands for the option alone, or else for its largest value. */
struct vp_option_setting {
    const char *key;   /* NULL if the window lacks the option */
    const char *label; /* NULL if the record bar has a widget of its own for it */
    const char *tooltip, *warning;
    const char *needs;   /* the key of a check button without which this one does nothing */
    const char *initial; /* where that is not the option's usual value, or false */
    unsigned least, most, step;
    bool adds_data; /* it goes under "Include", not under "Sampling" */
};

struct vp_option {
    enum vp_option_kind kind;
    size_t offset; /* in a request */
    const char *name;
    char letter;
    const char *value, *help;   /* as in "--name=VALUE  Help" */
    const char *usual;          /* what the recorder takes if it is not given */
    uint64_t least, most;       /* of a count */
    const char *usual_in_watch; /* where that is another */
    uint64_t alone;             /* of a count that may be given without its value; else 0 */
    bool recorder_only, watch_only;
    struct vp_option_setting setting;
};

/* Indices into the table, such as VP_ROW_period. */
enum {
#define VP_OPTION(kind, field, ...) VP_ROW_##field,
#include "vp-option-table.def"
#undef VP_OPTION
    VP_OPTION_COUNT,
    VP_OPTION_HELP_SIZE = 128,
};

extern const struct vp_option VP_OPTIONS[VP_OPTION_COUNT];

#define VP_EACH_OPTION(option)                                                                     \
    for (const struct vp_option *(option) = VP_OPTIONS; (option) < VP_OPTIONS + VP_OPTION_COUNT;   \
         (option)++)

static inline void *vp_option_field(const struct vp_option *option,
                                    const struct vp_record_request *request)
{
    return (char *)request + option->offset;
}

static inline const char *vp_option_usual(const struct vp_option *option, bool in_watch)
{
    return in_watch && option->usual_in_watch ? option->usual_in_watch : option->usual;
}

/* Writes its help with its usual value, and returns `text`. */
const char *vp_option_help(const struct vp_option *option, bool in_watch,
                           char text[VP_OPTION_HELP_SIZE]);
