#include "vp-verdict.h"

#include "vp-columns.h"
#include "vp-json.h"
#include "vp-percent.h"

#include <math.h>

static const struct {
    const char *option, *unit, *alignments, *headings;
} KINDS[VP_LIMIT_KIND_COUNT] = {
    [VP_LIMIT_SHARE] = {"max", "share", "lrrll", "Verdict|Share|Budget|Pattern|Function"},
    [VP_LIMIT_TICK] = {"max-tick", "ms", "lrrll", "Verdict|Time|Budget|Percentile|Zone"},
    [VP_LIMIT_GAP] = {"max-gap", "ms", "lrrll", "Verdict|Gap|Budget|Percentile|Tick"},
    [VP_LIMIT_LATE] = {"max-late", "ticks", "lrrl", "Verdict|Late|Budget|Tick"},
    [VP_LIMIT_MISSED] = {"max-missed", "ticks", "lrrl", "Verdict|Missed|Budget|Tick"},
};

static gboolean is_time(const VpVerdict *verdict)
{
    return verdict->kind == VP_LIMIT_TICK || verdict->kind == VP_LIMIT_GAP;
}

static const VpVerdict *verdict_at(const VpVerdicts *verdicts, guint index)
{
    return &g_array_index(verdicts->all, VpVerdict, index);
}

VpVerdicts *vp_verdicts_new(const VpSelection *selection)
{
    VpVerdicts verdicts = {vp_evidence_of(selection), g_array_new(FALSE, FALSE, sizeof(VpVerdict))};
    return g_memdup2(&verdicts, sizeof verdicts);
}

void vp_verdicts_free(VpVerdicts *verdicts)
{
    for (guint i = 0; i < verdicts->all->len; i++)
        g_free(verdict_at(verdicts, i)->why);
    g_array_unref(verdicts->all);
    g_free(verdicts);
}

static char *word_amount(const VpVerdict *verdict, double amount)
{
    if (verdict->kind == VP_LIMIT_SHARE)
        return g_strdup_printf("%.2f%%", vp_percent(amount / 100, 2));
    return is_time(verdict) ? g_strdup_printf("%.3f ms", amount) : g_strdup_printf("%.0f", amount);
}

static char *word_reasons(const VpVerdicts *verdicts, const VpVerdict *verdict)
{
    VpEvidence evidence = verdicts->evidence;
    evidence.lacks |= evidence.cut;
    g_autofree char *lacks = vp_evidence_word_all(&evidence, verdict->lacks);
    return lacks ? g_strjoin("; ", lacks, verdict->doubt, NULL) : g_strdup(verdict->doubt);
}

void vp_verdicts_add(VpVerdicts *verdicts, VpVerdict verdict)
{
    if (vp_verdict_outcome(&verdict) == VP_OUTCOME_UNKNOWN) {
        g_autofree char *reasons = word_reasons(verdicts, &verdict);
        g_autofree char *most = word_amount(&verdict, verdict.most);
        verdict.why = isfinite(verdict.most)
                          ? g_strdup_printf("it may be up to %s, as %s", most, reasons)
                          : g_strdup_printf("it may be over, as %s", reasons);
    }
    g_array_append_val(verdicts->all, verdict);
}

static void add_cells(VpColumns *table, const VpVerdict *verdict)
{
    static const char *const OUTCOMES[] = {"ok", "UNKNOWN", "OVER"};
    g_autofree char *value = word_amount(verdict, verdict->value);
    vp_columns_add(table, "%s", OUTCOMES[vp_verdict_outcome(verdict)]);
    vp_columns_add(table, "%s", value);
    vp_columns_add(table, "%.10g%s", verdict->limit,
                   verdict->kind == VP_LIMIT_SHARE ? "%"
                   : is_time(verdict)              ? " ms"
                                                   : "");
    if (is_time(verdict))
        vp_columns_add(table, "p%g", verdict->percentile);
    vp_columns_add(table, "%s", verdict->subject);
    if (verdict->kind == VP_LIMIT_SHARE)
        vp_columns_add(table, "%s", verdict->function ? verdict->function : "(all that match)");
}

