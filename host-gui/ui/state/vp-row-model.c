#include "vp-row-model.h"

enum {
    ROWS_PER_STEP = 16,
    ROWS_WITH_WIDGETS = 208,
};

struct _VpRowModel {
    GObject parent;
    guint announced;
    guint wanted;
    guint idle;
};

static GType get_item_type(GListModel *model)
{
    return G_TYPE_OBJECT;
}

static guint get_n_items(GListModel *model)
{
    return VP_ROW_MODEL(model)->announced;
}

static gpointer get_item(GListModel *model, guint position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void list_model_init(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(VpRowModel, vp_row_model, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, list_model_init))

static gboolean step(gpointer data)
{
    VpRowModel *self = data;
    guint old = self->announced;
    self->announced =
        old < ROWS_WITH_WIDGETS ? MIN(self->wanted, old + ROWS_PER_STEP) : self->wanted;
    guint kept = MIN(old, self->announced);
    self->idle = self->announced < self->wanted ? g_idle_add(step, self) : 0;
    if (old != self->announced)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, old - kept, self->announced - kept);
    return G_SOURCE_REMOVE;
}

void vp_row_model_set_count(VpRowModel *self, guint count)
{
    g_clear_handle_id(&self->idle, g_source_remove);
    self->wanted = count;
    step(self);
}

static void finalize(GObject *object)
{
    g_clear_handle_id(&VP_ROW_MODEL(object)->idle, g_source_remove);
    G_OBJECT_CLASS(vp_row_model_parent_class)->finalize(object);
}

static void vp_row_model_class_init(VpRowModelClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void vp_row_model_init(VpRowModel *self)
{
}
