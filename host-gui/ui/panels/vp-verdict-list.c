#include "vp-verdict-list.h"

#include "vp-bisect.h"
#include "vp-row-factory.h"
#include "vp-row-model.h"

struct _VpVerdictList {
    VpPanel parent;
    const VpVerdictRows *rows;
    GArray *shown;        /* by position: the index of a row */
    GHashTable *unfolded; /* the tids of the loops whose minor groups are shown */
    gboolean following;   /* the selection is being changed, but not by the user */
    gboolean reveal;      /* scroll to the moment's row, once there is one */

    GtkListView *view;
    GtkListItemFactory *factory;
    GtkSingleSelection *selection;
    VpRowModel *model;
};

G_DEFINE_FINAL_TYPE(VpVerdictList, vp_verdict_list, VP_TYPE_PANEL)

static guint32 index_at(VpVerdictList *self, guint position)
{
    return position < self->shown->len ? g_array_index(self->shown, guint32, position) : VP_NONE;
}

static guint position_of(VpVerdictList *self, guint32 index)
{
    guint position = VP_BISECT(i, 0, self->shown->len, index_at(self, i) < index);
    return position < self->shown->len ? position : GTK_INVALID_LIST_POSITION;
}

static const VpVerdictRow *row_at(VpVerdictList *self, guint position)
{
    return position < self->shown->len ? &self->rows->rows.at[index_at(self, position)] : NULL;
}

/* By tid, which stays the same from snapshot to snapshot. */
static gpointer loop_key(VpVerdictList *self, const VpVerdictRow *row)
{
    const VpProfile *profile = self->rows->explanation->selection->profile;
    return GINT_TO_POINTER(profile->threads.at[row->loop->thread].tid);
}

static void fill(VpVerdictList *self)
{
    g_array_set_size(self->shown, 0);
    for (guint32 i = 0; self->rows && i < self->rows->rows.len; i++) {
        const VpVerdictRow *row = &self->rows->rows.at[i];
        gboolean unfolded = row->loop && g_hash_table_contains(self->unfolded, loop_key(self, row));
        if (unfolded ? row->kind != VP_VERDICT_ROW_MORE : !row->is_minor)
            g_array_append_val(self->shown, i);
    }
    self->following = TRUE;
    vp_row_model_set_count(self->model, self->shown->len);
    vp_row_factory_refill(self->factory);
    self->following = FALSE;
}

/* A group takes one line of the list until it is chosen. */
static void show_notes(VpVerdictList *self, GParamSpec *property, GtkListItem *item)
{
    const VpVerdictRow *row = row_at(self, gtk_list_item_get_position(item));
    GtkWidget *box = gtk_list_item_get_child(item);
    if (row && box)
        gtk_widget_set_visible(gtk_widget_get_last_child(gtk_widget_get_last_child(box)),
                               *row->notes && (!row->group || gtk_list_item_get_selected(item)));
}

/* An icon, and a text over its notes. */
static void setup_row(VpVerdictList *self, GtkListItem *item)
{
    GtkBox *texts = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 2, "hexpand", TRUE, NULL);
    gtk_box_append(texts, vp_wrapping_label_new("sentence"));
    gtk_box_append(texts, vp_wrapping_label_new("notes"));
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8));
    gtk_box_append(box, g_object_new(GTK_TYPE_IMAGE, "valign", GTK_ALIGN_START, NULL));
    gtk_box_append(box, GTK_WIDGET(texts));
    g_object_set_data(G_OBJECT(box), "item", item);
    gtk_list_item_set_child(item, GTK_WIDGET(box));
    vp_connect(item, "notify::selected", show_notes, self);
}

static void bind_row(VpVerdictList *self, GtkListItem *item)
{
    static const struct {
        const char *style, *icon;
    } LOOKS[] = {
        [VP_VERDICT_ROW_TRIGGER] = {"alarm", "media-record-symbolic"},
        [VP_VERDICT_ROW_ALARM] = {"alarm", "dialog-error-symbolic"},
        [VP_VERDICT_ROW_LATE_LOOP] = {"late-loop", "dialog-warning-symbolic"},
        [VP_VERDICT_ROW_GROUP] = {"group"},
        [VP_VERDICT_ROW_MORE] = {"more", "pan-end-symbolic"},
        [VP_VERDICT_ROW_HEALTHY_LOOP] = {"healthy-loop", "object-select-symbolic"},
        [VP_VERDICT_ROW_NOTE] = {"note", "dialog-information-symbolic"},
    };
    const VpVerdictRow *row = row_at(self, gtk_list_item_get_position(item));
    if (!row)
        return;
    GtkWidget *box = gtk_list_item_get_child(item), *icon = gtk_widget_get_first_child(box);
    GtkWidget *texts = gtk_widget_get_next_sibling(icon);
    gtk_widget_set_css_classes(box, (const char *[]){LOOKS[row->kind].style, NULL});
    gtk_image_set_from_icon_name(GTK_IMAGE(icon), LOOKS[row->kind].icon);
    gtk_label_set_text(GTK_LABEL(gtk_widget_get_first_child(texts)), row->text);
    gtk_label_set_text(GTK_LABEL(gtk_widget_get_last_child(texts)), row->notes);
    show_notes(self, NULL, item);
}

