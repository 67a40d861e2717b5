#include "vp-code-view.h"

#include "vp-cost-gutter.h"
#include "vp-text-scroller.h"
#include "vp-text.h"
#include "vp-widget.h"

enum {
    BEFORE_LINE_NUMBERS = GTK_SOURCE_VIEW_GUTTER_POSITION_LINES - 1,
    SLICE_BYTES = 64 * 1024,
    /* After drawing, but before the view measures the lines that are out of sight. */
    FILL_PRIORITY = GTK_TEXT_VIEW_PRIORITY_VALIDATE - 1,
};

struct _VpCodeView {
    AdwBin parent;
    VpListing *listing;
    VpCostGutter *gutter;
    GtkTextTag *marked_tag;
    GtkTextTag *note_tag;
    VpTextScroller *scroller;
    gsize filled; /* how much of the listing's text is in the buffer */
    guint filler; /* the idle source that adds the rest */

    GtkStack *stack;
    GtkWidget *blank, *text;
    GtkLabel *gutter_heading;
    GtkLabel *heading;
    GtkLabel *doubt;
    GtkSourceView *view;
    GtkTextBuffer *buffer;
    AdwStatusPage *status;
    GtkWidget *locate_buttons;
    GtkWidget *trust_button;
    GtkWidget *symbols_button;
};

G_DEFINE_FINAL_TYPE(VpCodeView, vp_code_view, ADW_TYPE_BIN)

static void tag_line(VpCodeView *self, GtkTextTag *tag, guint index)
{
    GtkTextIter start, end;
    gtk_text_buffer_get_iter_at_line(self->buffer, &start, (int)index);
    gtk_text_buffer_get_iter_at_line(self->buffer, &end, (int)index + 1);
    gtk_text_buffer_apply_tag(self->buffer, tag, &start, &end);
}

/* A header may be C or C++, and the latter's rules cover both. */
static GtkSourceLanguage *guess_language(const char *path)
{
    GtkSourceLanguageManager *manager = gtk_source_language_manager_get_default();
    if (g_str_has_suffix(path, ".h") || strstr(path, "/c++/"))
        return gtk_source_language_manager_get_language(manager, "cpp");
    g_autofree char *name = g_filename_display_basename(path);
    return gtk_source_language_manager_guess_language(manager, name, NULL);
}

/* In slices of whole lines, as a large file would hold the main loop. */
static gboolean fill(gpointer data)
{
    VpCodeView *self = data;
    const VpListing *listing = self->listing;
    const GString *text = listing->text;
    gsize least = MIN(self->filled + SLICE_BYTES, text->len);
    const char *newline = memchr(text->str + least, '\n', text->len - least);
    gsize until = newline ? (gsize)(newline + 1 - text->str) : text->len;

    GtkTextIter end;
    gtk_text_buffer_get_end_iter(self->buffer, &end);
    guint first = gtk_text_iter_get_line(&end);
    gtk_text_buffer_insert(self->buffer, &end, text->str + self->filled,
                           (int)(until - self->filled));
    self->filled = until;
    guint last = gtk_text_buffer_get_line_count(self->buffer) - 1;
    for (guint i = first; i <= last && i < listing->lines->len; i++) {
        if (vp_listing_line(listing, i)->is_note)
            tag_line(self, self->note_tag, i);
    }
    guint hottest = listing->hot_lines->len ? g_array_index(listing->hot_lines, guint, 0) : 0;
    if (first <= hottest && hottest <= last)
        vp_code_view_go_to_hottest(self);

    if (until < text->len)
        return G_SOURCE_CONTINUE;
    self->filler = 0;
    return G_SOURCE_REMOVE;
}

static void set_text(VpCodeView *self, const VpListing *listing)
{
    gtk_source_view_set_show_line_numbers(self->view, listing->source.local_path != NULL);
    gtk_source_buffer_set_language(
        GTK_SOURCE_BUFFER(self->buffer),
        listing->source.local_path ? guess_language(listing->source.local_path) : NULL);
    gtk_text_buffer_set_text(self->buffer, "", 0);
    self->filled = 0;
    fill(self);
}

