#include "vp-search.h"

#include "vp-text.h"

struct VpSearch {
    GRegex *as_typed;
    GRegex *either;   /* that, or the expression; NULL where this adds nothing */
    gboolean is_word; /* which a short name has only if the whole one does */
};

VpSearch *vp_search_new(const char *pattern)
{
    if (!pattern || !*pattern)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    g_autofree char *escaped = g_regex_escape_string(valid, -1);
    g_autofree char *either = g_strconcat(escaped, "|", valid, NULL);
    GRegexCompileFlags flags = g_str_equal(lower, valid) ? G_REGEX_CASELESS : G_REGEX_DEFAULT;
    VpSearch search = {g_regex_new(escaped, flags, 0, NULL),
                       g_str_equal(escaped, valid) ? NULL : g_regex_new(either, flags, 0, NULL),
                       g_regex_match_simple("^\\w+$", valid, 0, 0)};
    return g_memdup2(&search, sizeof search);
}

void vp_search_free(VpSearch *search)
{
    g_clear_pointer(&search->as_typed, g_regex_unref);
    g_clear_pointer(&search->either, g_regex_unref);
    g_free(search);
}

gboolean vp_search_finds(VpSearch *search, const char *text)
{
    if (search && search->either) {
        g_autoptr(GError) error = NULL;
        gboolean found = g_regex_match_full(search->either, text, -1, 0, 0, NULL, &error);
        if (!error)
            return found;
        /* PCRE has given up on it, which would take as long again for every further text. */
        g_clear_pointer(&search->either, g_regex_unref);
    }
    /* A pattern may be too long to compile at all. */
    return !search || (search->as_typed && g_regex_match(search->as_typed, text, 0, NULL));
}

gboolean vp_search_finds_function(VpSearch *search, const char *name, const char *short_name)
{
    gboolean found = vp_search_finds(search, name);
    if (found || search->is_word)
        return found;
    g_autofree char *made = short_name ? NULL : vp_text_short_name(name);
    return !g_str_equal(name, short_name ?: made) && vp_search_finds(search, short_name ?: made);
}

guint32 *vp_search_count_in_stacks(const VpSelection *selection, const guint8 *found)
{
    const VpProfile *profile = selection->profile;
    guint32 *counts = g_new(guint32, profile->stacks.len);
    for (guint32 stack = 0; stack < profile->stacks.len; stack++) {
        guint32 caller = vp_selection_caller(selection, stack);
        counts[stack] =
            (caller == VP_NONE ? 0 : counts[caller]) + found[profile->calls[stack].function];
    }
    return counts;
}
