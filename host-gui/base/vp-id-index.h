/* Finds the id of an entry in a flat array by its content. It stores no keys, only eight bytes an
 * entry, where a GHashTable would need a pointer to each of millions of stacks. Starts zeroed. */
#pragma once

#include <glib.h>

typedef struct {
    guint32 hash;
    guint32 id_after; /* the id plus one; 0 in a free slot */
} VpIdSlot;

typedef struct {
    VpIdSlot *slots;
    gsize capacity; /* a power of two */
    gsize len;
} VpIdIndex;

/* Whether the entry `id` equals the one looked for. */
typedef gboolean (*VpIdMatch)(gconstpointer table, guint32 id, gconstpointer wanted);

void vp_id_index_clear(VpIdIndex *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VpIdIndex, vp_id_index_clear)

static inline guint32 vp_id_hash(guint64 first, guint64 second)
{
    guint64 mixed = (first ^ first >> 29) * 0x9e3779b97f4a7c15U + second;
    return (guint32)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U >> 32);
}

void vp_id_index_grow(VpIdIndex *index);

/* The id of the entry that matches `wanted`; else `new_id`, under which the caller now adds it. */
static inline guint32 vp_id_index_intern(VpIdIndex *index, guint32 hash, VpIdMatch match,
                                         gconstpointer table, gconstpointer wanted, guint32 new_id)
{
    if (index->len * 3 >= index->capacity * 2)
        vp_id_index_grow(index);
    for (gsize at = hash;; at++) {
        VpIdSlot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id_after) {
            *slot = (VpIdSlot){hash, new_id + 1};
            index->len++;
            return new_id;
        }
        g_assert(new_id > 0); /* the table has entries */
        if (slot->hash == hash && match(table, slot->id_after - 1, wanted))
            return slot->id_after - 1;
    }
}

/* The id of the entry that matches `wanted`, or G_MAXUINT32. */
static inline guint32 vp_id_index_find(const VpIdIndex *index, guint32 hash, VpIdMatch match,
                                       gconstpointer table, gconstpointer wanted)
{
    for (gsize at = hash; index->len; at++) {
        const VpIdSlot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id_after || (slot->hash == hash && match(table, slot->id_after - 1, wanted)))
            return slot->id_after - 1;
    }
    return G_MAXUINT32;
}