static void show_text(VpCodeView *self, const VpListing *old)
{
    const VpListing *listing = self->listing;
    g_autofree char *heading = vp_text_printable(listing->heading);
    g_autofree char *path = g_filename_display_name(listing->source.local_path ?: "");
    gtk_label_set_text(self->heading, heading);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->heading), path);
    gtk_label_set_text(self->doubt, listing->problem ?: "");
    gtk_widget_set_visible(GTK_WIDGET(self->doubt), listing->problem != NULL);
    gtk_stack_set_visible_child(self->stack, self->text);
    if (!old || old->state != VP_LISTING_SHOWN || !g_string_equal(old->text, listing->text))
        set_text(self, listing);
    if (self->filled < listing->text->len)
        self->filler = g_idle_add_full(FILL_PRIORITY, fill, self, NULL);
}

static void show_problem(VpCodeView *self)
{
    static const char *const SOURCE_TITLES[VP_LISTING_NEWER + 1] = {
        [VP_LISTING_NO_FILE] = "Source File Not Found",
        [VP_LISTING_CHANGED] = "Source File Has Changed",
        [VP_LISTING_NEWER] = "Source File May Have Changed",
    };
    const char *source_title = SOURCE_TITLES[self->listing->state];
    g_autofree char *markup = g_markup_escape_text(self->listing->problem, -1);
    adw_status_page_set_title(self->status, source_title ?: "No Code to Show");
    adw_status_page_set_description(self->status, markup);
    gtk_widget_set_visible(self->locate_buttons, source_title != NULL);
    gtk_widget_set_visible(self->trust_button, self->listing->state == VP_LISTING_NEWER);
    gtk_widget_set_visible(self->symbols_button, self->listing->state == VP_LISTING_NO_DEBUG_INFO);
    gtk_stack_set_visible_child(self->stack, GTK_WIDGET(self->status));
}

void vp_code_view_set_listing(VpCodeView *self, VpListing *listing, VpCostForm unit)
{
    g_autoptr(VpListing) old = self->listing;
    self->listing = listing;
    g_clear_handle_id(&self->filler, g_source_remove);
    vp_cost_gutter_set_listing(self->gutter, listing, unit);
    if (!listing)
        gtk_stack_set_visible_child(self->stack, self->blank);
    else if (listing->state == VP_LISTING_SHOWN)
        show_text(self, old);
    else
        show_problem(self);
}

const VpListing *vp_code_view_get_listing(VpCodeView *self)
{
    return self->listing;
}

static guint cursor_index(VpCodeView *self)
{
    GtkTextIter cursor;
    gtk_text_buffer_get_iter_at_mark(self->buffer, &cursor,
                                     gtk_text_buffer_get_insert(self->buffer));
    return gtk_text_iter_get_line(&cursor);
}

static void go_to_hot_line(VpCodeView *self, guint rank)
{
    const GArray *hot = self->listing->hot_lines;
    GtkTextIter place;
    gtk_text_buffer_get_iter_at_line(self->buffer, &place,
                                     hot->len ? (int)g_array_index(hot, guint, rank) : 0);
    gtk_text_buffer_place_cursor(self->buffer, &place);
    vp_text_scroller_show(self->scroller, &place, VP_SCROLL_TO_MIDDLE);
}

void vp_code_view_go_to_hottest(VpCodeView *self)
{
    if (self->listing && self->listing->state == VP_LISTING_SHOWN)
        go_to_hot_line(self, 0);
}

void vp_code_view_go_to_line(VpCodeView *self, guint source_line)
{
    const GArray *hot = self->listing ? self->listing->hot_lines : NULL;
    for (guint rank = 0; hot && rank < hot->len; rank++)
        if (vp_listing_line(self->listing, g_array_index(hot, guint, rank))->source_line ==
            source_line)
            go_to_hot_line(self, rank);
}

