#include "vp-trust-panel.h"

#include "vp-banners.h"
#include "vp-costs.h"
#include "vp-info-report.h"
#include "vp-percent.h"
#include "vp-record-plan.h"
#include "vp-text.h"

#include <math.h>

enum {
    MOST_ROWS = 24
};

struct _VpTrustPanel {
    VpPanel parent;
    const VpTrust *trust;
    GtkListBox *findings;
    GtkWidget *balance_section;
    GtkListBox *balances;
    GtkWidget *states_section;
    GtkListBox *lives;
    GtkListBox *binaries;
};

G_DEFINE_FINAL_TYPE(VpTrustPanel, vp_trust_panel, VP_TYPE_PANEL)

static const char *const remedy_labels[] = {
    [VP_REMEDY_ADD_SYMBOLS] = "Add Symbol Folder…",
    [VP_REMEDY_LOWER_RATE] = "Halve the Rate",
    [VP_REMEDY_LARGER_STACKS] = "Use the Largest Stacks",
    [VP_REMEDY_INCLUDE_KERNEL] = "Include the Kernel",
};

static GtkWidget *paragraph_new(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                        PANGO_WRAP_WORD_CHAR, "natural-wrap-mode", GTK_NATURAL_WRAP_NONE, NULL);
}

static GtkWidget *line_new(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                        PANGO_ELLIPSIZE_MIDDLE, "tooltip-text", text, NULL);
}

static void append_caption(GtkBox *texts, GtkWidget *label)
{
    gtk_widget_set_css_classes(label, (const char *[]){"dim-label", "caption", NULL});
    gtk_box_append(texts, label);
}

typedef struct {
    const char *icon; /* NULL for a figure in its place */
    const char *icon_style;
    const char *text;
    const char *detail; /* may be NULL */
    VpRemedy remedy;
    const char *path; /* of a binary, whose row does not wrap; else NULL */
} RowContent;

static GtkWidget *row_new(const RowContent *content)
{
    GtkBox *texts = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 3, "hexpand", TRUE, NULL);
    gtk_box_append(texts, (content->path ? line_new : paragraph_new)(content->text));
    if (content->path && *content->path)
        append_caption(texts, line_new(content->path));
    if (content->detail && *content->detail)
        append_caption(texts, paragraph_new(content->detail));
    if (content->remedy != VP_REMEDY_NONE) {
        GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", remedy_labels[content->remedy],
                                         "halign", GTK_ALIGN_START, "margin-top", 3, NULL);
        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", content->remedy);
        gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "trust.remedy");
        gtk_box_append(texts, button);
    }
    GtkWidget *lead = content->icon
                          ? gtk_image_new_from_icon_name(content->icon)
                          : g_object_new(GTK_TYPE_LABEL, "width-chars", 7, "xalign", 1.0, NULL);
    if (content->icon_style)
        gtk_widget_add_css_class(lead, content->icon_style);
    gtk_widget_set_valign(lead, GTK_ALIGN_START);
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12));
    gtk_box_append(box, lead);
    gtk_box_append(box, GTK_WIDGET(texts));
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", FALSE, NULL);
}

/* Returns the row's icon or figure. A row that says the same stays, as wrapping text is slow. */
static gpointer set_row(GtkListBox *list, guint index, const RowContent *content)
{
    g_autofree char *key =
        g_strdup_printf("%s %u %s\n%s\n%s", content->icon ?: "", content->remedy, content->text,
                        content->detail ?: "", content->path ?: "");
    GtkWidget *row = GTK_WIDGET(gtk_list_box_get_row_at_index(list, (int)index));
    if (!row || !g_str_equal(g_object_get_data(G_OBJECT(row), "content"), key)) {
        if (row)
            gtk_list_box_remove(list, row);
        row = row_new(content);
        g_object_set_data_full(G_OBJECT(row), "content", g_steal_pointer(&key), g_free);
        gtk_list_box_insert(list, row, (int)index);
    }
    return gtk_widget_get_first_child(gtk_list_box_row_get_child(GTK_LIST_BOX_ROW(row)));
}

