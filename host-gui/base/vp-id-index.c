#include "vp-id-index.h"

enum {
    FIRST_CAPACITY = 64
};

void vp_id_index_clear(VpIdIndex *index)
{
    g_free(index->slots);
    *index = (VpIdIndex){0};
}

void vp_id_index_grow(VpIdIndex *index)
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
