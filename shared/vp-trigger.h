/* What makes a watch save a catch: reading --on, and putting a trigger into words. */
#pragma once

#include "vp-kinds.h"
#include "vp-option-table.h"

enum {
    VP_TRIGGER_TEXT_SIZE = 256
};

/* The user's own triggers always count. A bound of 0 is off. */
struct vp_trigger_choice {
    bool late, exit;
    double late_ms; /* the least lateness that counts */
    double cpu_percent, memory_mb, temperature_c;
};

/* Each of `lists` may have commas. On failure `error` holds a sentence without its full stop. */
bool vp_trigger_choose(struct vp_trigger_choice *choice, vp_words lists,
                       char error[VP_TRIGGER_TEXT_SIZE]);

/* One word, as in the names of catches and in JSON. */
const char *vp_trigger_kind_name(enum vp_trigger_kind kind);
/* "vic-engine (812) crashed with SIGSEGV". Returns `text`, which may be cut within a character. */
const char *vp_trigger_describe(const struct vp_trigger_entry *trigger,
                                char text[VP_TRIGGER_TEXT_SIZE]);

static inline bool vp_trigger_is_ending(const struct vp_trigger_entry *trigger)
{
    return trigger->kind <= VP_TRIGGER_EXIT;
}

/* Whether it is the one signal by which a program's own fault ends it. */
bool vp_trigger_signal_is_crash(int signal);

/* The one that a catch is named after and opens at: of the gravest kind, the worst, else the first.
 * NULL if there is none. */
const struct vp_trigger_entry *vp_trigger_find_chief(const struct vp_trigger_entry *triggers,
                                                     size_t count);
