#include "vp-check-report.h"

#include "vp-columns.h"
#include "vp-json.h"
#include "vp-percent.h"
#include "vp-zone-report.h"

static const struct {
    const char *option, *unit, *sign, *alignments, *headings;
} KINDS[VP_LIMIT_KIND_COUNT] = {
    [VP_LIMIT_SHARE] = {"max", "share", "%", "lrrll", "Verdict|Share|Budget|Pattern|Function"},
    [VP_LIMIT_HEAP] = {"max-heap", "bytes", "", "lrrll", "Verdict|Bytes|Budget|Pattern|Function"},
    [VP_LIMIT_TICK] = {"max-tick", "ms", " ms", "lrrll", "Verdict|Time|Budget|Percentile|Zone"},
    [VP_LIMIT_GAP] = {"max-gap", "ms", " ms", "lrrll", "Verdict|Gap|Budget|Percentile|Tick"},
    [VP_LIMIT_LATE] = {"max-late", "ticks", "", "lrrl", "Verdict|Late|Budget|Tick"},
    [VP_LIMIT_MISSED] = {"max-missed", "ticks", "", "lrrl", "Verdict|Missed|Budget|Tick"},
};

static char *word_amount(const VpLimit *limit, double amount)
{
    if (limit->kind == VP_LIMIT_SHARE)
        return g_strdup_printf("%.2f%%", vp_percent(amount / 100, 2));
    return g_strdup_printf(vp_limit_is_time(limit) ? "%.3f ms" : "%.0f", amount);
}

/* A lack that both selections have is told by that of the heap if `prefers_heap`. May be NULL. */
static const VpEvidence *find_evidence(const VpVerdicts *verdicts, VpLack lack,
                                       gboolean prefers_heap)
{
    const VpEvidence *both[] = {&verdicts->evidence, &verdicts->heap_evidence};
    for (int i = 0; i < 2; i++) {
        const VpEvidence *evidence = both[prefers_heap ? 1 - i : i];
        if ((evidence->lacks | evidence->cut) & VP_LACKS(lack))
            return evidence;
    }
    return NULL;
}

static char *word_reasons(const VpVerdicts *verdicts, const VpVerdict *verdict)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++) {
        const VpEvidence *evidence =
            find_evidence(verdicts, lack, verdict->limit->kind == VP_LIMIT_HEAP);
        g_autofree char *clause =
            evidence && verdict->lacks & VP_LACKS(lack) ? vp_evidence_word(evidence, lack) : NULL;
        if (clause)
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", clause);
    }
    const char *lacks = text->len ? text->str : NULL;
    return lacks ? g_strjoin("; ", lacks, verdict->doubt, NULL) : g_strdup(verdict->doubt);
}

/* May be NULL. */
static char *word_why(const VpVerdicts *verdicts, const VpVerdict *verdict)
{
    VpOutcome outcome = vp_verdict_outcome(verdict);
    if (outcome != VP_OUTCOME_UNKNOWN)
        return outcome == VP_OUTCOME_OVER && verdict->row ? vp_zone_row_word_trouble(verdict->row)
                                                          : NULL;
    g_autofree char *reasons = word_reasons(verdicts, verdict);
    g_autofree char *most = word_amount(verdict->limit, verdict->most);
    const char *unit = verdict->limit->kind == VP_LIMIT_HEAP ? " bytes" : "";
    return isfinite(verdict->most)
               ? g_strdup_printf("it may be up to %s%s, as %s", most, unit, reasons)
               : g_strdup_printf("it may be over, as %s", reasons);
}

static void add_cells(VpColumns *table, const VpVerdict *verdict)
{
    static const char *const OUTCOMES[] = {"ok", "UNKNOWN", "OVER"};
    const VpLimit *limit = verdict->limit;
    g_autofree char *value = word_amount(limit, verdict->value);
    vp_columns_add(table, limit->kind == VP_LIMIT_HEAP ? "%s|%s|%.0f%s" : "%s|%s|%.10g%s",
                   OUTCOMES[vp_verdict_outcome(verdict)], value, limit->budget,
                   KINDS[limit->kind].sign);
    if (vp_limit_is_time(limit))
        vp_columns_add(table, "p%g", limit->percentile);
    vp_columns_add(table, "%s", limit->subject);
    if (limit->pattern)
        vp_columns_add(table, "%s", verdict->function ? verdict->function : "(all that match)");
}

