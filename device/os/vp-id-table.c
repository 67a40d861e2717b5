#include "vp-id-table.h"

#include <stddef.h>

static unsigned bucket_of(int id)
{
    return (unsigned)id % VP_ID_BUCKETS;
}

void *vp_id_table_find(const struct vp_id_table *table, int id)
{
    struct vp_id_entry *entry = table->buckets[bucket_of(id)];
    while (entry && entry->id != id)
        entry = entry->next;
    return entry;
}

void vp_id_table_add(struct vp_id_table *table, struct vp_id_entry *entry, int id)
{
    *entry = (struct vp_id_entry){table->buckets[bucket_of(id)], id};
    table->buckets[bucket_of(id)] = entry;
}

void vp_id_table_remove(struct vp_id_table *table, struct vp_id_entry *entry)
{
    struct vp_id_entry **link = &table->buckets[bucket_of(entry->id)];
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
}

void *vp_id_table_next(const struct vp_id_table *table, const void *previous)
{
    const struct vp_id_entry *entry = previous;
    if (entry && entry->next)
        return entry->next;
    for (unsigned bucket = entry ? bucket_of(entry->id) + 1 : 0; bucket < VP_ID_BUCKETS; bucket++)
        if (table->buckets[bucket])
            return table->buckets[bucket];
    return NULL;
}
