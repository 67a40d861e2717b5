#include "withheld.h"

#include "vp-test-cli.h"

#include <sched.h>
#include <stdlib.h>

static int take_number(const GMatchInfo *match, const char *name)
{
    g_autofree char *digits = g_match_info_fetch_named(match, name);
    return (int)strtol(digits, NULL, 10);
}

GArray *withheld_read(const char *folder, const struct truth *truth)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Withheld));
    const char *path = vp_test_format("%s/switches", folder);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return all;
    g_autofree char *script =
        vp_test_output("perf", "script", "-i", path, "--show-switch-events", "-F", "tid,cpu,time");
    g_autoptr(GRegex) line =
        g_regex_new("(?<tid>-?\\d+) \\[(?<core>\\d+)] +(?<s>\\d+)\\.(?<us>\\d{6}): \\w+ "
                    "(?:IN|OUT.*/(?<next>\\d+))",
                    G_REGEX_RAW, 0, NULL);
    Withheld told[CPU_SETSIZE] = {0}; /* by core: who was said to get it, and when */
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(line, script, 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        Withheld *last = &told[take_number(match, "core")];
        int tid = take_number(match, "tid"), start = -1;
        int time_us = (int)((gint64)take_number(match, "s") * G_USEC_PER_SEC +
                            take_number(match, "us") - truth->origin_ns / 1000);
        g_match_info_fetch_named_pos(match, "next", &start, NULL);
        if (start >= 0)
            tid = take_number(match, "next");
        else if (last->tid && last->tid != tid)
            g_array_append_vals(all, &(Withheld){tid, last->from_us, time_us}, 1);
        *last = (Withheld){tid, time_us};
    }
    return all;
}