static void show_finding(VpTrustPanel *self, guint index, const VpFinding *finding)
{
    static const char *const styles[] = {"dim-label", "warning", "error"};
    set_row(self->findings, index,
            &(RowContent){vp_notice_icon_name(finding->level),
                          styles[MIN(finding->level, VP_NOTICE_ERROR)], finding->text,
                          finding->advice, finding->remedy});
}

static void show_binary(VpTrustPanel *self, guint index, const VpBinaryCost *entry)
{
    const VpSelection *selection = self->trust->selection;
    const VpBinary *binary = &selection->profile->binaries.at[entry->binary];
    g_autofree char *share = vp_text_share(vp_cost_share(entry->self, selection->total));
    g_autofree char *name = vp_text_printable(binary->name);
    g_autofree char *text = g_strdup_printf("%s: %s", name, vp_names_quality_text(binary->quality));
    RowContent content = {
        .text = text, .detail = binary->remarks, .path = vp_info_binary_file(binary)};
    gtk_label_set_text(set_row(self->binaries, index, &content), share);
}

static void show_balance(VpTrustPanel *self, guint index, const VpBalance *balance)
{
    const VpProfile *profile = self->trust->selection->profile;
    gboolean is_core = balance->scope == VP_BALANCE_CORE;
    const struct {
        guint64 cost;
        const char *what;
    } parts[] = {
        {balance->counted, is_core ? "of it checked" : "counted"},
        {balance->left_out, is_core ? "in other programs" : "left out"},
        {balance->sampled, "sampled"},
        {balance->weighted, "weighted"},
        {balance->unsampled, "unsampled"},
    };
    g_autoptr(GString) detail = g_string_new(NULL);
    if (is_core)
        g_string_printf(detail, "%.3f s busy", (double)balance->cpu_ns / 1e9);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *amount = vp_balance_amount(profile, balance, parts[i].cost);
        if (parts[i].cost)
            g_string_append_printf(detail, "%s%s %s", detail->len ? ", " : "", amount,
                                   parts[i].what);
    }
    g_autofree char *subject = vp_balance_subject(profile, balance);
    g_autofree char *name = vp_text_printable(subject);
    double coverage = vp_balance_coverage(balance);
    g_autofree char *share =
        isnan(coverage) ? g_strdup("–") : g_strdup_printf("%.1f%%", vp_percent(coverage, 1));
    gtk_label_set_text(set_row(self->balances, index,
                               &(RowContent){.text = name, .detail = detail->str, .path = ""}),
                       share);
}

static void show_life(VpTrustPanel *self, guint index, const VpTrustLife *life)
{
    const struct {
        guint64 time_ns;
        const char *what;
    } parts[] = {
        {life->state_ns[VP_STATE_RUNNING], "running"}, {life->state_ns[VP_STATE_READY], "ready"},
        {life->state_ns[VP_STATE_BLOCKED], "blocked"}, {life->doubt_ns, "of that perhaps ready"},
        {life->estimated_ns, "of all estimated"},
    };
    g_autoptr(GString) detail = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *time = vp_text_duration((double)parts[i].time_ns);
        if (parts[i].time_ns)
            g_string_append_printf(detail, "%s%s %s", detail->len ? ", " : "", time, parts[i].what);
    }
    g_autofree char *subject = vp_trust_life_subject(self->trust->selection->profile, life);
    g_autofree char *name = vp_text_printable(subject);
    g_autofree char *length = vp_text_duration((double)life->life_ns);
    gtk_label_set_text(
        set_row(self->lives, index, &(RowContent){.text = name, .detail = detail->str, .path = ""}),
        length);
}

/* Ends a list of `count` entries, of which the first are in place. */
static void end_list(GtkListBox *list, guint count)
{
    if (count > MOST_ROWS) {
        g_autofree char *text =
            g_strdup_printf("%u more: “vicprof info” lists all.", count - MOST_ROWS);
        set_row(list, MOST_ROWS, &(RowContent){"view-more-symbolic", .text = text});
    }
    for (GtkListBoxRow *row;
         (row = gtk_list_box_get_row_at_index(list, MIN(count, MOST_ROWS + 1)));)
        gtk_list_box_remove(list, GTK_WIDGET(row));
}

