/* Questions about what the window shows. */
#pragma once

#include "vp-driver.h"

/* Of the selection, or 0 while there is none. */
guint64 vp_samples_on_show(void);
/* The selected function's name, or "". */
const char *vp_selected_function(void);
/* Whether the text of the line with the cursor, in the first listing on show, fits the pattern. */
gboolean vp_cursor_line_is(const char *pattern);
/* Whether the first table on show starts with a row that has a cell which fits the pattern. */
gboolean vp_first_row_has(const char *pattern);

/* Chooses a format from the Export menu, and waits until the file is written. Returns its path. */
char *vp_export_as(const char *menu_item, const char *name);

/* As the next snapshot of a recording that is being made. Takes the profile. */
void vp_show_snapshot(VpProfile *profile);
/* Settles, and saves a picture into the folder VP_TEST_PICTURES if that is set. */
void vp_look(const char *name);
/* Turns to each, and checks that the window can then be as small as 1024×640. */
void vp_check_every_page_fits(void);
