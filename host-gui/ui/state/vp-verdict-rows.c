#include "vp-verdict-rows.h"

#include "vp-row-text.h"
#include "vp-text.h"
#include "vp-thinning.h"

enum {
    MOST_FRAMES = 7,
    MAJOR_GROUPS = 3, /* more of one loop's would push the other loops out of sight */
};

static void add_row(VpVerdictRows *rows, VpVerdictRow row, const char *text, char *notes)
{
    row.text = vp_row_line(text);
    row.notes = notes ?: g_strdup("");
    vp_table_add(rows->rows, row);
}

static char *word_pace(const VpProfile *profile, const VpExplainedLoop *explained)
{
    const VpLoop *loop = &profile->loops.at[explained->loop];
    const VpZoneKind *kind = &profile->zone_kinds.at[loop->kind];
    g_autofree char *name = vp_row_line(kind->name);
    g_autofree char *budget = vp_text_duration((double)kind->budget_ns);
    g_autofree char *jitter = vp_text_duration((double)explained->jitter_ns);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Thread %d · ", profile->threads.at[explained->thread].tid);
    g_string_append(text, kind->flags & VP_ZONE_IS_FOUND ? "from waits" : name);
    if (kind->budget_ns)
        g_string_append_printf(text, " · budget %s", budget);
    if (loop->period_ns)
        g_string_append_printf(text, " · jitter %s", jitter);
    return g_string_free(text, FALSE);
}

static void add_more(VpVerdictRows *rows, VpVerdictRow row)
{
    guint64 late = 0;
    for (guint32 i = MAJOR_GROUPS; i < row.loop->groups.len; i++)
        late += row.loop->groups.at[i].verdicts.len;
    g_autofree char *count = vp_text_count(late);
    g_autofree char *causes = vp_text_counted(row.loop->groups.len - MAJOR_GROUPS, "other cause");
    g_autofree char *text = g_strdup_printf("%s more, with %s", count, causes);
    row.kind = VP_VERDICT_ROW_MORE;
    add_row(rows, row, text, NULL);
}

static void add_loop(VpVerdictRows *rows, const VpExplainedLoop *loop)
{
    const VpProfile *profile = rows->explanation->selection->profile;
    VpVerdictRow row = {VP_VERDICT_ROW_HEALTHY_LOOP, .loop = loop};
    if (loop->groups.len) {
        row.kind = VP_VERDICT_ROW_LATE_LOOP;
        row.has_moment = TRUE;
        row.worst = vp_moment_of_zone(profile, loop->groups.at[0].verdicts.at[0]->zone);
    }
    add_row(rows, row, loop->headline, word_pace(profile, loop));
    row.kind = VP_VERDICT_ROW_GROUP;
    for (guint32 i = 0; i < loop->groups.len; i++) {
        row.group = &loop->groups.at[i];
        row.worst = vp_moment_of_zone(profile, row.group->verdicts.at[0]->zone);
        if (i == MAJOR_GROUPS && loop->groups.len > MAJOR_GROUPS + 1) {
            add_more(rows, row);
            row.is_minor = TRUE;
        }
        add_row(rows, row, row.group->sentence, vp_row_lines(row.group->remarks));
    }
    rows->ticks += loop->ticks;
    rows->late += loop->verdicts.len;
    rows->late_loops += loop->verdicts.len > 0;
}

static char *word_last_stack(const VpProfile *profile, guint32 stack)
{
    GString *text = g_string_new(NULL);
    for (guint count = 0; stack != VP_NONE && count < MOST_FRAMES;
         stack = profile->stacks.at[stack].parent) {
        g_autofree char *frame = vp_last_frame_describe(profile, stack, FALSE);
        g_autofree char *line = frame ? vp_row_line(frame) : NULL;
        if (line)
            g_string_append_printf(text, "%s%s", count++ ? "\n" : "", line);
    }
    return g_string_free(text, FALSE);
}

/* Other late ticks than the chief one are among their loops' rows. */
static void add_triggers(VpVerdictRows *rows)
{
    const VpProfile *profile = rows->explanation->selection->profile;
    for (guint32 i = 0; i < rows->explanation->triggers.len; i++) {
        const VpExplainedTrigger *trigger = &rows->explanation->triggers.at[i];
        g_autofree char *text = g_strconcat(i ? "Also: " : "Caught: ", trigger->sentence,
                                            *trigger->finding ? " " : "", trigger->finding, NULL);
        VpVerdictRow row = {VP_VERDICT_ROW_TRIGGER, .has_moment = TRUE,
                            .worst = vp_moment_of_trigger(profile, trigger)};
        if (!i || !trigger->verdict)
            add_row(rows, row, text, word_last_stack(profile, trigger->last_stack));
    }
}

