/* Pieces of SVG and HTML. */
#pragma once

#include "vp-picture.h"

/* Any text, as that of an element or of a quoted attribute. */
void vp_markup_text(GString *out, const char *text);

/* Any text, as a JSON string that can end no script element and start no entity. */
void vp_markup_json_string(GString *out, const char *text);

/* A style element with the theme's colours as variables, and then the named style sheets. */
void vp_markup_style(GString *out, gboolean dark, const char *const *names);

/* The contents of a file of vp-picture.gresource.xml. */
void vp_markup_resource(GString *out, const char *name);
