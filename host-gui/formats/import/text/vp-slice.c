#include "vp-slice.h"

const char *vp_slice_find(VpSlice slice, const char *text)
{
    return slice.at ? memmem(slice.at, vp_slice_length(slice), text, strlen(text)) : NULL;
}

const char *vp_slice_find_last(VpSlice slice, const char *text)
{
    for (; !vp_slice_is_empty(slice); slice.end--)
        if (vp_slice_ends(slice, text))
            return slice.end - strlen(text);
    return NULL;
}

static gboolean is_blank(char c)
{
    return c == ' ' || c == '\t';
}

VpSlice vp_slice_trim(VpSlice slice)
{
    while (slice.at < slice.end && is_blank(*slice.at))
        slice.at++;
    while (slice.at < slice.end && is_blank(slice.end[-1]))
        slice.end--;
    return slice;
}

VpSlice vp_slice_take_word(VpSlice *slice)
{
    while (slice->at < slice->end && is_blank(*slice->at))
        slice->at++;
    const char *start = slice->at;
    while (slice->at < slice->end && !is_blank(*slice->at))
        slice->at++;
    return (VpSlice){start, slice->at};
}

VpSlice vp_slice_take_last_word(VpSlice *slice)
{
    while (slice->at < slice->end && is_blank(slice->end[-1]))
        slice->end--;
    const char *end = slice->end;
    while (slice->at < slice->end && !is_blank(slice->end[-1]))
        slice->end--;
    return (VpSlice){slice->end, end};
}

gboolean vp_slice_to_number(VpSlice slice, guint base, guint64 *value)
{
    guint64 number = 0;
    for (const char *c = slice.at; c < slice.end; c++) {
        guint digit = (guint)g_ascii_xdigit_value(*c);
        if (digit >= base || !g_uint64_checked_mul(&number, number, base) ||
            !g_uint64_checked_add(&number, number, digit))
            return FALSE;
    }
    if (!vp_slice_is_empty(slice))
        *value = number;
    return !vp_slice_is_empty(slice);
}

void vp_slice_set_clear(VpSliceSet *set)
{
    g_free(set->slices.at);
    vp_id_index_clear(&set->index);
}

/* Eight bytes at a time, as every byte of a file of gigabytes passes through here. */
static guint32 hash_slice(VpSlice slice)
{
    guint64 hash = vp_slice_length(slice), word = 0;
    for (; vp_slice_length(slice) >= sizeof word; slice.at += sizeof word) {
        memcpy(&word, slice.at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    for (word = 0; slice.at < slice.end; slice.at++)
        word = word << 8 | (guint8)*slice.at;
    return vp_id_hash(hash, word);
}

static gboolean same_slice(gconstpointer table, guint32 id, gconstpointer wanted)
{
    VpSlice a = ((const VpSlice *)table)[id], b = *(const VpSlice *)wanted;
    return vp_slice_length(a) == vp_slice_length(b) &&
           (vp_slice_is_empty(a) || memcmp(a.at, b.at, vp_slice_length(a)) == 0);
}

guint32 vp_slice_set_add(VpSliceSet *set, VpSlice slice)
{
    guint32 id = vp_id_index_intern(&set->index, hash_slice(slice), same_slice, set->slices.at,
                                    &slice, set->slices.len);
    return id < set->slices.len ? id : vp_table_add(set->slices, slice);
}
