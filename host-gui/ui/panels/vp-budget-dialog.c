#include "vp-budget-dialog.h"

#include "vp-text.h"

#define LEAST_MS 0.01
#define MOST_MS 3600000.0
#define FIRST_MS 10.0 /* for a thread that has no loop yet */

typedef struct {
    VpWorkbench *workbench;
    VpRecording *recording;
    VpProfile *profile;
    VP_TABLE(gint32) tids;
    GtkDropDown *threads;
    GtkSpinButton *spin;
} Question;

static void question_free(gpointer data)
{
    Question *question = data;
    g_object_unref(question->workbench);
    g_object_unref(question->recording);
    vp_profile_unref(question->profile);
    g_free(question->tids.at);
    g_free(question);
}

static gint32 chosen_tid(const Question *question)
{
    guint chosen = gtk_drop_down_get_selected(question->threads);
    return chosen < question->tids.len ? question->tids.at[chosen] : -1;
}

static void on_response(AdwMessageDialog *dialog, const char *response, Question *question)
{
    if (g_str_equal(response, "cancel") || chosen_tid(question) < 0)
        return;
    gtk_spin_button_update(question->spin);
    double budget_ms = g_str_equal(response, "set") ? gtk_spin_button_get_value(question->spin) : 0;
    g_autoptr(GError) error = NULL;
    if (!vp_recording_set_budget(question->recording, chosen_tid(question), budget_ms, &error))
        vp_workbench_tell(question->workbench, VP_NOTICE_ERROR, "%s", error->message);
    vp_workbench_set_moment(question->workbench, NULL);
    vp_workbench_refresh(question->workbench, question->recording);
}

static void accept(GtkWidget *dialog)
{
    adw_message_dialog_response(ADW_MESSAGE_DIALOG(dialog), "set");
    gtk_window_destroy(GTK_WINDOW(dialog));
}

static void show_budget(Question *question)
{
    const VpProfile *profile = question->profile;
    guint64 budget_ns = 0;
    for (guint32 i = 0; i < profile->loops.len && !budget_ns; i++) {
        const VpLoop *loop = &profile->loops.at[i];
        if (profile->threads.at[loop->thread].tid == chosen_tid(question))
            budget_ns = profile->zone_kinds.at[loop->kind].budget_ns ?: loop->period_ns;
    }
    gtk_spin_button_set_value(question->spin, budget_ns ? (double)budget_ns / 1e6 : FIRST_MS);
}

/* Each under its latest name. */
static void list_threads(Question *question, guint32 first_choice)
{
    const VpProfile *profile = question->profile;
    g_autofree guint32 *latest = g_new0(guint32, profile->threads.len);
    for (guint32 id = 0; id < profile->threads.len; id++)
        latest[profile->first_names[id]] = id;
    GtkStringList *labels = gtk_string_list_new(NULL);
    guint chosen = 0;
    for (guint32 id = 0; id < profile->threads.len; id++) {
        const VpThread *thread = &profile->threads.at[latest[id]];
        if (profile->first_names[id] != id || thread->tid < 0 ||
            !vp_thread_was_recorded(profile, id))
            continue;
        if (first_choice != VP_NONE && profile->first_names[first_choice] == id)
            chosen = question->tids.len;
        g_autofree char *name = vp_text_printable(thread->name);
        gtk_string_list_take(labels, g_strdup_printf("%s (%d)", name, thread->tid));
        vp_table_add(question->tids, thread->tid);
    }
    question->threads = GTK_DROP_DOWN(gtk_drop_down_new(
        G_LIST_MODEL(labels), gtk_property_expression_new(GTK_TYPE_STRING_OBJECT, NULL, "string")));
    g_object_set(question->threads, "selected", chosen, "enable-search", TRUE, NULL);
}

static GtkWidget *fields_new(Question *question, guint32 thread)
{
    list_threads(question, thread);
    question->spin = GTK_SPIN_BUTTON(gtk_spin_button_new_with_range(LEAST_MS, MOST_MS, 1));
    gtk_spin_button_set_digits(question->spin, 2);
    show_budget(question);
    g_signal_connect_swapped(question->threads, "notify::selected", G_CALLBACK(show_budget),
                             question);
    vp_widget_name(GTK_WIDGET(question->threads), "Thread");
    vp_widget_name(GTK_WIDGET(question->spin), "Budget in milliseconds");
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6));
    gtk_box_append(box, GTK_WIDGET(question->threads));
    gtk_box_append(box, GTK_WIDGET(question->spin));
    return GTK_WIDGET(box);
}

void vp_budget_dialog_show(gpointer panel, const VpProfile *profile, guint32 thread)
{
    Question *question = g_new0(Question, 1);
    question->workbench = g_object_ref(vp_panel_get_workbench(panel));
    question->recording = g_object_ref(vp_workbench_get_current(question->workbench));
    question->profile = vp_profile_ref(profile);

    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        GTK_WINDOW(gtk_widget_get_root(panel)), "Set a Budget",
        "A tick of this thread is late if it takes more milliseconds than this. That holds in "
        "every view of the recording, and is not saved."));
    adw_message_dialog_add_responses(dialog, "cancel", "Cancel", "reset", "Reset", "set", "Set",
                                     NULL);
    adw_message_dialog_set_response_appearance(dialog, "set", ADW_RESPONSE_SUGGESTED);
    g_object_set(dialog, "close-response", "cancel", "extra-child", fields_new(question, thread),
                 NULL);
    g_object_set_data_full(G_OBJECT(dialog), "question", question, question_free);
    g_signal_connect(dialog, "response", G_CALLBACK(on_response), question);
    vp_connect(gtk_editable_get_delegate(GTK_EDITABLE(question->spin)), "activate", accept, dialog);
    gtk_window_present(GTK_WINDOW(dialog));
    gtk_widget_grab_focus(GTK_WIDGET(question->spin));
}
