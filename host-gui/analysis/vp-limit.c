#include "vp-limit.h"

#include <math.h>

/* Where a number that is not negative ends, or NULL. */
static const char *take_number(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end != text && isfinite(*number) && *number >= 0 ? end : NULL;
}

/* These return where the subject ends, or NULL. */
static const char *parse_share(const char *text, VpLimit *limit)
{
    const char *equals = strrchr(text, '=');
    const char *rest = equals && equals != text ? take_number(equals + 1, &limit->budget) : NULL;
    return rest && (!*rest || g_str_equal(rest, "%")) ? equals : NULL;
}

static const char *parse_size(const char *text, VpLimit *limit)
{
    static const struct {
        const char *suffix;
        double bytes;
    } UNITS[] = {{"", 1},       {"B", 1},        {"K", 0x1p10},   {"M", 0x1p20},
                 {"G", 0x1p30}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                 {"kB", 1e3},   {"MB", 1e6},     {"GB", 1e9}};
    const char *equals = strrchr(text, '=');
    const char *rest = equals && equals != text ? take_number(equals + 1, &limit->budget) : NULL;
    for (gsize i = 0; rest && i < G_N_ELEMENTS(UNITS); i++) {
        if (g_ascii_strcasecmp(rest, UNITS[i].suffix) == 0) {
            limit->budget = floor(limit->budget * UNITS[i].bytes);
            return limit->budget < 0x1p64 ? equals : NULL;
        }
    }
    return NULL;
}

static const char *parse_time(const char *text, VpLimit *limit)
{
    const char *colon = strrchr(text, ':');
    const char *rest = colon && colon[1] == 'p' ? take_number(colon + 2, &limit->percentile) : NULL;
    rest = rest && *rest == '=' ? take_number(rest + 1, &limit->budget) : NULL;
    return rest && !*rest && limit->percentile <= 100 ? colon : NULL;
}

static const char *parse_count(const char *text, VpLimit *limit)
{
    const char *equals = strrchr(text, '=');
    guint64 count = 0;
    gboolean found =
        equals && g_ascii_string_to_unsigned(equals + 1, 10, 0, G_MAXINT64, &count, NULL);
    limit->budget = (double)count;
    return found ? equals : NULL;
}

VpLimit *vp_limit_parse(VpLimitKind kind, const char *text, GError **error)
{
    static const struct Form {
        const char *(*parse)(const char *text, VpLimit *limit);
        const char *noun, *spelling;
    } SHARE = {parse_share, "budget", "PATTERN=PERCENT, such as 'Vision::Update=25'"},
      SIZE = {parse_size, "limit on the heap", "PATTERN=BYTES, such as 'Vision::=4M' or '*=100M'"},
      TIME = {parse_time, "limit on a tick", "NAME:pPERCENTILE=MS, such as 'CozmoEngine:p99=60'"},
      COUNT = {parse_count, "limit on a tick", "NAME=COUNT, such as 'CozmoEngine=3'"};
    g_autoptr(VpLimit) limit = g_memdup2(&(VpLimit){kind, .percentile = NAN}, sizeof *limit);
    struct Form form = kind == VP_LIMIT_SHARE    ? SHARE
                       : kind == VP_LIMIT_HEAP   ? SIZE
                       : vp_limit_is_time(limit) ? TIME
                                                 : COUNT;
    const char *end = form.parse(text, limit);
    if (!end) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "'%s' is no %s. Write %s",
                    text, form.noun, form.spelling);
        return NULL;
    }
    limit->subject = g_utf8_make_valid(text, end - text);
    g_autoptr(GError) problem = NULL;
    if (kind == VP_LIMIT_SHARE || kind == VP_LIMIT_HEAP)
        limit->pattern =
            g_regex_new(vp_limit_is_on_all(limit) ? "" : limit->subject, 0, 0, &problem);
    if (problem)
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, problem->message);
    return problem ? NULL : g_steal_pointer(&limit);
}

void vp_limit_free(VpLimit *limit)
{
    g_clear_pointer(&limit->pattern, g_regex_unref);
    g_free(limit->subject);
    g_free(limit);
}

void vp_verdicts_clear(VpVerdicts *verdicts)
{
    g_free(verdicts->all.at);
}

gboolean vp_verdicts_pass(const VpVerdicts *verdicts)
{
    for (guint32 i = 0; i < verdicts->all.len; i++)
        if (vp_verdict_outcome(&verdicts->all.at[i]) != VP_OUTCOME_OK)
            return FALSE;
    return TRUE;
}