void vp_check_append_text(GString *out, const VpVerdicts *verdicts)
{
    for (VpLimitKind kind = 0; kind < VP_LIMIT_KIND_COUNT; kind++) {
        g_autoptr(VpColumns) table = vp_columns_new(KINDS[kind].alignments, KINDS[kind].headings);
        g_autoptr(GString) notes = g_string_new(NULL);
        gboolean has_rows = FALSE;
        for (guint i = 0; i < verdicts->all.len; i++) {
            const VpVerdict *verdict = &verdicts->all.at[i];
            if (verdict->limit->kind != kind)
                continue;
            has_rows = TRUE;
            add_cells(table, verdict);
            g_autofree char *why = word_why(verdicts, verdict);
            if (why)
                vp_append_line(notes, "%s: %s.", verdict->limit->subject, why);
        }
        if (!has_rows)
            continue;
        g_string_append(out, out->len ? "\n" : "");
        vp_columns_append(table, out);
        g_string_append(out, notes->str);
    }
}

static void add_verdict(JsonArray *list, const VpVerdicts *verdicts, const VpVerdict *verdict)
{
    static const char *const OUTCOMES[] = {"ok", "unknown", "over"};
    const VpLimit *limit = verdict->limit;
    g_autofree char *why = word_why(verdicts, verdict);
    JsonObject *object = vp_json_add_element(list);
    double scale = limit->kind == VP_LIMIT_SHARE ? 100 : 1;
    vp_json_set_text(object, "option", KINDS[limit->kind].option);
    vp_json_set_text(object, "subject", limit->subject);
    vp_json_set_text(object, "function", verdict->function);
    vp_json_set_number(object, "percentile", limit->percentile);
    vp_json_set_text(object, "verdict", OUTCOMES[vp_verdict_outcome(verdict)]);
    vp_json_set_text(object, "unit", KINDS[limit->kind].unit);
    vp_json_set_number(object, "value", verdict->value / scale);
    vp_json_set_number(object, "limit", limit->budget / scale);
    vp_json_set_number(object, "most", verdict->most / scale);
    vp_json_set_text(object, "why", why);
}

void vp_check_append_json(GString *out, const VpVerdicts *verdicts)
{
    JsonObject *root = json_object_new();
    json_object_set_boolean_member(root, "passed", vp_verdicts_pass(verdicts));
    JsonArray *list = vp_json_add_array(root, "verdicts");
    for (guint i = 0; i < verdicts->all.len; i++)
        add_verdict(list, verdicts, &verdicts->all.at[i]);
    JsonArray *lacks = vp_json_add_array(root, "lacks");
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++) {
        const VpEvidence *evidence = find_evidence(verdicts, lack, FALSE);
        if (!evidence)
            continue;
        g_autofree char *text = vp_evidence_word(evidence, lack);
        JsonObject *object = vp_json_add_element(lacks);
        vp_json_set_text(object, "code", vp_lack_code(lack));
        vp_json_set_text(object, "text", text);
    }
    vp_json_append_object(out, root);
}

char *vp_check_word_failure(const VpVerdicts *verdicts)
{
    guint over = 0, unknown = 0;
    const char *noun = "share";
    VpVerdict doubts = {0};
    for (guint i = 0; i < verdicts->all.len; i++) {
        const VpVerdict *verdict = &verdicts->all.at[i];
        VpOutcome outcome = vp_verdict_outcome(verdict);
        over += outcome == VP_OUTCOME_OVER;
        noun = outcome != VP_OUTCOME_OK && verdict->limit->kind != VP_LIMIT_SHARE ? "figure" : noun;
        if (outcome == VP_OUTCOME_UNKNOWN) {
            unknown++;
            doubts.limit = doubts.limit ? doubts.limit : verdict->limit;
            doubts.lacks |= verdict->lacks;
            doubts.doubt = doubts.doubt ? doubts.doubt : verdict->doubt;
        }
    }
    GString *text = g_string_new(NULL);
    if (over)
        g_string_printf(text, "%u %s%s over budget", over, noun, over == 1 ? " is" : "s are");
    if (unknown) {
        g_autofree char *reasons = word_reasons(verdicts, &doubts);
        g_string_append_printf(text, "%s%u %s%s may be over budget, as %s", over ? ". " : "",
                               unknown, noun, unknown == 1 ? "" : "s", reasons);
    }
    return g_string_free(text, text->len == 0);
}
