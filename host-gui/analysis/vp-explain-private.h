/* Between the parts of vp-explain.h. */
#pragma once

#include "vp-climate.h"

/* All ticks of one loop, by start, and by zone whether the selection has it. */
typedef struct {
    const VpLoop *loop;
    const VpZone *const *ticks;
    const gboolean *is_selected;
} VpLoopTicks;

/* Fills `verdicts`. */
void vp_judge_loop(const VpWitness *witness, const VpClimate *climate, VpLoopTicks ticks,
                   VpExplainedLoop *loop);

/* Deadlocks, threads that are stuck, and inversions. */
void vp_alarms_add_waits(const VpWitness *witness, const VpSelection *selection, VpAlarms *alarms);

/* Fills `triggers`, once the loops and alarms are there. */
void vp_explain_triggers(VpExplanation *explanation);
/* VP_NONE where that is chance, as the place at which a thread lost its core is. */
guint32 vp_verdict_blamed_function(const VpTickVerdict *verdict);

/* Fills in its sentence and remarks. */
void vp_words_describe_group(const VpProfile *profile, const VpClimate *climate,
                             VpVerdictGroup *group);
char *vp_words_describe_loop(const VpProfile *profile, const VpExplainedLoop *loop);
/* "41 ms"; "3.214 s", from the recording's start; "logger (nice 5)", where the priority may be
 * NULL; and " in flush_log", or nothing. */
void vp_words_add_time(GString *text, guint64 ns);
void vp_words_add_moment(GString *text, const VpProfile *profile, guint64 time_ns);
void vp_words_add_thread(GString *text, const VpProfile *profile, guint32 thread,
                         const VpPriority *priority);
void vp_words_add_place(GString *text, const VpProfile *profile, guint32 function);
/* "logger slept in flush_log". */
void vp_words_add_doing(GString *text, const VpProfile *profile, const VpDoing *doing);
/* " for a mutex that logger held", or " for logger to end". The holder may be VP_NONE. */
void vp_words_add_awaited(GString *text, const VpProfile *profile, guint32 reason, guint32 holder,
                          const char *verb);
