#include "vp-function-name.h"

#include "vp-text.h"

typedef enum {
    FIT_NONE,
    FIT_WITHOUT_SCOPE,
    FIT_WITHOUT_PARAMETERS,
    FIT_EXACT,
} Fit;

static Fit fit_of(const VpFunction *function, const char *name)
{
    if (g_str_equal(function->name, name) || g_str_equal(function->raw_name, name))
        return FIT_EXACT;
    if (g_str_has_prefix(function->name, name) && function->name[strlen(name)] == '(')
        return FIT_WITHOUT_PARAMETERS;
    g_autofree char *short_name = vp_text_short_name(function->name);
    g_autoptr(GString) plain = g_string_new(short_name);
    g_string_replace(plain, "<…>", "", 0);
    for (const char *rest = plain->str; rest; rest = vp_text_drop_scope(rest))
        if (g_str_equal(rest, name))
            return rest == plain->str ? FIT_WITHOUT_PARAMETERS : FIT_WITHOUT_SCOPE;
    return FIT_NONE;
}

GArray *vp_function_name_find(const VpProfile *profile, const char *name)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint32));
    Fit best = FIT_WITHOUT_SCOPE;
    for (guint32 i = 0; i < profile->functions.len; i++) {
        Fit fit = fit_of(&profile->functions.at[i], name);
        if (fit > best)
            g_array_set_size(found, 0);
        best = MAX(best, fit);
        if (fit == best)
            g_array_append_val(found, i);
    }
    return found;
}
