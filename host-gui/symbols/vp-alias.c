#include "vp-alias.h"

#include <string.h>

static gboolean is_copy_suffix(const char *text)
{
    static const char *const words[] = {"abi0",       "cold",     "constprop", "isra",       "llvm",
                                        "localalias", "lto_priv", "part",      "specialized"};
    gsize length = strcspn(text, ".");
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strlen(words[i]) == length && g_str_has_prefix(text, words[i]))
            return TRUE;
    }
    return FALSE;
}

gsize vp_alias_origin_length(const char *name)
{
    const char *dot = strchr(name, '.');
    while (dot && !is_copy_suffix(dot + 1))
        dot = strchr(dot + 1, '.');
    return dot ? (gsize)(dot - name) : strlen(name);
}

char *vp_alias_stem(const char *name)
{
    gsize length = MIN(vp_alias_origin_length(name), strcspn(name, "@"));
    const char *renamed = strstr(name + length, ".lto_priv.");
    renamed = renamed ? renamed : strstr(name + length, ".llvm.");
    if (!renamed)
        return g_strndup(name, length);
    const char *number = strchr(renamed + 1, '.') + 1;
    return g_strdup_printf("%.*s%.*s", (int)length, name,
                           (int)(number + strcspn(number, ".@") - renamed), renamed);
}

gboolean vp_alias_is_mangled(const char *name)
{
    return g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
}

/* The Itanium ABI puts an L before the last name of a static function: _ZL1fv, _ZN2nsL1fEv. */
static gboolean is_mangled_static(const char *name)
{
    if (!g_str_has_prefix(name, "_Z"))
        return FALSE;
    const char *at = name + 2 + strspn(name + 2, "ZN");
    while (g_ascii_isdigit(*at)) {
        char *text = NULL;
        guint64 length = g_ascii_strtoull(at, &text, 10);
        at = text + strnlen(text, length);
    }
    return *at == 'L';
}

gboolean vp_alias_is_internal(const char *name)
{
    return is_mangled_static(name) || strstr(name, "_GLOBAL__N_") || strstr(name, "$_") ||
           strstr(name, "(anonymous namespace)");
}

/* Lower is better: a copy's name is worse than any number of leading underscores. */
static gsize obscurity(const char *name)
{
    return name[vp_alias_origin_length(name)] ? G_MAXSIZE : strspn(name, "_");
}

int vp_alias_compare(const char *a, const char *b)
{
    gsize obscurity_a = obscurity(a);
    gsize obscurity_b = obscurity(b);
    if (obscurity_a != obscurity_b)
        return obscurity_a < obscurity_b ? 1 : -1;
    gsize length_a = strcspn(a, "@");
    gsize length_b = strcspn(b, "@");
    if (length_a != length_b)
        return length_a < length_b ? 1 : -1;
    /* The later one, since debug information names a constructor C2, never its alias C1. */
    return strcmp(a, b);
}
