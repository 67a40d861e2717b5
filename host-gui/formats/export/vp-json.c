#include "vp-json.h"

#include <math.h>

static void append_node(GString *out, JsonNode *node)
{
    g_autofree char *json = json_to_string(node, TRUE);
    /* json-glib 1.6 escapes every control character but this one. */
    g_auto(GStrv) parts = g_strsplit(json, "\x1f", -1);
    g_autofree char *mended = g_strjoinv("\\u001f", parts);
    g_string_append(out, mended);
}

void vp_json_append_object(GString *out, JsonObject *object)
{
    g_autoptr(JsonNode) node = json_node_new(JSON_NODE_OBJECT);
    json_node_take_object(node, object);
    append_node(out, node);
    g_string_append_c(out, '\n');
}

void vp_json_append_string(GString *out, const char *before, const char *text)
{
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), text);
    append_node(g_string_append(out, before), node);
}

void vp_json_append_thousandths(GString *out, const char *before, guint64 thousandths)
{
    g_string_append_printf(g_string_append(out, before), "%" G_GUINT64_FORMAT ".%03u",
                           thousandths / 1000, (guint)(thousandths % 1000));
}

void vp_json_append_separator(GString *out, guint64 index)
{
    if (index > 0)
        g_string_append(out, ",\n");
}

JsonObject *vp_json_add_object(JsonObject *parent, const char *key)
{
    JsonObject *object = json_object_new();
    json_object_set_object_member(parent, key, object);
    return object;
}

JsonArray *vp_json_add_array(JsonObject *parent, const char *key)
{
    JsonArray *array = json_array_new();
    json_object_set_array_member(parent, key, array);
    return array;
}

JsonObject *vp_json_add_element(JsonArray *parent)
{
    JsonObject *object = json_object_new();
    json_array_add_object_element(parent, object);
    return object;
}

void vp_json_set_number(JsonObject *object, const char *key, double value)
{
    if (isfinite(value))
        json_object_set_double_member(object, key, value);
    else
        json_object_set_null_member(object, key);
}

void vp_json_set_text(JsonObject *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_string_member(object, key, text);
    else
        json_object_set_null_member(object, key);
}

void vp_json_set_count(JsonObject *object, const char *key, guint64 count)
{
    if (count <= G_MAXINT64)
        json_object_set_int_member(object, key, (gint64)count);
    else
        json_object_set_double_member(object, key, (double)count);
}
