#include "vp-text.h"

#include "vp-percent.h"

#include <math.h>
#include <string.h>

#define ELIDED_ARGUMENTS "<…>"

/* Just past the bracket that closes the one at `open`, or NULL. */
static const char *skip_brackets(const char *open)
{
    int parentheses = 0;
    int angles = 0;
    for (const char *at = open; *at; at++) {
        /* Within parentheses, an angle bracket may be a comparison. */
        if (*at == '(' || *at == ')')
            parentheses += *at == '(' ? 1 : -1;
        else if (parentheses == 0 && *at == '<')
            angles++;
        else if (parentheses == 0 && *at == '>' && at[-1] != '-')
            angles--;
        if (parentheses == 0 && angles == 0)
            return at + 1;
    }
    return NULL;
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The length of "operator<<" or the like at `at`, or 0. */
static size_t operator_length(const char *name, const char *at)
{
    if (!g_str_has_prefix(at, "operator") || (at > name && is_word_character(at[-1])))
        return 0;
    const char *end = at + strlen("operator");
    if (g_str_has_prefix(end, "()"))
        end += 2;
    else if (*end == ' ')
        end += strcspn(end, "(<");
    else
        end += strspn(end, "<>=!+-*/%&|^~,[]");
    return end - at;
}

/* The length of something at `at` that tells a reader nothing, or 0. */
static size_t noise_length(const char *name, const char *at)
{
    static const char *const scopes[] = {
        "(anonymous namespace)::", "__1::", "__ndk1::", "__cxx11::"};
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (g_str_has_prefix(at, scopes[i]) && (at == name || !is_word_character(at[-1])))
            return strlen(scopes[i]);
    if (g_str_has_prefix(at, "[abi:") || g_str_has_prefix(at, " [clone ")) {
        const char *end = strchr(at, ']');
        return end ? end + 1 - at : 0;
    }
    return g_str_has_prefix(at, " <") && at > name && strchr("<>", at[-1]) ? 1 : 0;
}

static const char *skip_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
        if (g_str_has_prefix(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* NULL where the brackets do not match. */
static char *shorten(const char *name)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t last_word = 0;
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        /* Go's "main.(*T).f", Rust's "<T as U>::f" and Python's "f (file)" need their brackets. */
        gboolean attached = at > name && !strchr(" .:", at[-1]);
        if (length) {
            g_string_append_len(out, at, length);
            at += length;
        } else if ((length = noise_length(name, at))) {
            at += length;
        } else if (*at == '(' || *at == '<') {
            const char *end = skip_brackets(at);
            if (!end)
                return NULL;
            gboolean follows_operator = out->len && strchr("<>", out->str[out->len - 1]);
            if (*at == '<' && (attached || follows_operator)) {
                g_string_append(out, ELIDED_ARGUMENTS);
            } else if (!attached) {
                g_string_append_len(out, at, end - at);
            } else {
                /* Only a template's name starts with its return type. */
                if (g_str_has_suffix(out->str, ELIDED_ARGUMENTS))
                    g_string_erase(out, 0, last_word);
                last_word = 0;
                end = skip_qualifiers(end);
            }
            at = end;
        } else if (is_word_character(*at)) {
            while (is_word_character(*at))
                g_string_append_c(out, *at++);
        } else {
            g_string_append_c(out, *at);
            if (*at++ == ' ')
                last_word = out->len;
        }
    }
    return out->len ? g_string_free(g_steal_pointer(&out), FALSE) : NULL;
}

char *vp_text_short_name(const char *name)
{
    g_autofree char *shortened = shorten(name);
    return vp_text_printable(shortened ? shortened : name);
}

const char *vp_text_drop_scope(const char *short_name)
{
    int depth = 0;
    for (const char *at = short_name; *at; at++) {
        depth += (*at == '<' || *at == '[') - (*at == '>' || *at == ']');
        if (depth == 0 && at[0] == ':' && at[1] == ':' && at[2])
            return at + 2;
    }
    return NULL;
}

char *vp_text_printable(const char *text)
{
    static const gunichar control_pictures = 0x2400;
    const char *plain_end = text;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (!*plain_end)
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c < ' ')
            c += control_pictures;
        else if ((c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029 || c == 0xfffe ||
                 c == 0xffff)
            c = 0xfffd;
        g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *vp_text_number(double value, int decimals, const char *unit)
{
    char format[8];
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(format, sizeof format, "%%.%df", CLAMP(decimals, 0, 9));
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, format, value), unit, NULL);
}

char *vp_text_share(double share)
{
    double percent = share * 100;
    if (percent > 0 && percent < 0.01)
        return g_strdup("<0.01%");
    int decimals = percent == 0 || percent == 100 ? 0 : percent < 1 ? 2 : 1;
    return vp_text_number(vp_percent(share, decimals), decimals, "%");
}

char *vp_text_unsampled(double share)
{
    g_autofree char *text = vp_text_share(share);
    return share > 0 ? g_strconcat(", ", text, " unsampled", NULL) : g_strdup("");
}

char *vp_text_count(guint64 count)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)out->len - 3; at > 0; at -= 3)
        g_string_insert_c(out, at, ',');
    return g_string_free(out, FALSE);
}

char *vp_text_counted(guint64 count, const char *noun)
{
    g_autofree char *digits = vp_text_count(count);
    return g_strconcat(digits, " ", noun, count == 1 ? "" : "s", NULL);
}

char *vp_text_duration(double ns)
{
    static const char *const units[] = {" ns", " µs", " ms", " s"};
    size_t unit = 0;
    for (; fabs(ns) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    int decimals = unit == 0 || fabs(ns) >= 99.95 ? 0 : fabs(ns) >= 9.995 ? 1 : 2;
    return vp_text_number(ns, decimals, units[unit]);
}
