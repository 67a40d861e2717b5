#include "vp-function-name.h"

#include "vp-namesakes.h"
#include "vp-text.h"

typedef enum {
    FIT_NONE,
    FIT_FOLDED,
    FIT_WITHOUT_SCOPE,
    FIT_WITHOUT_PARAMETERS,
    FIT_EXACT,
} Fit;

static Fit fit_of_text(const char *text, const char *name)
{
    if (g_str_equal(text, name))
        return FIT_EXACT;
    if (g_str_has_prefix(text, name) && text[strlen(name)] == '(')
        return FIT_WITHOUT_PARAMETERS;
    g_autofree char *short_name = vp_text_short_name(text);
    g_autoptr(GString) plain = g_string_new(short_name);
    g_string_replace(plain, "<…>", "", 0);
    for (const char *rest = plain->str; rest; rest = vp_text_drop_scope(rest))
        if (g_str_equal(rest, name))
            return rest == plain->str ? FIT_WITHOUT_PARAMETERS : FIT_WITHOUT_SCOPE;
    return FIT_NONE;
}

/* Each function that "a [folded with b and c]" names. */
static Fit fit_of_folded(const char *label, const char *name)
{
    g_auto(GStrv) texts = g_regex_split_simple(" \\[folded with | and |\\]$", label, 0, 0);
    for (char **text = texts; *text; text++)
        if (**text && fit_of_text(*text, name) != FIT_NONE)
            return FIT_FOLDED;
    return FIT_NONE;
}

static Fit fit_of_plain(const VpFunction *function, const char *name)
{
    if (g_str_equal(function->plain_raw_name, name))
        return FIT_EXACT;
    Fit fit = fit_of_text(function->plain_name, name);
    if (fit != FIT_EXACT && function->flags & VP_FUNCTION_FOLDED)
        return fit_of_folded(function->plain_name, name);
    return fit;
}

/* A tag is good even where this profile has no namesake that calls for it. */
static Fit fit_of(const VpFunction *function, const char *name)
{
    if (g_str_equal(function->name, name) || g_str_equal(function->raw_name, name))
        return FIT_EXACT;
    Fit fit = fit_of_plain(function, name);
    const char *bracket = g_str_has_suffix(name, "]") ? g_strrstr(name, " [") : NULL;
    if (fit != FIT_NONE || !bracket)
        return fit;
    g_autofree char *plain = g_strndup(name, (gsize)(bracket - name));
    g_autofree char *tag = g_strndup(bracket + 2, strlen(bracket) - 3);
    return g_str_has_suffix(function->name, bracket) || vp_namesakes_fits_tag(function, tag)
               ? fit_of_plain(function, plain)
               : FIT_NONE;
}

GArray *vp_function_name_find(const VpProfile *profile, const char *name)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint32));
    Fit best = FIT_FOLDED;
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

const char *vp_function_name_shared(const VpProfile *profile, const char *name)
{
    g_autoptr(GArray) found = vp_function_name_find(profile, name);
    const char *shared = NULL;
    for (guint i = 0; i < found->len; i++) {
        const VpFunction *function = &profile->functions.at[g_array_index(found, guint32, i)];
        if ((shared && function->plain_name != shared) || fit_of_plain(function, name) == FIT_NONE)
            return NULL;
        shared = function->plain_name;
    }
    return shared;
}
