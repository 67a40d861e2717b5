/* Holds what vicprof says of a recording against the planted program's truth. */
#pragma once

#include <glib.h>

typedef struct {
    guint right, unsure, missed, wrong;
} Tally;

/* Over any number of recordings. */
typedef struct {
    gboolean has_prompt_timers; /* as no hypervisor or emulator holds them up */
    Tally planted;
    Tally bystanders;    /* late as their core was taken by what was planted for another loop */
    GHashTable *kinds;   /* a Tally for each kind of plant */
    guint false_alarms;  /* verdicts on punctual ticks of loops that had late ones too */
    guint drowned;       /* plants that made no tick late, or that noise outweighed */
    guint unexplained;   /* late ticks without a plant, whose cause the program cannot tell */
    guint misled;        /* verdicts on a turn that the kernel withheld from perf too */
    guint loops, ticks;  /* of steady loops */
    guint healthy_loops; /* that were never late */
    guint deadlocks;
    guint threads, out_of_bounds; /* those whose ready time is not what the kernel says */
    GString *faults;              /* all else that was untrue */
} Score;

Score score_new(void);
void score_clear(Score *score);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Score, score_clear)

static inline guint tally_total(const Tally *tally)
{
    return tally->right + tally->unsure + tally->missed + tally->wrong;
}

static inline void tally_add(Tally *sum, Tally more)
{
    *sum = (Tally){sum->right + more.right, sum->unsure + more.unsure, sum->missed + more.missed,
                   sum->wrong + more.wrong};
}

/* The folder holds "truth" and "run.vprof". `symfs` are the options that find the names. */
void judge_recording(Score *score, const char *folder, const char *symfs);
