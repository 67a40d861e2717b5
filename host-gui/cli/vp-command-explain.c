#include "vp-commands.h"
#include "vp-console.h"
#include "vp-explain-report.h"
#include "vp-load.h"
#include "vp-options.h"

static gboolean json;

static const GOptionEntry entries[] = {
    VP_OPTION_FLAG("json", 0, &json, "Print one JSON object"),
    {0},
};

gboolean vp_command_explain(GStrv *args, GError **error)
{
    g_autoptr(GOptionContext) context =
        vp_options_new("FILE", "Says why each loop's late ticks were late, and who leaks memory.",
                       entries, VP_LOAD_OPTIONS, NULL);
    if (!vp_options_parse(context, args, error) || !vp_options_expect(*args, "FILE", error))
        return FALSE;
    g_autoptr(VpProfile) profile = vp_load_profile((*args)[1], error);
    g_autoptr(VpFilter) filter = profile ? vp_filter_options_apply(profile, error) : NULL;
    if (!filter)
        return FALSE;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(VpExplanation) explanation = vp_explanation_new(selection);
    g_autoptr(VpLocks) locks = vp_locks_new(selection);
    g_autoptr(GString) out = g_string_new(NULL);
    (json ? vp_explain_report_append_json : vp_explain_report_append)(out, explanation, locks);
    vp_console_warn_all(explanation->warnings);
    return vp_console_print(out, error);
}
