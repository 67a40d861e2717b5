#include "vp-loops.h"

#include "vp-profile-private.h"

#include <gio/gio.h>

#define LEAST_MS 0.001
#define MOST_MS 1e9

enum {
    KERNEL_NAME_LENGTH = 15
};

/* Gives the thread's part. A name may hold an equals sign. */
static char *parse(const char *budget, guint64 *budget_ns, GError **error)
{
    const char *equals = strrchr(budget, '=');
    char *end = NULL;
    double ms = equals ? g_ascii_strtod(equals + 1, &end) : 0;
    if (equals && equals > budget && !*end && ms >= LEAST_MS && ms <= MOST_MS) {
        *budget_ns = (guint64)(ms * 1e6 + 0.5);
        return g_strndup(budget, (gsize)(equals - budget));
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "A budget is a thread's name or tid and a positive number of milliseconds, such as "
                "vic-anim=33, not '%s'",
                budget);
    return NULL;
}

gboolean vp_budgets_check(const char *const *budgets, GError **error)
{
    for (; budgets && *budgets; budgets++) {
        g_autofree char *thread = parse(*budgets, &(guint64){0}, error);
        if (!thread)
            return FALSE;
    }
    return TRUE;
}

static gboolean is_named(const VpThread *thread, const char *name)
{
    guint64 tid = 0;
    return g_str_equal(thread->name, name) ||
           (strlen(thread->name) == KERNEL_NAME_LENGTH && g_str_has_prefix(name, thread->name)) ||
           (g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT32, &tid, NULL) &&
            (gint32)tid == thread->tid);
}

/* Sets `by_thread`, which goes by first name. A new thread bears its parent's name until it takes
 * its own, so an earlier name counts only where it is nobody's last. */
static gboolean assign(const VpProfile *profile, const char *budget, guint64 *by_thread,
                       GError **error)
{
    guint64 budget_ns = 0;
    g_autofree char *name = parse(budget, &budget_ns, error);
    if (!name)
        return FALSE;
    g_autofree guint32 *last_names = g_new(guint32, profile->threads.len);
    for (guint32 i = 0; i < profile->threads.len; i++)
        last_names[profile->first_names[i]] = i;
    gboolean found = FALSE;
    for (int any_name = FALSE; any_name <= TRUE && !found; any_name++) {
        for (guint32 i = 0; i < profile->threads.len; i++) {
            guint32 first = profile->first_names[i];
            if ((any_name || last_names[first] == i) && is_named(&profile->threads.at[i], name)) {
                by_thread[first] = budget_ns;
                found = TRUE;
            }
        }
    }
    if (!found)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "There is a budget for '%s', but no thread has that name or tid. 'vicprof "
                    "report --sort comm,tid' lists them",
                    name);
    return found;
}

static guint32 find_kind(VpProfile *profile, VpZoneKind kind)
{
    for (guint32 i = 0; i < profile->zone_kinds.len; i++) {
        const VpZoneKind *other = &profile->zone_kinds.at[i];
        if (other->name == kind.name && other->flags == kind.flags &&
            other->budget_ns == kind.budget_ns)
            return i;
    }
    return vp_table_add(profile->zone_kinds, kind);
}

/* The zones of `base` that the program marked. A thread's outermost ticks get its budget. */
static void copy_marked_zones(VpProfile *profile, const VpProfile *base, const guint64 *budgets)
{
    for (guint32 i = 0; i < base->zone_kinds.len && !vp_profile_kind_is_found(base, i); i++)
        vp_table_add(profile->zone_kinds, base->zone_kinds.at[i]);
    struct {
        guint64 busy_until_ns;
        guint32 old_kind_after, new_kind;
    } *lanes = g_malloc0_n(base->threads.len, sizeof *lanes);
    for (guint32 i = 0; i < base->zones.len; i++) {
        VpZone zone = base->zones.at[i];
        VpZoneKind kind = base->zone_kinds.at[zone.kind];
        guint32 thread = base->first_names[zone.thread];
        if (kind.flags & VP_ZONE_IS_FOUND)
            continue;
        if (budgets[thread] && kind.flags & VP_ZONE_IS_TICK &&
            zone.start_ns >= lanes[thread].busy_until_ns) {
            kind.budget_ns = budgets[thread];
            if (lanes[thread].old_kind_after != zone.kind + 1)
                lanes[thread].new_kind = find_kind(profile, kind);
            lanes[thread].old_kind_after = zone.kind + 1;
            lanes[thread].busy_until_ns = zone.start_ns + zone.duration_ns;
            zone.kind = lanes[thread].new_kind;
        }
        vp_table_add(profile->zones, zone);
    }
    g_free(lanes);
}

VpProfile *vp_profile_with_budgets(const VpProfile *profile, const char *const *budgets,
                                   GError **error)
{
    const VpProfile *base = profile->index->base ?: profile;
    if (!budgets || !*budgets)
        return vp_profile_ref(base);
    g_autofree guint64 *by_thread = g_new0(guint64, base->threads.len);
    for (; *budgets; budgets++)
        if (!assign(base, *budgets, by_thread, error))
            return NULL;
    VpProfile *derived = vp_profile_share_all_but_zones(base);
    copy_marked_zones(derived, base, by_thread);
    vp_profile_find_loops(derived, by_thread);
    return derived;
}

gboolean vp_budget_has_loop(const VpProfile *profile, const char *budget)
{
    g_autofree guint64 *by_thread = g_new0(guint64, profile->threads.len);
    if (!assign(profile, budget, by_thread, NULL))
        return FALSE;
    for (guint32 i = 0; i < profile->loops.len; i++)
        if (by_thread[profile->first_names[profile->loops.at[i].thread]])
            return TRUE;
    return FALSE;
}
