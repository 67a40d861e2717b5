#include "vp-test-fixture.h"

#include "vp-export.h"
#include "vp-test.h"

const char *const vp_test_awkward_names[] = {
    "operator<<(A<B>&, \"q\", 'r')",
    "semi;colon 12",
    "two\nlines\r",
    "\033[31mred\a\x1f\x7f",
    "bad\xff\xc3utf8",
    "# </script> ]]> \\ %s%n",
    " ../../../größe",
    NULL,
};

static guint32 add_call(VpProfile *profile, guint32 caller, VpFunction function, gboolean inlined,
                        gboolean innermost)
{
    guint32 id = vp_profile_add_function(profile, &function);
    gboolean is_kernel = vp_profile_function_is_kernel(profile, id);
    guint64 offset = (is_kernel ? 0xc0100000 : 0x1000) + 0x100 * id + 0x10;
    if (inlined)
        offset = vp_profile_stack_frame(profile, caller)->file_offset;
    VpFrame frame = {
        .function = id,
        .flags = (inlined ? VP_FRAME_INLINED : 0) | (innermost ? 0 : VP_FRAME_AFTER_CALL),
        .file_offset = offset,
        .elf_vaddr = offset + (is_kernel ? 0 : 0x10000),
        .file = function.file,
        .line = function.file ? 10 * (id + 1) + 1 : 0,
    };
    return vp_profile_add_stack(profile, caller, vp_profile_add_frame(profile, &frame));
}

guint32 vp_test_add_stack(VpProfile *profile, const char *source, const char *const *names)
{
    guint32 stack = VP_NONE;
    for (; *names; names++) {
        int kind = (*names)[1] == ':' ? **names : 0;
        const char *path = kind == 'k'   ? "[kernel.kallsyms]"
                           : kind == 'l' ? "/lib/libc-2.22.so"
                                         : "/anki/bin/vic-engine";
        VpFunction function = {
            .name = *names + (kind ? 2 : 0),
            .binary = vp_profile_binary_for_path(profile, path,
                                                 kind == 'k' ? VP_BINARY_KERNEL : VP_BINARY_FILE),
            .file = kind == 'k' || kind == 'l' ? NULL : source,
            .line = 10 * (profile->functions.len + 1),
        };
        if (g_str_equal(function.name, "tick()"))
            function.raw_name = "_Z4tickv";
        gboolean innermost = !names[1] || (g_str_has_prefix(names[1], "i:") && !names[2]);
        stack = add_call(profile, stack, function, kind == 'i', innermost);
    }
    return stack;
}

static void add_samples(VpProfile *profile, guint count, VpSample sample)
{
    for (sample.count = 1; count > 0; count--) {
        sample.time_ns = 1000000000 + 1000000 * (guint64)profile->samples.len;
        vp_profile_add_sample(profile, &sample);
    }
}

static VpProfile *begin_profile(void)
{
    VpProfile *profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock", 1, 0, 1000, 0,
                                             VP_EVENT_USER | VP_EVENT_KERNEL, VP_UNIT_NANOSECONDS});
    vp_profile_set_info(profile, "arch", "armv7l");
    return profile;
}

VpProfile *vp_test_known_profile(const char *source)
{
    static const struct {
        guint count, period, thread, event;
        const char *names[5];
    } rows[] = {
        {30, 1000, 0, 0, {"main", "tick()", "plan(int, int)"}},
        {20, 1000, 0, 0, {"main", "tick()", "see()", "i:blur"}},
        {5, 2000, 0, 0, {"main", "tick()"}},
        {10, 1000, 0, 0, {"main", "tick()", "l:write", "k:sys_write"}},
        {10, 3000, 1, 0, {"run", "walk", "walk", "walk"}},
        {2, 5000000, 1, 1, {"run", "l:poll"}},
    };
    VpProfile *profile = begin_profile();
    vp_profile_set_info(profile, "cmdline", "vicprof record --off-cpu");
    vp_profile_add_event(profile, &(VpEvent){"off-cpu", 1, 3, 0, 1, .unit = VP_UNIT_NANOSECONDS,
                                             .shape = VP_SHAPE_INTERVAL});
    vp_profile_add_thread(profile, &(VpThread){100, 100, "engine", "engine"});
    vp_profile_add_thread(profile, &(VpThread){100, 101, "worker", "engine"});
    vp_profile_add_loss(profile, &(VpLoss){VP_LOSS_RING, 1000000000, 1001000000, 3});
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
        add_samples(profile, rows[i].count,
                    (VpSample){.period = rows[i].period,
                               .thread = rows[i].thread,
                               .event = rows[i].event,
                               .stack = vp_test_add_stack(profile, source, rows[i].names)});
    vp_profile_finish(profile);
    return profile;
}

