/* How `explain --json` gives a profile's ids. What is not known is null. */
#pragma once

#include "vp-explain.h"
#include "vp-json.h"

static inline void vp_json_set_id(JsonObject *object, const char *key, gint64 id, gboolean is_known)
{
    if (is_known)
        json_object_set_int_member(object, key, id);
    else
        json_object_set_null_member(object, key);
}

static inline void vp_json_set_thread(JsonObject *object, const char *name_key, const char *tid_key,
                                      const VpProfile *profile, guint32 thread)
{
    const VpThread *entry = thread == VP_NONE ? NULL : &profile->threads.at[thread];
    vp_json_set_text(object, name_key, entry ? entry->name : NULL);
    vp_json_set_id(object, tid_key, entry ? entry->tid : 0, entry != NULL);
}

/* Frees the text. */
static inline void vp_json_take_text(JsonObject *object, const char *key, char *text)
{
    vp_json_set_text(object, key, text);
    g_free(text);
}

static inline void vp_json_set_function(JsonObject *object, const char *key,
                                        const VpProfile *profile, guint32 function)
{
    vp_json_take_text(object, key, vp_verdict_function_name(profile, function));
}
