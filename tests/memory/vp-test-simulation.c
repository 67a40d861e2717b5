#include "vp-test-simulation.h"

/* Scripts begin at 1 s, which leaves no room for a catch's ages. */
#define START_NS 1000e9
#define BASE_BYTES (2 << 20)

enum {
    READINGS = 10
};

guint64 vp_simulation_ns(const VpSimulation *simulation, double time)
{
    return (guint64)(START_NS + time * simulation->seconds * 1e9);
}

VpSimulation *vp_simulation_new(VpSimulationKind kind, GRand *rand)
{
    static const double SECONDS[] = {0.03, 60, 10, 10}, BEGINS[] = {0, 0, -4, -7};
    VpSimulation *self = g_new(VpSimulation, 1);
    VpScript *script = vp_script_new();
    *self = (VpSimulation){kind,
                           rand,
                           script,
                           vp_script_profile(script),
                           SECONDS[kind],
                           BEGINS[kind],
                           vp_script_thread(script, "main")->thread,
                           kind == VP_SIMULATE_BRIEF ? 1 : VP_FOREVER};
    vp_profile_add_event(self->profile, &(VpEvent){"heap-allocated", .unit = VP_UNIT_BYTES,
                                                   .heap = VP_HEAP_ALLOCATED});
    vp_profile_set_info_number(self->profile, "start_ns", vp_simulation_ns(self, 0));
    vp_profile_set_info_number(self->profile, "end_ns", vp_simulation_ns(self, 1));
    vp_profile_set_info_number(self->profile, "heap_most_distance",
                               2 * (guint64)VP_SIMULATED_DISTANCE);
    if (kind == VP_SIMULATE_BRIEF)
        vp_profile_set_info(self->profile, "command_end", "exit 0");
    if (kind >= VP_SIMULATE_ATTACHED)
        vp_profile_add_notice(self->profile, VP_NOTICE_INFO, "heap-attached", "It attached.");
    return self;
}

static guint cell_of(double time)
{
    return (guint)ceil(CLAMP(time, 0, 1) * VP_SIMULATED_CELLS);
}

void vp_simulation_allocate(VpSimulation *self, const char *stack, double size, double born,
                            double life)
{
    double end = MIN(born + life, self->exit);
    if (born >= MIN(self->exit, 1) || end <= 0)
        return;
    if (!self->thread) {
        self->held[cell_of(born)] += size;
        self->held[cell_of(end)] -= end < 1 ? size : 0;
    }
    double chance = -expm1(-size / VP_SIMULATED_DISTANCE / (born < 0.5 ? 1 : 2));
    if (born < (self->kind == VP_SIMULATE_CATCH ? -VP_SIMULATED_WATCH : 0) ||
        g_rand_double(self->rand) >= chance)
        return;
    VpBlock block = {vp_simulation_ns(self, born),
                     end <= 1 ? vp_simulation_ns(self, end) : VP_STILL_LIVE,
                     (guint64)size,
                     (guint64)(size / chance),
                     self->thread,
                     vp_script_stack(self->script, stack),
                     .ending = end <= 1 && end == self->exit ? VP_FREE_EXIT : VP_FREE_WHOLE};
    vp_profile_add_block(self->profile, &block);
}

/* As in glibc, what is freed mostly stays resident, and is used again. */
static void add_readings(const VpSimulation *self)
{
    VpProfile *profile = self->profile;
    guint32 heap =
        vp_profile_add_track(profile, &(VpTrack){VP_TRACK_RESIDENT_HEAP, VP_SCRIPT_PID, "program"});
    guint32 available = vp_profile_add_track(profile, &(VpTrack){VP_TRACK_AVAILABLE, 0, ""});
    double level = 0, highest = 0;
    for (guint cell = 0; cell <= VP_SIMULATED_CELLS; cell++) {
        level += self->held[cell];
        highest = MAX(highest, level);
        if (cell % (VP_SIMULATED_CELLS / READINGS) || (cell && self->kind == VP_SIMULATE_BRIEF))
            continue;
        guint64 time_ns = vp_simulation_ns(self, (double)cell / VP_SIMULATED_CELLS);
        gint64 pages = (gint64)((BASE_BYTES + highest) / 4096);
        vp_profile_add_reading(profile, &(VpReading){time_ns, 4 * pages, heap});
        vp_profile_add_reading(profile,
                               &(VpReading){time_ns, VP_SIMULATED_AVAILABLE_KIB, available});
    }
}

VpProfile *vp_simulation_finish(VpSimulation *self)
{
    VpProfile *profile = self->profile;
    add_readings(self);
    for (guint32 i = 0; i < profile->frames.len; i++) {
        VpFrame *frame = &profile->frames.at[i];
        frame->file = vp_profile_intern(profile, "src/program.c");
        frame->line =
            (guint32)(frame->file_offset - profile->functions.at[frame->function].file_offset) / 4;
    }
    vp_script_finish(self->script);
    g_free(self);
    return profile;
}
