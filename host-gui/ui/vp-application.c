#include "vp-application.h"

#include "vp-dialog-parents.h"
#include "vp-file-jobs.h"
#include "vp-heap.h"
#include "vp-log.h"
#include "vp-robot.h"
#include "vp-settings.h"
#include "vp-shortcuts.h"
#include "vp-window.h"
#include "vp-worker.h"

#include <gtksourceview/gtksource.h>
#include <malloc.h>

enum {
    EXIT_USAGE = 2,
    KEEP_RUNNING = -1,
};

struct _VpApplication {
    AdwApplication parent;
    char *robot;
    GStrv symbol_folders;
    GStrv source_folders;
    GStrv files;
    gboolean version;
};

G_DEFINE_FINAL_TYPE(VpApplication, vp_application, ADW_TYPE_APPLICATION)

VpApplication *vp_application_new(void)
{
    return g_object_new(VP_TYPE_APPLICATION, "application-id", VP_APP_ID, "flags",
                        G_APPLICATION_NON_UNIQUE, NULL);
}

static gboolean check_folders(GStrv folders)
{
    for (char **folder = folders; folder && *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR)) {
            g_autofree char *name = g_filename_display_name(*folder);
            g_printerr("victor-profiler: %s is not a folder\n", name);
            return FALSE;
        }
    }
    return TRUE;
}

static int handle_local_options(GApplication *application, GVariantDict *options)
{
    VpApplication *self = VP_APPLICATION(application);
    g_autoptr(GError) error = NULL;
    if (self->version) {
        g_print("victor-profiler %s\n", VP_VERSION);
        return EXIT_SUCCESS;
    }
    if (self->robot && !vp_robot_check_address(self->robot, &error)) {
        g_printerr("victor-profiler: %s\n", error->message);
        return EXIT_USAGE;
    }
    gboolean usable = check_folders(self->symbol_folders) && check_folders(self->source_folders);
    return usable ? KEEP_RUNNING : EXIT_USAGE;
}

static void startup(GApplication *application)
{
    vp_heap_set_up();
    mallopt(M_ARENA_MAX, 1); /* so that the workers, which make the large arrays, use that heap */
    G_APPLICATION_CLASS(vp_application_parent_class)->startup(application);
    g_log("vp-ui", G_LOG_LEVEL_DEBUG, "GTK %u.%u on %s", gtk_get_major_version(),
          gtk_get_minor_version(), G_OBJECT_TYPE_NAME(gdk_display_get_default()));
    gtk_source_init();
    vp_dialog_parents_watch(application);
    gtk_window_set_default_icon_name(VP_APP_ID);
}

static void add_folders(VpWorkbench *workbench, VpFolders kind, GStrv folders)
{
    for (char **folder = folders; folder && *folder; folder++) {
        g_autofree char *path = g_canonicalize_filename(*folder, NULL);
        vp_workbench_add_folder(workbench, kind, path, FALSE);
    }
}

static void activate(GApplication *application)
{
    VpApplication *self = VP_APPLICATION(application);
    VpWindow *window = g_object_new(VP_TYPE_WINDOW, "application", application, NULL);
    vp_shortcuts_install(GTK_APPLICATION(application), GTK_APPLICATION_WINDOW(window));
    VpWorkbench *workbench = vp_window_get_workbench(window);
    add_folders(workbench, VP_FOLDERS_SYMBOLS, self->symbol_folders);
    add_folders(workbench, VP_FOLDERS_SOURCES, self->source_folders);
    for (char **file = self->files; file && *file; file++)
        vp_file_open(workbench, *file, VP_OPEN_TO_SHOW);
    if (self->robot || !self->files)
        vp_window_connect(window, self->robot);
    vp_window_offer_recovery(window);
    gtk_window_present(GTK_WINDOW(window));
}

/* Jobs have been cancelled by now, but one may still hold a robot, and with it a child process. */
static void shut_down(GApplication *application)
{
    while (vp_workers_are_busy())
        g_main_context_iteration(NULL, TRUE);
    G_APPLICATION_CLASS(vp_application_parent_class)->shutdown(application);
}

static void finalize(GObject *object)
{
    VpApplication *self = VP_APPLICATION(object);
    g_free(self->robot);
    g_strfreev(self->symbol_folders);
    g_strfreev(self->source_folders);
    g_strfreev(self->files);
    G_OBJECT_CLASS(vp_application_parent_class)->finalize(object);
}

static void vp_application_class_init(VpApplicationClass *class)
{
    g_set_application_name("Victor Profiler");
    G_OBJECT_CLASS(class)->finalize = finalize;
    G_APPLICATION_CLASS(class)->handle_local_options = handle_local_options;
    G_APPLICATION_CLASS(class)->startup = startup;
    G_APPLICATION_CLASS(class)->activate = activate;
    G_APPLICATION_CLASS(class)->shutdown = shut_down;
}

static void vp_application_init(VpApplication *self)
{
    const GOptionEntry entries[] = {
        {"robot", 's', 0, G_OPTION_ARG_STRING, &self->robot,
         "Connect to HOST[:PORT], usb:[SERIAL], ssh://[USER@]HOST[:PORT] or local", "ROBOT"},
        {"symfs", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->symbol_folders,
         "Look for binaries and debug files here too; repeatable", "DIR"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->source_folders,
         "Look for source files here too; repeatable", "DIR"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &self->version, "Print the version", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->files, NULL, "[FILE…]"},
        G_OPTION_ENTRY_NULL,
    };
    g_application_add_main_option_entries(G_APPLICATION(self), entries);
    g_application_add_main_option_entries(G_APPLICATION(self), vp_log_options);
    g_application_set_option_context_summary(
        G_APPLICATION(self), "Records a program on a robot, and shows where its time goes.");
}
