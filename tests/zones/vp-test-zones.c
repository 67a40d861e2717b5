#include "vp-test-zones.h"

#include "vp-vprof-export.h"

#define MILLISECOND G_GINT64_CONSTANT(1000000)
#define START (1000 * MILLISECOND)
#define CLOCK_TOLERANCE (MILLISECOND / 10)

enum {
    KNOWN_ROUNDS = 20
};

typedef struct {
    VpProfile *profile;
    guint32 thread;
} Builder;

static void add_run(Builder *builder, VpZoneKind kind, guint32 depth, guint64 start_ms,
                    guint64 duration_ms, guint64 cpu_ms)
{
    VpZone zone = {START + start_ms * MILLISECOND,
                   duration_ms * MILLISECOND,
                   cpu_ms * MILLISECOND,
                   vp_profile_add_zone_kind(builder->profile, &kind),
                   builder->thread,
                   depth};
    vp_profile_add_zone(builder->profile, &zone);
    VpSample sample = {zone.start_ns, 1, 1, builder->thread,
                       vp_profile_unknown_stack(builder->profile)};
    vp_profile_add_sample(builder->profile, &sample);
}

VpProfile *vp_test_zone_profile_new(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock"});
    Builder main = {profile, vp_profile_add_thread(profile, &(VpThread){1, 1, "main", "engine"})};
    Builder side = {profile, vp_profile_add_thread(profile, &(VpThread){1, 2, "side", "engine"})};
    const VpZoneKind tick = {"a:tick", VP_ZONE_IS_TICK, 90 * MILLISECOND}, plan = {"plan \"\033"};
    for (guint64 i = 0; i < 100; i++) {
        add_run(&main, tick, 0, 200 * i, i + 1, 0);
        add_run(&main, plan, 1, 200 * i, 1, 0);
    }
    add_run(&side, (VpZoneKind){"other", VP_ZONE_IS_TICK, 90 * MILLISECOND}, 0, 0, 80, 0);
    add_run(&side, (VpZoneKind){"outer", VP_ZONE_IS_CPU_TIMED}, 1, 1, 70, 30);
    add_run(&side, plan, 2, 2, 50, 0);
    add_run(&side, (VpZoneKind){"inner", VP_ZONE_IS_CPU_TIMED}, 3, 3, 20, 10);
    guint32 track = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_COUNTER, 1, "queue"});
    vp_profile_add_reading(profile, &(VpReading){START + 5 * MILLISECOND, -7, track});
    vp_profile_finish(profile);
    return profile;
}

void vp_test_save_zone_profile(const char *path)
{
    g_autoptr(VpProfile) profile = vp_test_zone_profile_new();
    g_autoptr(VpSelection) all = vp_selection_new_all(profile);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFileOutputStream) stream = g_file_create(file, 0, NULL, NULL);
    g_assert_true(vp_vprof_export(all, G_OUTPUT_STREAM(stream), NULL, NULL, NULL));
}

const VpZoneRow *vp_test_find_zone(const VpZoneStats *stats, const char *name)
{
    for (guint i = 0; i < stats->overall->len; i++) {
        const VpZoneRow *row = stats->overall->pdata[i];
        if (g_str_equal(stats->selection->profile->zone_kinds.at[row->kind].name, name))
            return row;
    }
    return NULL;
}

guint vp_test_count_runs(const VpZoneStats *stats, const char *name)
{
    const VpZoneRow *row = vp_test_find_zone(stats, name);
    return row ? row->times->len : 0;
}

guint64 vp_test_count_lost_zones(const VpProfile *profile)
{
    guint64 lost = 0;
    for (guint32 i = 0; i < profile->losses.len; i++)
        lost += profile->losses.at[i].kind == VP_LOSS_ZONES ? profile->losses.at[i].count : 0;
    return lost;
}

VpZoneStats *vp_test_record_subject(const char *robot, const char *subject, const char *part)
{
    const char *path = vp_test_path("subject.vprof");
    vp_test_vicprof_do("record", "-s", robot, "-e", "cpu-clock:u", "-f", "200", "-d", "300", "-o",
                       path, "--", subject, part);
    g_autoptr(VpSelection) selection = vp_test_open(path, NULL);
    return vp_zone_stats_new(selection);
}

static const VpZone *nth_run(const VpProfile *profile, const char *name, guint n)
{
    for (guint32 i = 0; i < profile->zones.len; i++)
        if (g_str_equal(profile->zone_kinds.at[profile->zones.at[i].kind].name, name) && n-- == 0)
            return &profile->zones.at[i];
    g_error("too few runs of %s", name);
}

static gint64 nth_value(const VpProfile *profile, const char *name, guint n)
{
    for (guint32 i = 0; i < profile->readings.len; i++)
        if (g_str_equal(profile->tracks.at[profile->readings.at[i].track].name, name) && n-- == 0)
            return profile->readings.at[i].value;
    g_error("too few values of %s", name);
}

/* Returns how far the zone's start can be from the truth, at worst. */
static gint64 check_round(const VpProfile *profile, guint round)
{
    const VpZone *sleep = nth_run(profile, "sleep", round), *spin = nth_run(profile, "spin", round);
    g_assert_cmpuint(sleep->depth, ==, 1);
    g_assert_cmpint(sleep->duration_ns, >=, nth_value(profile, "shortest sleep", round));
    g_assert_cmpint(sleep->duration_ns, <=, nth_value(profile, "longest sleep", round));
    g_assert_cmpint(sleep->duration_ns, >, 9.9 * MILLISECOND);
    g_assert_cmpint(spin->cpu_ns, >=, 5 * MILLISECOND);
    g_assert_cmpint(spin->cpu_ns, <=, nth_value(profile, "longest spin", round));
    g_assert_cmpint(spin->duration_ns, >, spin->cpu_ns + 4 * MILLISECOND);

    gint64 start = (gint64)sleep->start_ns;
    gint64 earliest = nth_value(profile, "earliest start", round);
    gint64 latest = nth_value(profile, "latest start", round);
    g_assert_cmpint(start, >=, earliest - CLOCK_TOLERANCE);
    g_assert_cmpint(start, <=, latest + CLOCK_TOLERANCE);
    return MAX(ABS(start - earliest), ABS(latest - start));
}

void vp_test_check_known_times(const VpZoneStats *stats)
{
    g_assert_cmpuint(vp_test_count_runs(stats, "round"), ==, KNOWN_ROUNDS);
    g_assert_cmpuint(vp_test_find_zone(stats, "round")->late, ==, KNOWN_ROUNDS);
    g_assert_cmpuint(vp_test_count_lost_zones(stats->selection->profile), ==, 0);
    gint64 error = G_MAXINT64;
    for (guint round = 0; round < KNOWN_ROUNDS; round++) {
        gint64 bound = check_round(stats->selection->profile, round);
        error = MIN(error, bound);
    }
    g_test_message("in the sharpest round, the clocks agree to within %.1f us", error / 1e3);
    /* This bound includes the oracle's own uncertainty. */
    g_assert_cmpint(error, <, CLOCK_TOLERANCE);
}