VpProfile *vp_test_gapped_profile(void)
{
    static const struct {
        guint count, from_ms, period_ms, thread;
        const char *names[3];
    } rows[] = {
        {400, 0, 1, 0, {"main", "plan"}},
        {20, 800, 10, 0},
        {100, 400, 3, 1, {"run", "walk"}},
        {10, 0, 10, 2},
    };
    VpProfile *profile = begin_profile();
    vp_profile_set_info(profile, "end_ns", "2000000000");
    vp_profile_add_thread(profile, &(VpThread){100, 100, "engine", "engine"});
    vp_profile_add_thread(profile, &(VpThread){100, 101, "worker", "engine"});
    vp_profile_add_thread(profile, &(VpThread){100, -1, "[ended threads]", "engine"});
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        gboolean sampled = rows[i].names[0] != NULL;
        VpSample sample = {
            .time_ns = 1000000000 + 1000000 * (guint64)rows[i].from_ms,
            .period = 1000000 * (guint64)rows[i].period_ms,
            .count = sampled,
            .thread = rows[i].thread,
            .stack = sampled ? vp_test_add_stack(profile, "engine.cpp", rows[i].names)
                             : vp_profile_unsampled_stack(profile),
            .cpu = VP_CPU_UNKNOWN,
            .end = sampled ? VP_WALK_WHOLE : VP_WALK_UNSAMPLED,
        };
        for (guint n = 0; n < rows[i].count; n++, sample.time_ns += sample.period)
            vp_profile_add_sample(profile, &sample);
    }
    vp_profile_finish(profile);
    return profile;
}

VpProfile *vp_test_awkward_profile(void)
{
    VpProfile *profile = begin_profile();
    guint32 root = vp_test_add_stack(profile, NULL, (const char *[]){"main", NULL});
    for (int i = 0; vp_test_awkward_names[i]; i++) {
        const char *name = vp_test_awkward_names[i];
        g_autofree char *path = g_strconcat("/lib/", name, NULL);
        VpFunction function = {.name = name,
                               .binary = vp_profile_binary_for_path(profile, path, VP_BINARY_FILE),
                               .file = name};
        VpSample sample = {.period = 1000, .stack = add_call(profile, root, function, FALSE, TRUE)};
        sample.thread = vp_profile_add_thread(profile, &(VpThread){7 + i, 7 + i, name, name});
        add_samples(profile, i + 1, sample);
        vp_profile_set_info(profile, "cmdline", name);
        vp_profile_add_notice(profile, VP_NOTICE_INFO, "odd", "%s", name);
    }
    vp_profile_finish(profile);
    return profile;
}

const char *vp_test_export(const VpProfile *profile, const char *name)
{
    const char *path = vp_test_path(name);
    const VpExportFormat *format = vp_export_format_for_path(path);
    g_autoptr(VpFilter) filter = vp_filter_new();
    filter->event = vp_export_format_events(format, profile);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, filter);
    g_autoptr(GError) error = NULL;
    vp_export(selection, format, NULL, path, NULL, NULL, &error);
    g_assert_no_error(error);
    return path;
}

static int compare_texts(gconstpointer a, gconstpointer b, gpointer data)
{
    return strcmp(a, b);
}

static gboolean append_sum(gpointer stack, gpointer count, gpointer out)
{
    g_string_append_printf(out, "%s %zu\n", (char *)stack, GPOINTER_TO_SIZE(count));
    return FALSE;
}

char *vp_test_sum_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GTree) sums = g_tree_new_with_data(compare_texts, NULL);
    for (char **line = lines; *line; line++) {
        if (!**line)
            continue;
        char *space = strrchr(*line, ' ');
        g_assert_nonnull(space);
        *space = '\0';
        gsize sum = GPOINTER_TO_SIZE(g_tree_lookup(sums, *line));
        g_tree_insert(sums, *line, GSIZE_TO_POINTER(sum + g_ascii_strtoull(space + 1, NULL, 10)));
    }
    GString *out = g_string_new(NULL);
    g_tree_foreach(sums, append_sum, out);
    return g_string_free(out, FALSE);
}

void vp_assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0))
        g_error("expected /%s/ in:\n%s", pattern, text);
}
