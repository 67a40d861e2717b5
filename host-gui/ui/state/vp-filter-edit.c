#include "vp-filter-edit.h"

#include "vp-text.h"

static void part_clear(gpointer data)
{
    VpFilterPart *part = data;
    g_free(part->name);
    g_free(part->label);
}

static void list_part(GArray *parts, VpPartKind kind, const char *name, char *label)
{
    VpFilterPart part = {kind, g_strdup(name), label};
    g_array_append_val(parts, part);
}

static void list_named_part(GArray *parts, VpPartKind kind, const char *verb, const char *name)
{
    if (!name)
        return;
    g_autofree char *short_name = vp_text_short_name(name);
    list_part(parts, kind, name, g_strdup_printf("%s %s", verb, short_name));
}

static char *describe_time(const VpFilter *filter)
{
    if (filter->to_ns == G_MAXUINT64)
        return g_strdup_printf("From %.3f s", filter->from_ns / 1e9);
    return g_strdup_printf("%.3f to %.3f s", filter->from_ns / 1e9, filter->to_ns / 1e9);
}

static char *describe_threads(const GArray *tids, const VpProfile *profile)
{
    if (tids->len != 1)
        return g_strdup_printf("%u threads", tids->len);
    gint32 tid = g_array_index(tids, gint32, 0);
    /* Backwards, for a renamed thread's last name. */
    for (guint32 i = profile ? profile->threads.len : 0; i-- > 0;) {
        if (profile->threads.at[i].tid == tid) {
            g_autofree char *name = vp_text_printable(profile->threads.at[i].name);
            return g_strdup_printf("Thread %s", name);
        }
    }
    return g_strdup_printf("Thread %d", tid);
}

GArray *vp_filter_list_parts(const VpFilter *filter, const VpProfile *profile)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(VpFilterPart));
    g_array_set_clear_func(parts, part_clear);
    if (filter->from_ns != 0 || filter->to_ns != G_MAXUINT64)
        list_part(parts, VP_PART_TIME, "", describe_time(filter));
    if (filter->tids)
        list_part(parts, VP_PART_THREADS, "", describe_threads(filter->tids, profile));
    list_named_part(parts, VP_PART_ZONE, "Zone", filter->zone);
    if (filter->ticks != VP_TICKS_ANY)
        list_part(parts, VP_PART_TICKS, "",
                  g_strdup(filter->ticks == VP_TICKS_LATE ? "Late ticks" : "Punctual ticks"));
    list_named_part(parts, VP_PART_FOCUS_FUNCTION, "Only", filter->focus_function);
    list_named_part(parts, VP_PART_FOCUS_BINARY, "Only", filter->focus_binary);
    for (char **name = filter->hidden_functions; name && *name; name++)
        list_named_part(parts, VP_PART_HIDDEN_FUNCTION, "Without", *name);
    for (char **name = filter->hidden_binaries; name && *name; name++)
        list_named_part(parts, VP_PART_HIDDEN_BINARY, "Without", *name);
    if (filter->no_inline)
        list_part(parts, VP_PART_NO_INLINE, "", g_strdup("No inlined frames"));
    if (filter->collapse_recursion)
        list_part(parts, VP_PART_NO_RECURSION, "", g_strdup("Recursion collapsed"));
    if (filter->hides_idle)
        list_part(parts, VP_PART_NO_IDLE, "", g_strdup("No idle waits"));
    return parts;
}

static void set_name(char **field, const char *name, gboolean present)
{
    g_autofree char *old = *field;
    *field = present ? g_strdup(name) : NULL;
}

static void set_member(GStrv *list, const char *name, gboolean present)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **each = *list; each && *each; each++) {
        if (!g_str_equal(*each, name))
            g_strv_builder_add(builder, *each);
    }
    if (present)
        g_strv_builder_add(builder, name);
    g_strfreev(*list);
    *list = g_strv_builder_end(builder);
    if (!**list)
        g_clear_pointer(list, g_strfreev);
}

void vp_filter_set_part(VpFilter *filter, VpPartKind kind, const char *name, gboolean present)
{
    switch (kind) {
    case VP_PART_TIME:
        filter->from_ns = 0;
        filter->to_ns = G_MAXUINT64;
        break;
    case VP_PART_THREADS:
        g_clear_pointer(&filter->tids, g_array_unref);
        break;
    case VP_PART_TICKS:
        filter->ticks = VP_TICKS_ANY;
        break;
    case VP_PART_ZONE:
        set_name(&filter->zone, name, present);
        break;
    case VP_PART_FOCUS_FUNCTION:
        set_name(&filter->focus_function, name, present);
        break;
    case VP_PART_FOCUS_BINARY:
        set_name(&filter->focus_binary, name, present);
        break;
    case VP_PART_HIDDEN_FUNCTION:
        set_member(&filter->hidden_functions, name, present);
        break;
    case VP_PART_HIDDEN_BINARY:
        set_member(&filter->hidden_binaries, name, present);
        break;
    case VP_PART_NO_INLINE:
        filter->no_inline = present;
        break;
    case VP_PART_NO_RECURSION:
        filter->collapse_recursion = present;
        break;
    case VP_PART_NO_IDLE:
        filter->hides_idle = present;
        break;
    }
}

void vp_filter_limit_to_thread(VpFilter *filter, gint32 tid)
{
    if (tid < 0)
        return;
    g_clear_pointer(&filter->tids, g_array_unref);
    filter->tids = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_array_append_val(filter->tids, tid);
}

void vp_filter_clear(VpFilter *filter)
{
    vp_filter_clear_except(filter, 0);
}

void vp_filter_clear_except(VpFilter *filter, guint kinds)
{
    g_autoptr(GArray) parts = vp_filter_list_parts(filter, NULL);
    for (guint i = 0; i < parts->len; i++) {
        const VpFilterPart *part = &g_array_index(parts, VpFilterPart, i);
        if (!(kinds >> part->kind & 1))
            vp_filter_set_part(filter, part->kind, part->name, FALSE);
    }
}

static GStrv name_threads(const GArray *tids, const VpProfile *profile)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint32 thread = 0; thread < profile->threads.len; thread++) {
        for (guint i = 0; i < tids->len; i++) {
            if (profile->threads.at[thread].tid == g_array_index(tids, gint32, i))
                g_strv_builder_add(names, profile->threads.at[thread].name);
        }
    }
    return g_strv_builder_end(names);
}

static guint32 match_event(guint32 shown, const VpProfile *profile, const VpProfile *baseline)
{
    if (shown >= profile->events.len)
        return VP_NONE;
    const char *name = profile->events.at[shown].name;
    for (guint32 event = 0; event < baseline->events.len; event++) {
        if (g_str_equal(baseline->events.at[event].name, name))
            return event;
    }
    return profile->events.at[shown].heap ? VP_NONE : vp_profile_default_event(baseline);
}

VpFilter *vp_filter_for_baseline(const VpFilter *filter, const VpProfile *profile,
                                 const VpProfile *baseline)
{
    VpFilter *copy = vp_filter_copy(filter);
    copy->event = match_event(vp_filter_find_event(filter, profile), profile, baseline);
    if (filter->tids) {
        g_strfreev(copy->comms);
        copy->comms = name_threads(filter->tids, profile);
    }
    vp_filter_set_part(copy, VP_PART_TIME, "", FALSE);
    vp_filter_set_part(copy, VP_PART_THREADS, "", FALSE);
    return copy;
}