/* Missing names spoil every view, and one click mends them, so they lead the other warnings. */
static int urgency(const VpFinding *finding)
{
    return 2 * (int)finding->level +
           (finding->level != VP_NOTICE_INFO && finding->remedy == VP_REMEDY_ADD_SYMBOLS);
}

static int gravest_first(gconstpointer left, gconstpointer right)
{
    return urgency(right) - urgency(left);
}

typedef struct {
    VpTrust *trust;
    GArray *binaries; /* of VpBinaryCost */
} Report;

static gpointer make(const VpSelection *selection)
{
    Report *report = g_new(Report, 1);
    *report = (Report){vp_trust_new(selection), vp_costs_by_binary(selection)};
    g_array_sort(report->trust->findings, gravest_first);
    return report;
}

static void free_report(gpointer data)
{
    Report *report = data;
    vp_trust_free(report->trust);
    g_array_unref(report->binaries);
    g_free(report);
}

static void show(VpPanel *panel, gpointer made)
{
    VpTrustPanel *self = VP_TRUST_PANEL(panel);
    const Report *report = made;
    self->trust = report ? report->trust : NULL;
    guint findings = report ? report->trust->findings->len : 0;
    for (guint i = 0; i < MIN(findings, MOST_ROWS); i++)
        show_finding(self, i, &g_array_index(report->trust->findings, VpFinding, i));
    end_list(self->findings, findings);
    guint balances = report ? report->trust->balances->len : 0;
    gtk_widget_set_visible(self->balance_section, balances > 0);
    for (guint i = 0; i < MIN(balances, MOST_ROWS); i++)
        show_balance(self, i, report->trust->balances->pdata[i]);
    end_list(self->balances, balances);
    guint lives = report ? report->trust->lives->len : 0;
    gtk_widget_set_visible(self->states_section, lives > 0);
    for (guint i = 0; i < MIN(lives, MOST_ROWS); i++)
        show_life(self, i, &g_array_index(report->trust->lives, VpTrustLife, i));
    end_list(self->lives, lives);
    guint binaries = report ? report->binaries->len : 0;
    for (guint i = 0; i < MIN(binaries, MOST_ROWS); i++)
        show_binary(self, i, &g_array_index(report->binaries, VpBinaryCost, i));
    end_list(self->binaries, binaries);
}

static void apply_remedy(GtkWidget *widget, const char *name, GVariant *parameter)
{
    VpRemedy remedy = g_variant_get_uint32(parameter);
    if (remedy == VP_REMEDY_ADD_SYMBOLS) {
        gtk_widget_activate_action(widget, "file.add-symbols", NULL);
        return;
    }
    const VpSelection *selection = VP_TRUST_PANEL(widget)->trust->selection;
    const VpProfile *profile = selection->profile;
    guint rate_hz =
        selection->event < profile->events.len ? profile->events.at[selection->event].frequency : 0;
    vp_record_options_apply_remedy(vp_panel_get_settings(widget), remedy, rate_hz);
    vp_workbench_tell(vp_panel_get_workbench(widget), VP_NOTICE_INFO,
                      "Options changed for the next recording");
}

static void vp_trust_panel_class_init(VpTrustPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    VP_PANEL_CLASS(class)->make = make;
    VP_PANEL_CLASS(class)->show = show;
    VP_PANEL_CLASS(class)->free_made = free_report;
    gtk_widget_class_install_action(widget_class, "trust.remedy", "u", apply_remedy);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                VP_RESOURCE("panels/vp-trust-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, findings);
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, balance_section);
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, balances);
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, states_section);
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, lives);
    gtk_widget_class_bind_template_child(widget_class, VpTrustPanel, binaries);
}

static void vp_trust_panel_init(VpTrustPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
