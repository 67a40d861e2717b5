/* perf script text and folded stacks, and gzip around them. */
#include "vp-exporters.h"
#include "vp-fuzz-profile.h"

gboolean vp_fuzz_run(struct vp_reader input)
{
    g_autoptr(GBytes) content = vp_fuzz_copy(input);
    return vp_fuzz_profile(content);
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    static const char *const TEXTS[] = {
        "# ========\n# arch : armv7l\n# cmdline : perf record\n# nrcpus avail : 4\n# ========\n"
        "app  12/13 [002] 5.000007:     250 cycles:u: \n"
        "\tffffffff81000010 irq+0x4 ([kernel.kallsyms])\n\t4010 _Z2inPKc (inlined)\n  a.h:3\n"
        "\t4010 leaf+0x10 (/bin/app (deleted))\n  a.c:9\n\t0 [unfinished stack] ([unknown])\n\n"
        "app  12/13 [002] 5.000009: PERF_RECORD_LOST lost 3\n",
        "\xef\xbb\xbf        worker 2    13 U     2020-01-02 03:04:05.6 5.000007:          9 e: "
        "\r\n",
        "             app    13          9 e:              4010 _RNvC1a1f (/a)\n",
        "a b\t12/13 [001] 5.7:\t\t1 sched:sched_switch:\n\t1 f (/a)\n\ttracing data:\n\t\tx : "
        "1\n\n",
        "a;b c;d_[k] 3\r\n\n# note\na;e_[i];g_[j] 1.25\nt;[unfinished stack];_ZN1a1bIiEEvT_ 2e1",
        "a 1 2\nb 3 0\nc 0 4\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        vp_fuzz_add_text(seeds, TEXTS[i]);
    g_ptr_array_add(seeds, vp_fuzz_export(vp_script_export));
    g_ptr_array_add(seeds, vp_fuzz_export(vp_folded_export));

    /* A gzip file of one stored block, cut before its checksum. */
    static const char PACKED[] = "\x1f\x8b\x08\0\0\0\0\0\0\3\1\x0c\0\xf3\xff"
                                 "a;b 1\na;c 2\n";
    g_ptr_array_add(seeds, g_bytes_new_static(PACKED, sizeof PACKED - 1));
}
