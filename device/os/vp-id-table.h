/* Structures by pid or tid. Each starts with its entry. The table starts zeroed, and owns none. */
#pragma once

struct vp_id_entry {
    struct vp_id_entry *next;
    int id;
};

enum {
    VP_ID_BUCKETS = 512
};

struct vp_id_table {
    struct vp_id_entry *buckets[VP_ID_BUCKETS];
};

void *vp_id_table_find(const struct vp_id_table *table, int id);
void vp_id_table_add(struct vp_id_table *table, struct vp_id_entry *entry, int id);
void vp_id_table_remove(struct vp_id_table *table, struct vp_id_entry *entry);

/* The structure after `previous`, or the first for NULL; NULL at the end. */
void *vp_id_table_next(const struct vp_id_table *table, const void *previous);
