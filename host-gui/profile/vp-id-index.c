#include "vp-id-index.h"

enum {
    FIRST_CAPACITY = 64
};

void vp_id_index_clear(VpIdIndex *index)
{
    g_free(index->slots);
    *index = (VpIdIndex){0};
}

static void grow(VpIdIndex *index)
{
    gsize capacity = MAX(index->capacity * 2, FIRST_CAPACITY);
    VpIdSlot *slots = g_new0(VpIdSlot, capacity);
    for (gsize old = 0; old < index->capacity; old++) {
        if (!index->slots[old].id_after)
            continue;
        gsize at = index->slots[old].hash;
        while (slots[at & (capacity - 1)].id_after)
            at++;
        slots[at & (capacity - 1)] = index->slots[old];
    }
    g_free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}

guint32 vp_id_index_intern(VpIdIndex *index, guint32 hash, VpIdMatch match, gconstpointer table,
                           gconstpointer wanted, guint32 new_id)
{
    if (index->len * 3 >= index->capacity * 2)
        grow(index);
    for (gsize at = hash;; at++) {
        VpIdSlot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id_after) {
            *slot = (VpIdSlot){hash, new_id + 1};
            index->len++;
            return new_id;
        }
        if (slot->hash == hash && match(table, slot->id_after - 1, wanted))
            return slot->id_after - 1;
    }
}
