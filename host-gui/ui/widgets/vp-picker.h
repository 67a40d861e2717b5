/* A dropdown. Unlike GtkDropDown in GTK 4.8 it can have nothing chosen, searches anywhere in a
 * name, and has room for a button under the list and on a row. Text is never markup.
 *
 * Properties, for construction
 *   subject        what it chooses: its accessible name
 *   placeholder    shown while nothing is chosen
 *   searchable
 *   footer-label, footer-action   a button under the list
 *   remove-label   the name of the button on a removable row
 *
 * Signals, for what the user does
 *   chosen (const char *value)
 *   removed (const char *value) */
#pragma once

#include <adwaita.h>

#define VP_TYPE_PICKER (vp_picker_get_type())
G_DECLARE_FINAL_TYPE(VpPicker, vp_picker, VP, PICKER, AdwBin)

GArray *vp_choices_new(void);
/* Copies the strings. `detail` may be NULL. */
void vp_choices_add(GArray *choices, const char *value, const char *title, const char *detail,
                    gboolean removable);

/* Takes the choices. `chosen` is one's value, or NULL. */
void vp_picker_set_choices(VpPicker *picker, GArray *choices, const char *chosen);
/* NULL if nothing is chosen. */
const char *vp_picker_get_chosen(VpPicker *picker);
