#include "vp-sample.h"

#include "vp-export.h"

#define SECOND_NS G_GUINT64_CONSTANT(1000000000)

typedef struct {
    const char *function;
    guint32 line; /* 0 for one in libc */
} Place;

#define STACK(...) ((const Place[]){__VA_ARGS__, {NULL}})

static guint32 add_stack(VpProfile *profile, const Place *places)
{
    guint32 stack = VP_NONE;
    for (const Place *place = places; place->function; place++) {
        const char *file = place->line ? VP_SAMPLE_COMPILE_PATH : NULL;
        const char *path = place->line ? "/anki/bin/planner" : "/lib/libc.so.6";
        VpFunction function = {
            .name = place->function,
            .binary = vp_profile_binary_for_path(profile, path, VP_BINARY_FILE),
            .file = file,
        };
        VpFrame frame = {
            .function = vp_profile_add_function(profile, &function),
            .file_offset = 0x1000 + 16 * place->line,
            .file = file,
            .line = place->line,
        };
        stack = vp_profile_add_stack(profile, stack, vp_profile_add_frame(profile, &frame));
    }
    return stack;
}

/* Evenly, from `from_s` to the end. */
static void add_samples(VpProfile *profile, VpSample sample, guint count, guint from_s,
                        const Place *places)
{
    sample.stack = add_stack(profile, places);
    sample.count = 1;
    for (guint i = 0; i < count; i++) {
        sample.time_ns = (1 + from_s) * SECOND_NS + (10 - from_s) * SECOND_NS * i / count;
        vp_profile_add_sample(profile, &sample);
    }
}

VpProfile *vp_sample_new(gboolean slow)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock:u", .frequency = 200,
                                             .flags = VP_EVENT_USER, .unit = VP_UNIT_NANOSECONDS});
    vp_profile_add_event(profile, &(VpEvent){"page-faults", .period = 1});
    vp_profile_set_info(profile, "start_ns", "1000000000");
    vp_profile_set_info(profile, "end_ns", "11000000000");

    VpSample planner = {.period = SECOND_NS / 200}, vision = planner;
    planner.thread = vp_profile_add_thread(profile, &(VpThread){100, 100, "planner", "planner"});
    vision.thread =
        vp_profile_add_thread(profile, &(VpThread){100, 101, VP_SAMPLE_VISION_THREAD, "planner"});
    const char *search = "Plan::search(int)", *cost = "Plan::cost(int) const";
    add_samples(profile, planner, 400, 0, STACK({"main", 3}, {search, 8}, {cost, 13}));
    add_samples(profile, planner, 100, 0, STACK({"main", 3}, {search, 8}, {cost, 14}));
    add_samples(profile, planner, 100, 0, STACK({"main", 3}, {search, 9}));
    add_samples(profile, planner, 100, 0, STACK({"main", 4}, {"memcpy", 0}));
    add_samples(profile, vision, slow ? 900 : 200, 0,
                STACK({"Vision::run()", 18}, {"Vision::detect()", 22}));
    add_samples(profile, vision, 100, 8, STACK({"Vision::run()", 19}, {"Late::<i>only</i>", 26}));
    add_samples(profile, (VpSample){.period = 1, .thread = planner.thread, .event = 1}, 7, 0,
                STACK({"main", 4}, {"memcpy", 0}));
    vp_profile_finish(profile);
    return profile;
}

void vp_sample_write(const char *path, gboolean slow)
{
    g_autoptr(VpProfile) profile = vp_sample_new(slow);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = VP_ALL_EVENTS;
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GError) error = NULL;
    vp_export(selection, vp_export_format_for_name("vprof"), NULL, path, NULL, NULL, &error);
    g_assert_no_error(error);
}

void vp_sample_write_source(const char *path, guint lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint line = 1; line <= lines; line++)
        g_string_append_printf(text, "// line %u\n", line);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_assert_true(g_file_set_contents(path, text->str, -1, NULL));
}

guint32 vp_sample_function(const VpProfile *profile, const char *prefix)
{
    for (guint32 id = 0; id < profile->functions.len; id++) {
        if (g_str_has_prefix(profile->functions.at[id].name, prefix))
            return id;
    }
    g_error("no function starts with %s", prefix);
}
