/* Drives the real application from inside its process: widgets tell their place and state, and
 * xdotool sends the pointer and the keys through the X server. Run it under ./on-display.
 *
 * Whatever waits runs the main loop meanwhile, and fails the test after a generous deadline. */
#pragma once

#include "vp-window.h"

/* g_test_init(), with criticals fatal. */
void vp_drive_init(int *argc, char ***argv);
/* Of those logged so far, by GTK too. */
int vp_warning_count(void);

/* Runs the application with these arguments and no remembered state, and the script in it. */
void vp_drive_freshv(void (*script)(void), const char *const *args);
#define vp_drive_fresh(script, ...)                                                                \
    vp_drive_freshv(script, (const char *const[]){__VA_ARGS__, NULL})
/* Likewise as the next run, with what the last one left. */
void vp_drive_againv(void (*script)(void), const char *const *args);
#define vp_drive_again(script, ...)                                                                \
    vp_drive_againv(script, (const char *const[]){__VA_ARGS__, NULL})

/* NULL once it has closed. */
VpWindow *vp_window(void);
VpWorkbench *vp_workbench(void);
/* A path in the home folder. */
char *vp_home_path(const char *name);

void vp_drive_step(gint64 since, const char *awaited, const char *where);
#define vp_until(condition)                                                                        \
    for (gint64 since_ = g_get_monotonic_time(); !(condition);)                                    \
    vp_drive_step(since_, #condition, G_STRLOC)

/* A usable widget in the foremost window, or NULL: by its type, or by its text, tooltip or
 * placeholder, in which * stands for anything. */
gpointer vp_find_type(GType type);
GtkWidget *vp_find(const char *pattern);
GtkWidget *vp_find_in(gpointer ancestor, const char *pattern);
/* These wait for one. */
gpointer vp_see_type(GType type);
GtkWidget *vp_see(const char *pattern);
/* Waits until the foremost window is the main one, or another with this title, and has the keys. */
void vp_see_main_window(void);
void vp_see_dialog(const char *title_pattern);

typedef enum {
    VP_LEFT = 1,
    VP_RIGHT = 3,
    VP_WHEEL_UP = 4,
    VP_WHEEL_DOWN = 5,
} VpButton;

void vp_click(const char *pattern);
/* Places are fractions of the widget's size. */
void vp_click_at(gpointer widget, double x, double y, VpButton button);
void vp_drag(gpointer widget, double from_x, double to_x, double y);
/* Drags from a widget that is a drag source, and drops on the window beside it. */
void vp_drag_and_drop(GtkWidget *source);
/* In xdotool's spelling, such as "ctrl+f". */
void vp_press(const char *keys);
void vp_type(const char *text);
/* Types a path into the file chooser with this title, and accepts it. */
void vp_answer_chooser(const char *title_pattern, const char *path);

/* Waits until nothing is being computed and the window has been drawn. */
void vp_settle(void);
/* Saves what the screen shows of the main window. */
void vp_screenshot(const char *path);
