#include "vp-picker.h"

#include "vp-search.h"
#include "vp-text.h"
#include "vp-widget.h"

enum {
    MOST_ROWS = 40 /* more would hold up the window; the search finds the others */
};

typedef struct {
    char *value;
    char *title;
    char *detail;
    gboolean removable;
} Choice;

struct _VpPicker {
    AdwBin parent;
    GArray *choices;
    char *chosen;
    char *placeholder;
    char *remove_label;

    GtkMenuButton *button;
    GtkLabel *label;
    GtkPopover *popover;
    GtkEditable *search;
    GtkListBox *list;
    GtkLabel *note;
    GtkButton *footer;
};

G_DEFINE_FINAL_TYPE(VpPicker, vp_picker, ADW_TYPE_BIN)

enum {
    PROP_SUBJECT = 1,
    PROP_PLACEHOLDER,
    PROP_SEARCHABLE,
    PROP_FOOTER_LABEL,
    PROP_FOOTER_ACTION,
    PROP_REMOVE_LABEL,
};

static void choice_clear(gpointer data)
{
    Choice *choice = data;
    g_free(choice->value);
    g_free(choice->title);
    g_free(choice->detail);
}

GArray *vp_choices_new(void)
{
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(Choice));
    g_array_set_clear_func(choices, choice_clear);
    return choices;
}

void vp_choices_add(GArray *choices, const char *value, const char *title, const char *detail,
                    gboolean removable)
{
    Choice choice = {g_strdup(value), vp_text_printable(title), vp_text_printable(detail ?: ""),
                     removable};
    g_array_append_val(choices, choice);
}

static gboolean choices_equal(const GArray *left, const GArray *right)
{
    for (guint i = 0; left->len == right->len && i < left->len; i++) {
        const Choice *a = &g_array_index(left, Choice, i), *b = &g_array_index(right, Choice, i);
        if (!g_str_equal(a->value, b->value) || !g_str_equal(a->title, b->title) ||
            !g_str_equal(a->detail, b->detail) || a->removable != b->removable)
            return FALSE;
    }
    return left->len == right->len;
}

static const Choice *find_chosen(VpPicker *self)
{
    for (guint i = 0; i < self->choices->len; i++) {
        if (g_strcmp0(g_array_index(self->choices, Choice, i).value, self->chosen) == 0)
            return &g_array_index(self->choices, Choice, i);
    }
    return NULL;
}

static GtkWidget *line_new(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                        PANGO_ELLIPSIZE_END, "max-width-chars", 48, "visible", *text != '\0', NULL);
}

static GtkWidget *remove_button_new(VpPicker *self, const Choice *choice)
{
    GtkWidget *button = vp_icon_button_new("window-close-symbolic", self->remove_label);
    gtk_widget_add_css_class(button, "remove");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", choice->value);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "picker.remove");
    return button;
}

static GtkWidget *row_new(VpPicker *self, const Choice *choice)
{
    GtkWidget *detail = line_new(choice->detail);
    gtk_widget_set_css_classes(detail, (const char *[]){"dim-label", "caption", "numeric", NULL});
    GtkBox *lines =
        g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "hexpand", TRUE, NULL);
    gtk_box_append(lines, line_new(choice->title));
    gtk_box_append(lines, detail);

    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 9));
    gtk_box_append(box, g_object_new(GTK_TYPE_IMAGE, "icon-name", "object-select-symbolic",
                                     "opacity", choice == find_chosen(self) ? 1.0 : 0.0, NULL));
    gtk_box_append(box, GTK_WIDGET(lines));
    if (choice->removable)
        gtk_box_append(box, remove_button_new(self, choice));

    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   choice->title, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   choice->detail, -1);
    g_object_set_data_full(G_OBJECT(row), "value", g_strdup(choice->value), g_free);
    return row;
}

static gboolean matches(const Choice *choice, VpSearch *search)
{
    g_autofree char *both = g_strconcat(choice->title, " ", choice->detail, NULL);
    return vp_search_finds(search, choice->title) || vp_search_finds(search, both);
}

static void fill_list(VpPicker *self)
{
    vp_list_box_clear(self->list);
    g_autoptr(VpSearch) search = vp_search_new(gtk_editable_get_text(self->search));
    guint limit = gtk_widget_get_visible(GTK_WIDGET(self->search)) ? MOST_ROWS : G_MAXUINT;
    guint found = 0;
    for (guint i = 0; i < self->choices->len; i++) {
        const Choice *choice = &g_array_index(self->choices, Choice, i);
        if (matches(choice, search) && found++ < limit)
            gtk_list_box_append(self->list, row_new(self, choice));
    }
    gboolean cut = found > limit;
    g_autofree char *note =
        cut ? g_strdup_printf("Search to find %u more", found - MOST_ROWS) : g_strdup("None found");
    gtk_label_set_text(self->note, note);
    gtk_widget_set_visible(GTK_WIDGET(self->note), cut || !found);
}

static void show_chosen(VpPicker *self)
{
    const Choice *chosen = find_chosen(self);
    gtk_label_set_text(self->label, chosen ? chosen->title : self->placeholder);
}