/* A row that is selected stays so if it has the moment, as a loop's has all its ticks. A moment in
 * a minor group unfolds its loop, and that is how the row for more does. */
static void select_moment(VpVerdictList *self)
{
    if (self->following)
        return;
    const VpMoment *moment = vp_workbench_get_moment(vp_panel_get_workbench(self));
    guint32 selected = index_at(self, gtk_single_selection_get_selected(self->selection));
    guint32 index = self->rows ? vp_verdict_rows_find(self->rows, moment, selected) : VP_NONE;
    const VpVerdictRow *row = index == VP_NONE ? NULL : &self->rows->rows.at[index];
    if (row && row->is_minor && g_hash_table_add(self->unfolded, loop_key(self, row)))
        fill(self);
    guint position = position_of(self, index);
    self->following = TRUE;
    gtk_single_selection_set_selected(self->selection, position);
    self->following = FALSE;
    if (self->reveal && position < g_list_model_get_n_items(G_LIST_MODEL(self->model))) {
        self->reveal = FALSE;
        gtk_widget_activate_action(GTK_WIDGET(self->view), "list.scroll-to-item", "u", position);
    }
}

static void follow_moment(VpVerdictList *self)
{
    self->reveal = TRUE;
    select_moment(self);
}

static void choose_selected(VpVerdictList *self)
{
    const VpVerdictRow *row = vp_verdict_list_get_selected(self);
    if (row && !self->following)
        vp_workbench_set_moment(vp_panel_get_workbench(self), row->has_moment ? &row->worst : NULL);
}

void vp_verdict_list_set_rows(VpVerdictList *self, const VpVerdictRows *rows)
{
    self->rows = rows;
    if (!rows)
        g_hash_table_remove_all(self->unfolded);
    fill(self);
    select_moment(self);
}

void vp_verdict_list_fold(VpVerdictList *self)
{
    g_hash_table_remove_all(self->unfolded);
    vp_verdict_list_set_rows(self, self->rows);
}

const VpVerdictRow *vp_verdict_list_get_selected(VpVerdictList *self)
{
    return row_at(self, gtk_single_selection_get_selected(self->selection));
}

/* The keys go on from the selected row. GTK 4.8 has no call for that. */
static gboolean grab_focus(GtkWidget *widget)
{
    VpVerdictList *self = VP_VERDICT_LIST(widget);
    GtkWidget *first = gtk_widget_get_first_child(GTK_WIDGET(self->view));
    for (GtkWidget *row = first; row; row = gtk_widget_get_next_sibling(row)) {
        GtkWidget *box = gtk_widget_get_first_child(row);
        if (box && gtk_list_item_get_selected(g_object_get_data(G_OBJECT(box), "item")))
            return gtk_widget_grab_focus(row);
    }
    return first && gtk_widget_child_focus(GTK_WIDGET(self->view), GTK_DIR_TAB_FORWARD);
}

static void attach(VpPanel *panel)
{
    vp_connect(vp_panel_get_workbench(panel), "moment-changed", follow_moment, panel);
    vp_connect(VP_VERDICT_LIST(panel)->selection, "items-changed", select_moment, panel);
}

static void finalize(GObject *object)
{
    g_array_unref(VP_VERDICT_LIST(object)->shown);
    g_hash_table_unref(VP_VERDICT_LIST(object)->unfolded);
    G_OBJECT_CLASS(vp_verdict_list_parent_class)->finalize(object);
}

static void vp_verdict_list_class_init(VpVerdictListClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    VP_PANEL_CLASS(class)->attach = attach;
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    widget_class->grab_focus = grab_focus;
    g_type_ensure(VP_TYPE_ROW_MODEL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-verdict-list.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpVerdictList, view);
    gtk_widget_class_bind_template_child(widget_class, VpVerdictList, selection);
    gtk_widget_class_bind_template_child(widget_class, VpVerdictList, model);
    gtk_widget_class_bind_template_callback(widget_class, choose_selected);
}

static void vp_verdict_list_init(VpVerdictList *self)
{
    self->shown = g_array_new(FALSE, FALSE, sizeof(guint32));
    self->unfolded = g_hash_table_new(NULL, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
    g_autoptr(GtkListItemFactory) factory = self->factory = vp_row_factory_new();
    vp_connect(factory, "setup", setup_row, self);
    vp_connect(factory, "bind", bind_row, self);
    gtk_list_view_set_factory(self->view, factory);
}
