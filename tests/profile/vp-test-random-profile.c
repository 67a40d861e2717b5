#include "vp-test-random-profile.h"

enum {
    FUNCTIONS = 8,
    THREADS = 3,
    SAMPLES = 150,
    START_NS = 1000,
    STEP_NS = 10,
};

static guint32 add_random_call(VpProfile *profile, GRand *rand, guint32 caller, gboolean innermost)
{
    static const char *const PATHS[] = {"/bin/one", "/lib/two.so"};
    int number = g_rand_int_range(rand, 0, FUNCTIONS), site = g_rand_int_range(rand, 0, 3);
    guint32 binary = vp_profile_binary_for_path(profile, PATHS[number % 2], VP_BINARY_FILE);
    VpFrame frame = {.file = number % 3 ? "a.c" : "b.c", .line = 1 + site + number % 4};
    if (site) {
        frame.file_offset = 0x100 * (number + 1) + 4 * site;
        frame.elf_vaddr = frame.file_offset + 0x10000;
        frame.flags = innermost ? 0 : VP_FRAME_AFTER_CALL;
    }
    for (int inlined = g_rand_int_range(rand, 0, 2); inlined >= 0; inlined--) {
        g_autofree char *name = g_strdup_printf("f%d", number);
        frame.function =
            vp_profile_add_function(profile, &(VpFunction){.name = name, .binary = binary});
        caller = vp_profile_add_stack(profile, caller, vp_profile_add_frame(profile, &frame));
        frame.flags |= VP_FRAME_INLINED;
        number = (number + 2) % FUNCTIONS;
    }
    return caller;
}

static void add_random_sample(VpProfile *profile, GRand *rand)
{
    VpSample sample = {
        .time_ns = START_NS + STEP_NS * (guint64)g_rand_int_range(rand, 0, SAMPLES),
        .stack = VP_NONE,
    };
    sample.period = g_rand_int_range(rand, 1, 1000);
    sample.count = g_rand_int_range(rand, 1, 3);
    sample.thread = g_rand_int_range(rand, 0, THREADS);
    sample.event = g_rand_int_range(rand, 0, 4) == 0;
    sample.cpu = (guint16)g_rand_int_range(rand, -1, 2);
    if (g_rand_int_range(rand, 0, 10) == 0) {
        sample.end = VP_WALK_NO_RULE;
        sample.stack = vp_profile_unfinished_root(profile);
    }
    for (int depth = g_rand_int_range(rand, 1, 6); depth > 0; depth--)
        sample.stack = add_random_call(profile, rand, sample.stack, depth == 1);
    vp_profile_add_sample(profile, &sample);
}

VpProfile *vp_test_random_profile(GRand *rand)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){.name = "cycles", .frequency = 1000});
    vp_profile_add_event(
        profile,
        &(VpEvent){.name = "off-cpu", .unit = VP_UNIT_NANOSECONDS, .shape = VP_SHAPE_INTERVAL});
    guint32 tick = vp_profile_add_zone_kind(profile, &(VpZoneKind){"tick", VP_ZONE_IS_TICK, 50});
    for (int i = 0; i < THREADS; i++) {
        guint32 thread =
            vp_profile_add_thread(profile, &(VpThread){7, 7 + i, i ? "worker" : "main", "main"});
        for (guint64 ns = START_NS; ns < START_NS + STEP_NS * SAMPLES; ns += 100)
            vp_profile_add_zone(profile,
                                &(VpZone){ns, g_rand_int_range(rand, 1, 100), 0, tick, thread});
    }
    for (int i = 0; i < SAMPLES; i++)
        add_random_sample(profile, rand);
    vp_profile_finish(profile);
    return profile;
}

char *vp_test_describe_samples(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    GString *text = g_string_new(NULL);
    for (guint32 i = 0; i < selection->sample_count; i++) {
        const VpSample *sample = vp_selection_sample(selection, i);
        const VpThread *thread = &profile->threads.at[sample->thread];
        g_string_append_printf(text,
                               "%" G_GUINT64_FORMAT " %s %d/%d cpu %u %s %" G_GUINT64_FORMAT
                               " x%" G_GUINT64_FORMAT " end %u:",
                               sample->time_ns, thread->name, thread->pid, thread->tid, sample->cpu,
                               profile->events.at[sample->event].name, sample->period,
                               sample->count, sample->end);
        for (guint32 stack = vp_selection_stack(selection, sample); stack != VP_NONE;
             stack = vp_selection_caller(selection, stack)) {
            const VpFrame *frame = vp_profile_stack_frame(profile, stack);
            const VpFunction *function = &profile->functions.at[frame->function];
            g_string_append_printf(text, " %s (%s %s:%u flags %x)", function->name,
                                   profile->binaries.at[function->binary].path, frame->file,
                                   frame->line, frame->flags & VP_FRAME_INLINED);
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}
