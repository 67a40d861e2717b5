#include "vp-row-factory.h"

#define BOUND_ITEMS "vp-bound-items"

GtkListItemFactory *vp_row_factory_new(void)
{
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    GHashTable *items = g_hash_table_new(NULL, NULL);
    g_object_set_data_full(G_OBJECT(factory), BOUND_ITEMS, items,
                           (GDestroyNotify)g_hash_table_unref);
    g_signal_connect_swapped(factory, "bind", G_CALLBACK(g_hash_table_add), items);
    g_signal_connect_swapped(factory, "unbind", G_CALLBACK(g_hash_table_remove), items);
    return factory;
}

void vp_row_factory_refill(GtkListItemFactory *factory)
{
    g_autoptr(GList) items =
        g_hash_table_get_keys(g_object_get_data(G_OBJECT(factory), BOUND_ITEMS));
    for (GList *item = items; item; item = item->next)
        g_signal_emit_by_name(factory, "bind", item->data);
}
