/* An explanation as a list's rows: a catch's triggers, the alarms, then each loop with its groups
 * of verdicts, then what the recording lacks. Frozen once made. Its texts are printable. */
#pragma once

#include "vp-explain.h"
#include "vp-moment.h"

typedef enum {
    VP_VERDICT_ROW_TRIGGER,
    VP_VERDICT_ROW_ALARM,
    VP_VERDICT_ROW_LATE_LOOP,
    VP_VERDICT_ROW_GROUP,
    VP_VERDICT_ROW_MORE, /* stands for the loop's minor groups, which follow it */
    VP_VERDICT_ROW_HEALTHY_LOOP,
    VP_VERDICT_ROW_NOTE,
} VpVerdictRowKind;

typedef struct {
    VpVerdictRowKind kind;
    char *text;
    char *notes; /* one a line; may be empty */
    const VpExplainedLoop *loop;
    const VpVerdictGroup *group;
    gboolean is_minor; /* a group that is left out until the user asks for more */
    gboolean has_moment;
    VpMoment worst;
} VpVerdictRow;

typedef struct {
    VpExplanation *explanation;
    VP_TABLE(VpVerdictRow) rows;
    guint64 ticks, late;
    guint32 late_loops;
} VpVerdictRows;

VpVerdictRows *vp_verdict_rows_new(const VpSelection *selection);
void vp_verdict_rows_free(VpVerdictRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpVerdictRows, vp_verdict_rows_free)

/* The row that has the moment: `preferred` if that does, else its group's or alarm's, or VP_NONE. A
 * healthy loop has the moment NULL. */
guint32 vp_verdict_rows_find(const VpVerdictRows *rows, const VpMoment *moment, guint32 preferred);

/* "12 late ticks in 2 of 5 loops" */
char *vp_verdict_rows_summarize(const VpVerdictRows *rows);
/* What a catch was made for, else the worst alarm, else the worst loop with its worst cause. NULL
 * if all is well. */
char *vp_verdict_rows_word_worst(const VpVerdictRows *rows);
