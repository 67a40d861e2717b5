#include "vp-filter.h"

#include "vp-heap-events.h"

VpFilter *vp_filter_new(void)
{
    VpFilter *filter = g_new0(VpFilter, 1);
    filter->event = VP_NONE;
    filter->to_ns = G_MAXUINT64;
    return filter;
}

VpFilter *vp_filter_copy(const VpFilter *filter)
{
    VpFilter *copy = g_memdup2(filter, sizeof *filter);
    copy->comms = g_strdupv(filter->comms);
    copy->pids = filter->pids ? g_array_copy(filter->pids) : NULL;
    copy->tids = filter->tids ? g_array_copy(filter->tids) : NULL;
    copy->dsos = g_strdupv(filter->dsos);
    copy->symbols = g_strdupv(filter->symbols);
    copy->zone = g_strdup(filter->zone);
    copy->focus_function = g_strdup(filter->focus_function);
    copy->focus_binary = g_strdup(filter->focus_binary);
    copy->hidden_functions = g_strdupv(filter->hidden_functions);
    copy->hidden_binaries = g_strdupv(filter->hidden_binaries);
    return copy;
}

void vp_filter_free(VpFilter *filter)
{
    g_strfreev(filter->comms);
    g_clear_pointer(&filter->pids, g_array_unref);
    g_clear_pointer(&filter->tids, g_array_unref);
    g_strfreev(filter->dsos);
    g_strfreev(filter->symbols);
    g_free(filter->zone);
    g_free(filter->focus_function);
    g_free(filter->focus_binary);
    g_strfreev(filter->hidden_functions);
    g_strfreev(filter->hidden_binaries);
    g_free(filter);
}

static gboolean admits_id(const GArray *ids, gint32 id)
{
    for (guint i = 0; ids && i < ids->len; i++)
        if (g_array_index(ids, gint32, i) == id)
            return TRUE;
    return !ids;
}

guint32 vp_filter_find_event(const VpFilter *filter, const VpProfile *profile)
{
    if (filter->event == VP_ALL_EVENTS || filter->event < profile->events.len)
        return filter->event;
    return vp_profile_has_heap(profile) ? vp_profile_heap_event(profile, VP_HEAP_LIVE)
                                        : vp_profile_default_event(profile);
}

gboolean vp_filter_admits_thread(const VpFilter *filter, const VpThread *thread)
{
    return admits_id(filter->pids, thread->pid) && admits_id(filter->tids, thread->tid) &&
           (!filter->comms || g_strv_contains((const char *const *)filter->comms, thread->name));
}