void vp_verdicts_append_text(GString *out, const VpVerdicts *verdicts)
{
    for (VpLimitKind kind = 0; kind < VP_LIMIT_KIND_COUNT; kind++) {
        g_autoptr(VpColumns) table = vp_columns_new(KINDS[kind].alignments);
        g_autoptr(GString) notes = g_string_new(NULL);
        gboolean has_rows = FALSE;
        vp_columns_add_list(table, KINDS[kind].headings);
        for (guint i = 0; i < verdicts->all->len; i++) {
            const VpVerdict *verdict = verdict_at(verdicts, i);
            if (verdict->kind != kind)
                continue;
            has_rows = TRUE;
            add_cells(table, verdict);
            if (verdict->why)
                vp_append_line(notes, "%s: %s.", verdict->subject, verdict->why);
        }
        if (!has_rows)
            continue;
        g_string_append(out, out->len ? "\n" : "");
        vp_columns_append(table, out);
        g_string_append(out, notes->str);
    }
}

static void add_verdict(JsonArray *list, const VpVerdict *verdict)
{
    static const char *const OUTCOMES[] = {"ok", "unknown", "over"};
    JsonObject *object = vp_json_add_element(list);
    double scale = verdict->kind == VP_LIMIT_SHARE ? 100 : 1;
    vp_json_set_text(object, "option", KINDS[verdict->kind].option);
    vp_json_set_text(object, "subject", verdict->subject);
    vp_json_set_text(object, "function", verdict->function);
    vp_json_set_number(object, "percentile", is_time(verdict) ? verdict->percentile : NAN);
    vp_json_set_text(object, "verdict", OUTCOMES[vp_verdict_outcome(verdict)]);
    vp_json_set_text(object, "unit", KINDS[verdict->kind].unit);
    vp_json_set_number(object, "value", verdict->value / scale);
    vp_json_set_number(object, "limit", verdict->limit / scale);
    vp_json_set_number(object, "most", verdict->most / scale);
    vp_json_set_text(object, "why", verdict->why);
}

void vp_verdicts_append_json(GString *out, const VpVerdicts *verdicts)
{
    JsonObject *root = json_object_new();
    json_object_set_boolean_member(root, "passed", vp_verdicts_pass(verdicts, NULL));
    JsonArray *list = vp_json_add_array(root, "verdicts");
    for (guint i = 0; i < verdicts->all->len; i++)
        add_verdict(list, verdict_at(verdicts, i));
    JsonArray *lacks = vp_json_add_array(root, "lacks");
    for (VpLack lack = 0; lack < VP_LACK_COUNT; lack++) {
        if (!((verdicts->evidence.lacks | verdicts->evidence.cut) & VP_LACKS(lack)))
            continue;
        g_autofree char *text = vp_evidence_word(&verdicts->evidence, lack);
        JsonObject *object = vp_json_add_element(lacks);
        vp_json_set_text(object, "code", vp_lack_code(lack));
        vp_json_set_text(object, "text", text);
    }
    vp_json_append_object(out, root);
}

gboolean vp_verdicts_pass(const VpVerdicts *verdicts, GError **error)
{
    guint over = 0, unknown = 0;
    const char *noun = "share";
    VpVerdict doubts = {0};
    for (guint i = 0; i < verdicts->all->len; i++) {
        const VpVerdict *verdict = verdict_at(verdicts, i);
        VpOutcome outcome = vp_verdict_outcome(verdict);
        over += outcome == VP_OUTCOME_OVER;
        noun = outcome != VP_OUTCOME_OK && verdict->kind != VP_LIMIT_SHARE ? "figure" : noun;
        if (outcome == VP_OUTCOME_UNKNOWN) {
            unknown++;
            doubts.lacks |= verdict->lacks;
            doubts.doubt = doubts.doubt ? doubts.doubt : verdict->doubt;
        }
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (over)
        g_string_printf(text, "%u %s%s over budget", over, noun, over == 1 ? " is" : "s are");
    if (unknown) {
        g_autofree char *reasons = word_reasons(verdicts, &doubts);
        g_string_append_printf(text, "%s%u %s%s may be over budget, as %s", over ? ". " : "",
                               unknown, noun, unknown == 1 ? "" : "s", reasons);
    }
    if (text->len)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, text->str);
    return text->len == 0;
}
