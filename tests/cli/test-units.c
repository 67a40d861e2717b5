/* pprof's sample types and units on the way through, with Go as the writer and the reader. */
#include "vp-import-check.h"
#include "vp-test-cli.h"

static const char PROGRAM[] = "package main\n"
                              "import (\"os\"; \"runtime\"; \"runtime/pprof\"; \"time\")\n"
                              "var kept [][]byte\n"
                              "var dropped []byte\n"
                              "//go:noinline\n"
                              "func keep() { kept = append(kept, make([]byte, 1<<20)) }\n"
                              "//go:noinline\n"
                              "func drop() { dropped = make([]byte, 3<<20) }\n"
                              "func main() {\n"
                              "  runtime.MemProfileRate = 1\n"
                              "  runtime.SetBlockProfileRate(1)\n"
                              "  for i := 0; i < 4; i++ { keep(); drop() }\n"
                              "  dropped = nil\n"
                              "  <-time.After(time.Millisecond)\n"
                              "  runtime.GC(); runtime.GC()\n"
                              "  for _, kind := range os.Args[1:] {\n"
                              "    file, _ := os.Create(kind + \".pb.gz\")\n"
                              "    pprof.Lookup(kind).WriteTo(file, 0)\n"
                              "  }\n"
                              "}\n";

#define KINDS "heap allocs block goroutine"

/* The heading, and each function's values of the first and the last type and of the default. */
static const char *seen_by_pprof(const char *file)
{
    return run_format("go tool pprof -raw %s >raw; sed -n '/^Samples:/ { n; s/\\[dflt]//; p; q "
                      "}; /^Period/p' raw;"
                      "last=$(sed -n '/^Samples:/ { n; p }' raw | wc -w);"
                      "for index in '' -sample_index=0 -sample_index=$((last - 1)); do"
                      " go tool pprof -top -nodefraction=0 -symbolize=none $index %s |"
                      " awk '/^Type:/; $2 ~ /%%$/ && $4 != 0 { print $1, $4, $6 }' | sort; done",
                      file, file);
}

static void test_through(void)
{
    vp_test_write_file(vp_test_path("main.go"), PROGRAM);
    run("go run main.go " KINDS "; for kind in " KINDS "; do"
        " vicprof export $kind.pb.gz -o $kind.vprof;"
        " vicprof export $kind.vprof -o $kind.again.pb.gz; done");
    g_auto(GStrv) kinds = g_strsplit(KINDS, " ", -1);
    for (char **kind = kinds; *kind; kind++)
        g_assert_cmpstr(seen_by_pprof(vp_test_format("%s.again.pb.gz", *kind)), ==,
                        seen_by_pprof(vp_test_format("%s.pb.gz", *kind)));

    const char *one = run("vicprof export heap.vprof --event alloc_space -o one.pb.gz;"
                          "go tool pprof -top one.pb.gz");
    vp_assert_matches(one, "^Type: alloc_space$");
    vp_assert_matches(one, "^ +(12MB|12288kB) .* main.drop$");

    const char *report = run("vicprof report heap.vprof --event inuse_space");
    vp_assert_matches(report, "^Event count: 4\\d{6}\nUnit: bytes$");
    vp_assert_matches(run("vicprof info heap.vprof"), "^inuse_space .* bytes$");
    g_assert_cmpstr(run("vicprof info heap.vprof --json | jq -c '.event_details | map(.unit)'"), ==,
                    "[\"bytes\",\"count\",\"bytes\",\"count\"]\n");

    g_assert_cmpstr(run("vicprof report heap.vprof --json | jq -j .events[0].unit"), ==, "bytes");

    g_autoptr(VpProfile) heap = vp_check_import_file(vp_test_path("heap.pb.gz"));
    g_autoptr(VpSelection) selection = vp_selection_new(heap, NULL);
    g_autofree char *amount =
        vp_event_amount_text(vp_selection_event(selection), selection->total.period);
    vp_assert_matches(amount, "^4\\.\\d.+MiB$");
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/units/pprof-through-vprof", test_through);
    return g_test_run();
}
