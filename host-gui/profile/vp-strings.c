#include "vp-strings.h"

#include "vp-id-index.h"

#include <string.h>

enum {
    GUESSES = 256
};

struct VpStrings {
    GStringChunk *chunk;
    GHashTable *copies;
    /* By the address of the text last given. Callers pass the same few names over and over, and
     * comparing is many times faster than hashing. */
    const char *guesses[GUESSES];
};

VpStrings *vp_strings_new(void)
{
    VpStrings *strings = g_new0(VpStrings, 1);
    strings->chunk = g_string_chunk_new(4096);
    strings->copies = g_hash_table_new(g_str_hash, g_str_equal);
    return strings;
}

void vp_strings_free(VpStrings *strings)
{
    g_string_chunk_free(strings->chunk);
    g_hash_table_unref(strings->copies);
    g_free(strings);
}

static const char *find_or_copy(VpStrings *strings, const char *text)
{
    char *copy = g_hash_table_lookup(strings->copies, text);
    if (copy)
        return copy;
    if (!g_utf8_validate(text, -1, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        return find_or_copy(strings, valid);
    }
    copy = g_string_chunk_insert(strings->chunk, text);
    g_hash_table_add(strings->copies, copy);
    return copy;
}

const char *vp_strings_intern(VpStrings *strings, const char *text)
{
    text = text ? text : "";
    const char **guess = &strings->guesses[vp_id_hash((guintptr)text, 0) % GUESSES];
    if (!*guess || strcmp(*guess, text) != 0)
        *guess = find_or_copy(strings, text);
    return *guess;
}
