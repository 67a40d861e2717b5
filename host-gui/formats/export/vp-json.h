/* JSON text, for documents and for files too large to be held as one. */
#pragma once

#include <json-glib/json-glib.h>

/* The document, indented, and a newline. Takes the object's reference. */
void vp_json_append_object(GString *out, JsonObject *object);
/* These put `before`, which is JSON already, and then the text in quotes, or a number of
 * thousandths as a decimal, whatever the locale. */
void vp_json_append_string(GString *out, const char *before, const char *text);
void vp_json_append_thousandths(GString *out, const char *before, guint64 thousandths);
/* What goes before the element with this index in a list. */
void vp_json_append_separator(GString *out, guint64 index);

/* New members and elements, which their parent owns. */
JsonObject *vp_json_add_object(JsonObject *parent, const char *key);
JsonArray *vp_json_add_array(JsonObject *parent, const char *key);
JsonObject *vp_json_add_element(JsonArray *parent);
/* null where the value is not finite. */
void vp_json_set_number(JsonObject *object, const char *key, double value);
/* null where the text is NULL or empty. */
void vp_json_set_text(JsonObject *object, const char *key, const char *text);
void vp_json_set_count(JsonObject *object, const char *key, guint64 count);