static void set_chosen(VpPicker *self, const char *value)
{
    g_autofree char *old = self->chosen;
    self->chosen = g_strdup(value);
    show_chosen(self);
}

void vp_picker_set_choices(VpPicker *self, GArray *choices, const char *chosen)
{
    g_autoptr(GArray) old = self->choices;
    self->choices = choices;
    set_chosen(self, chosen);
    if (gtk_widget_get_visible(GTK_WIDGET(self->popover)) && !choices_equal(old, choices))
        fill_list(self);
}

const char *vp_picker_get_chosen(VpPicker *self)
{
    return find_chosen(self) ? self->chosen : NULL;
}

static void on_show(VpPicker *self)
{
    if (*gtk_editable_get_text(self->search))
        gtk_editable_set_text(self->search, "");
    else
        fill_list(self);
}

static void on_row_activated(VpPicker *self, GtkListBoxRow *row)
{
    g_autofree char *value = g_strdup(g_object_get_data(G_OBJECT(row), "value"));
    gtk_popover_popdown(self->popover);
    set_chosen(self, value);
    g_signal_emit_by_name(self, "chosen", value);
}

static void on_search_activated(VpPicker *self)
{
    GtkListBoxRow *first = gtk_list_box_get_row_at_index(self->list, 0);
    if (first)
        on_row_activated(self, first);
}

static void close_popover(VpPicker *self)
{
    gtk_popover_popdown(self->popover);
}

static void remove_choice(GtkWidget *widget, const char *name, GVariant *parameter)
{
    g_autofree char *value = g_variant_dup_string(parameter, NULL);
    close_popover(VP_PICKER(widget));
    g_signal_emit_by_name(widget, "removed", value);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    VpPicker *self = VP_PICKER(object);
    switch (id) {
    case PROP_SUBJECT:
        vp_widget_name(GTK_WIDGET(self->button), g_value_get_string(value) ?: "");
        break;
    case PROP_PLACEHOLDER:
        g_free(self->placeholder);
        self->placeholder = g_value_dup_string(value);
        show_chosen(self);
        break;
    case PROP_SEARCHABLE:
        gtk_widget_set_visible(GTK_WIDGET(self->search), g_value_get_boolean(value));
        break;
    case PROP_FOOTER_LABEL:
        gtk_button_set_label(self->footer, g_value_get_string(value) ?: "");
        gtk_widget_set_visible(GTK_WIDGET(self->footer), g_value_get_string(value) != NULL);
        break;
    case PROP_FOOTER_ACTION:
        gtk_actionable_set_action_name(GTK_ACTIONABLE(self->footer), g_value_get_string(value));
        break;
    default:
        self->remove_label = g_value_dup_string(value);
    }
}

static void finalize(GObject *object)
{
    VpPicker *self = VP_PICKER(object);
    g_array_unref(self->choices);
    g_free(self->chosen);
    g_free(self->placeholder);
    g_free(self->remove_label);
    G_OBJECT_CLASS(vp_picker_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    const GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_CONSTRUCT_ONLY;
    GParamSpec *properties[] = {
        [PROP_SUBJECT] = g_param_spec_string("subject", NULL, NULL, NULL, flags),
        [PROP_PLACEHOLDER] = g_param_spec_string("placeholder", NULL, NULL, "",
                                                 G_PARAM_WRITABLE | G_PARAM_CONSTRUCT),
        [PROP_SEARCHABLE] = g_param_spec_boolean("searchable", NULL, NULL, FALSE, flags),
        [PROP_FOOTER_LABEL] = g_param_spec_string("footer-label", NULL, NULL, NULL, flags),
        [PROP_FOOTER_ACTION] = g_param_spec_string("footer-action", NULL, NULL, NULL, flags),
        [PROP_REMOVE_LABEL] = g_param_spec_string("remove-label", NULL, NULL, "Remove", flags),
    };
    class->set_property = set_property;
    g_object_class_install_properties(class, G_N_ELEMENTS(properties), properties);
}

static void vp_picker_class_init(VpPickerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    install_properties(G_OBJECT_CLASS(class));
    vp_signal_new(class, "chosen", 1, G_TYPE_STRING);
    vp_signal_new(class, "removed", 1, G_TYPE_STRING);
    gtk_widget_class_install_action(widget_class, "picker.remove", "s", remove_choice);

    gtk_widget_class_set_template_from_resource(widget_class, VP_RESOURCE("widgets/vp-picker.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpPicker, button);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, label);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, popover);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, search);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, list);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, note);
    gtk_widget_class_bind_template_child(widget_class, VpPicker, footer);
    gtk_widget_class_bind_template_callback(widget_class, on_show);
    gtk_widget_class_bind_template_callback(widget_class, fill_list);
    gtk_widget_class_bind_template_callback(widget_class, on_row_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_search_activated);
    gtk_widget_class_bind_template_callback(widget_class, close_popover);
}

static void vp_picker_init(VpPicker *self)
{
    self->choices = vp_choices_new();
    gtk_widget_init_template(GTK_WIDGET(self));
}