void vp_code_view_step_hot_line(VpCodeView *self, int step)
{
    const GArray *hot = self->listing ? self->listing->hot_lines : NULL;
    if (!hot || !hot->len)
        return;
    guint rank = 0;
    while (rank < hot->len && g_array_index(hot, guint, rank) != cursor_index(self))
        rank++;
    go_to_hot_line(self, rank < hot->len ? (rank + hot->len + step) % hot->len : 0);
}

guint vp_code_view_get_source_line(VpCodeView *self)
{
    guint index = cursor_index(self);
    gboolean known = self->listing && index < self->listing->lines->len;
    return known ? vp_listing_line(self->listing, index)->source_line : 0;
}

void vp_code_view_mark_source_line(VpCodeView *self, guint source_line)
{
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(self->buffer, &start, &end);
    gtk_text_buffer_remove_tag(self->buffer, self->marked_tag, &start, &end);

    const VpListingLine *hottest = NULL;
    for (guint i = 0; source_line && self->listing && i < self->listing->lines->len; i++) {
        const VpListingLine *line = vp_listing_line(self->listing, i);
        if (line->source_line != source_line)
            continue;
        tag_line(self, self->marked_tag, i);
        if (!hottest || line->total.period > hottest->total.period) {
            hottest = line;
            gtk_text_buffer_get_iter_at_line(self->buffer, &start, (int)i);
        }
    }
    if (hottest)
        vp_text_scroller_show(self->scroller, &start, VP_SCROLL_INTO_VIEW);
}

static void on_cursor_moved(VpCodeView *self)
{
    g_signal_emit_by_name(self, "source-line-chosen", vp_code_view_get_source_line(self));
}

static void follow_style(VpCodeView *self)
{
    const VpTheme *theme = vp_current_theme();
    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(self->buffer),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   theme->dark ? "Adwaita-dark" : "Adwaita"));
    GdkRGBA tint = vp_rgba(vp_color_mix(theme->background, theme->accent, 0.18));
    GdkRGBA dim = vp_rgba(theme->dim_text);
    g_object_set(self->marked_tag, "paragraph-background-rgba", &tint, NULL);
    g_object_set(self->note_tag, "foreground-rgba", &dim, NULL);
    gtk_widget_queue_draw(GTK_WIDGET(self->gutter));
}

static void dispose(GObject *object)
{
    g_clear_handle_id(&VP_CODE_VIEW(object)->filler, g_source_remove);
    G_OBJECT_CLASS(vp_code_view_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    g_clear_pointer(&VP_CODE_VIEW(object)->listing, vp_listing_free);
    G_OBJECT_CLASS(vp_code_view_parent_class)->finalize(object);
}

static void vp_code_view_class_init(VpCodeViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    vp_signal_new(class, "source-line-chosen", 1, G_TYPE_UINT);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("widgets/vp-code-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, stack);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, blank);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, text);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, gutter_heading);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, heading);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, doubt);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, view);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, buffer);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, status);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, locate_buttons);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, trust_button);
    gtk_widget_class_bind_template_child(widget_class, VpCodeView, symbols_button);
    gtk_widget_class_bind_template_callback(widget_class, on_cursor_moved);
}

static void vp_code_view_init(VpCodeView *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_label_set_text(self->gutter_heading, VP_COST_GUTTER_HEADING);
    self->gutter = g_object_new(VP_TYPE_COST_GUTTER, NULL);
    gtk_source_gutter_insert(gtk_source_view_get_gutter(self->view, GTK_TEXT_WINDOW_LEFT),
                             GTK_SOURCE_GUTTER_RENDERER(self->gutter), BEFORE_LINE_NUMBERS);

    self->scroller = vp_text_scroller_attach(GTK_TEXT_VIEW(self->view));
    self->marked_tag = gtk_text_buffer_create_tag(self->buffer, "marked", NULL);
    self->note_tag = gtk_text_buffer_create_tag(self->buffer, "note", NULL);
    vp_connect(adw_style_manager_get_default(), "notify::dark", follow_style, self);
    follow_style(self);
}
