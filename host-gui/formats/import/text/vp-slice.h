/* A piece of the input's text, in place and without a NUL. */
#pragma once

#include "vp-id-index.h"
#include "vp-table.h"

typedef struct {
    const char *at;
    const char *end;
} VpSlice;

static inline gsize vp_slice_length(VpSlice slice)
{
    return (gsize)(slice.end - slice.at);
}

static inline gboolean vp_slice_is_empty(VpSlice slice)
{
    return slice.at == slice.end;
}

static inline char *vp_slice_dup(VpSlice slice)
{
    return g_strndup(slice.at ? slice.at : "", vp_slice_length(slice));
}

static inline gboolean vp_slice_starts(VpSlice slice, const char *prefix)
{
    return vp_slice_length(slice) >= strlen(prefix) && !memcmp(slice.at, prefix, strlen(prefix));
}

static inline gboolean vp_slice_ends(VpSlice slice, const char *suffix)
{
    gsize length = strlen(suffix);
    return vp_slice_length(slice) >= length && !memcmp(slice.end - length, suffix, length);
}

static inline gboolean vp_slice_is(VpSlice slice, const char *text)
{
    return vp_slice_length(slice) == strlen(text) && vp_slice_starts(slice, text);
}

/* Takes the suffix off if it is there. */
static inline gboolean vp_slice_drop(VpSlice *slice, const char *suffix)
{
    gboolean found = vp_slice_ends(*slice, suffix);
    slice->end -= found ? strlen(suffix) : 0;
    return found;
}

/* These give NULL if it is not there. */
const char *vp_slice_find(VpSlice slice, const char *text);
const char *vp_slice_find_last(VpSlice slice, const char *text);

/* Words are separated by spaces and tabs. At the end, the word taken is empty. */
VpSlice vp_slice_trim(VpSlice slice);
VpSlice vp_slice_take_word(VpSlice *slice);
VpSlice vp_slice_take_last_word(VpSlice *slice);

/* FALSE unless it is all digits, and fits. */
gboolean vp_slice_to_number(VpSlice slice, guint base, guint64 *value);

/* Numbers the distinct slices that it is given, from 0. It borrows them. Starts zeroed. */
typedef struct {
    VP_TABLE(VpSlice) slices;
    VpIdIndex index;
} VpSliceSet;

void vp_slice_set_clear(VpSliceSet *set);
guint32 vp_slice_set_add(VpSliceSet *set, VpSlice slice);