static void add_alarms(VpVerdictRows *rows)
{
    const VpExplanation *explanation = rows->explanation;
    guint minor = 0;
    for (guint32 i = 0; i < explanation->alarms.len; i++) {
        const VpAlarm *alarm = &explanation->alarms.at[i];
        VpVerdictRow row = {VP_VERDICT_ROW_ALARM, .has_moment = TRUE,
                            .worst = vp_moment_of_alarm(explanation->selection->profile, alarm)};
        minor += alarm->is_minor;
        if (!alarm->is_minor)
            add_row(rows, row, alarm->sentence, NULL);
    }
    if (!minor)
        return;
    g_autofree char *more = vp_text_counted(minor, "more priority inversion");
    g_autofree char *text = g_strdup_printf("%s. Choose a thread or a time to see %s.", more,
                                            minor > 1 ? "them" : "it");
    add_row(rows, (VpVerdictRow){VP_VERDICT_ROW_NOTE}, text, NULL);
}

VpVerdictRows *vp_verdict_rows_new(const VpSelection *selection)
{
    VpVerdictRows *rows = g_new0(VpVerdictRows, 1);
    const VpExplanation *explanation = rows->explanation = vp_explanation_new(selection);
    add_triggers(rows);
    add_alarms(rows);
    for (guint32 i = 0; i < explanation->loops.len; i++)
        add_loop(rows, &explanation->loops.at[i]);
    for (guint32 i = 0; i < selection->profile->notices.len; i++) {
        const VpNotice *notice = &selection->profile->notices.at[i];
        if (g_str_equal(notice->code, VP_NOTICE_THINNED))
            add_row(rows, (VpVerdictRow){VP_VERDICT_ROW_NOTE}, notice->message, NULL);
    }
    for (guint i = 0; i < explanation->warnings->len; i++)
        add_row(rows, (VpVerdictRow){VP_VERDICT_ROW_NOTE}, explanation->warnings->pdata[i], NULL);
    if (explanation->hint)
        add_row(rows, (VpVerdictRow){VP_VERDICT_ROW_NOTE}, explanation->hint, NULL);
    return rows;
}

void vp_verdict_rows_free(VpVerdictRows *rows)
{
    for (guint32 i = 0; i < rows->rows.len; i++) {
        g_free(rows->rows.at[i].text);
        g_free(rows->rows.at[i].notes);
    }
    g_free(rows->rows.at);
    vp_explanation_unref(rows->explanation);
    g_free(rows);
}

static gboolean has(const VpVerdictRow *row, const VpMoment *moment, const VpVerdictPlace *place)
{
    if (row->kind == VP_VERDICT_ROW_TRIGGER || row->kind == VP_VERDICT_ROW_ALARM)
        return vp_moment_equal(&row->worst, moment);
    return place->loop && row->kind != VP_VERDICT_ROW_MORE &&
           (row->group ? row->group == place->group : row->loop == place->loop);
}

guint32 vp_verdict_rows_find(const VpVerdictRows *rows, const VpMoment *moment, guint32 preferred)
{
    if (!moment)
        return preferred < rows->rows.len && !rows->rows.at[preferred].has_moment ? preferred
                                                                                  : VP_NONE;
    VpVerdictPlace place = vp_moment_find_verdict(moment, rows->explanation);
    if (preferred < rows->rows.len && has(&rows->rows.at[preferred], moment, &place))
        return preferred;
    for (guint32 i = 0; i < rows->rows.len; i++) {
        const VpVerdictRow *row = &rows->rows.at[i];
        if (row->kind != VP_VERDICT_ROW_LATE_LOOP && has(row, moment, &place))
            return i;
    }
    return VP_NONE;
}

char *vp_verdict_rows_summarize(const VpVerdictRows *rows)
{
    g_autofree char *loops = vp_text_counted(rows->explanation->loops.len, "loop");
    g_autofree char *ticks = vp_text_counted(rows->ticks, "tick");
    g_autofree char *late = vp_text_counted(rows->late, "late tick");
    if (!rows->explanation->loops.len)
        return g_strdup("No loop was found");
    if (!rows->late)
        return g_strdup_printf("None of %s was late", ticks);
    return rows->late_loops < rows->explanation->loops.len
               ? g_strdup_printf("%s in %u of %s", late, rows->late_loops, loops)
               : g_strdup_printf("%s in %s", late, loops);
}

char *vp_verdict_rows_word_worst(const VpVerdictRows *rows)
{
    const VpVerdictRow *first = rows->rows.at;
    if (!rows->rows.len || !first->has_moment)
        return NULL;
    return first->loop ? g_strdup_printf("%s. %s.", first[0].text, first[1].text)
                       : g_strdup(first->text);
}
