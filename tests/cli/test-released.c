/* What a release stored reads the same today; see tests/resolve/released/README.md. */
#include "vp-chunk.h"
#include "vp-document.h"
#include "vp-process-list.h"
#include "vp-test-cli.h"

enum {
    VERSION_1_CHUNK_TYPES = 22
};

/* The figures were summed from the files' bytes by the format's description alone. */
typedef struct {
    const char *name;
    guint notices, zones;
    guint64 zones_ns;
    guint readings;
    gint64 readings_sum;
} Released;

static const Released RELEASED[] = {
    {"version-1", 0, 76, 6607392224, 28, 11213},
    {"version-1-walks", 1, 132, 2346242512, 64, 22159},
    {"version-1-unwalked", 1, 85, 1235541040, 41, 13652},
    {"version-1-losses", 1, 1112, 7010421600, 130, 50809},
    {"version-1-cut-short", 2, 392, 6492001744, 91, 60402},
    {"version-1-export", 0, 76, 6607392224, 28, 11213},
};

static const char *path_of(const char *name, const char *extension)
{
    g_autofree char *file = g_strconcat(name, extension, NULL);
    return g_test_get_filename(G_TEST_DIST, "tests/resolve/released", file, NULL);
}

static GBytes *content_of(const char *name)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path_of(name, ".vprof"), FALSE, NULL);
    return g_mapped_file_get_bytes(file);
}

static VpDocument *open_and_check(const char *path, const Released *released)
{
    g_autoptr(GError) error = NULL;
    VpDocument *document = vp_document_open(path, NULL, NULL, &error);
    g_assert_no_error(error);
    const VpProfile *profile = vp_document_get_profile(document);
    guint64 zones_ns = 0;
    gint64 readings_sum = 0;
    for (guint32 i = 0; i < profile->zones.len; i++)
        zones_ns += profile->zones.at[i].duration_ns;
    for (guint32 i = 0; i < profile->readings.len; i++)
        readings_sum += profile->readings.at[i].value;
    g_assert_cmpuint(profile->notices.len, ==, released->notices);
    g_assert_cmpuint(profile->zones.len, ==, released->zones);
    g_assert_cmpuint(zones_ns, ==, released->zones_ns);
    g_assert_cmpuint(profile->readings.len, ==, released->readings);
    g_assert_cmpint(readings_sum, ==, released->readings_sum);

    g_autofree char *command = g_strdup_printf(
        "file='%s'; vicprof info \"$file\" | sed '/^Trust report/,$d' >head;"
        "{ cat head; for event in $(sed '1,/^Event /d; s/ .*//' head); do"
        "  vicprof report \"$file\" --event $event --children -n; done; } | diff - '%s' >&2 &&"
        "vicprof export \"$file\" --format folded -o - | diff - '%s' >&2",
        path, path_of(released->name, ".txt"), path_of(released->name, ".folded"));
    run(command);
    return document;
}

static void test_reads_the_same_also_once_saved(gconstpointer data)
{
    const Released *released = data;
    g_autoptr(VpDocument) stored = open_and_check(path_of(released->name, ".vprof"), released);
    const char *copy = vp_test_path("saved.vprof");
    g_assert_true(vp_document_write(stored, copy, NULL, NULL, NULL));
    vp_document_free(open_and_check(copy, released));
}

static void test_processes(void)
{
    g_autoptr(GBytes) answer = content_of("version-1-processes");
    g_autoptr(GArray) processes = vp_process_list_parse(answer, NULL);
    g_assert_cmpuint(processes->len, ==, 10);
    const VpProcess *engine = &g_array_index(processes, VpProcess, 0);
    g_autofree char *facts = g_strdup_printf(
        "%u %u %u %.1f %" G_GUINT64_FORMAT " %s %s", engine->pid, engine->uid, engine->threads,
        engine->cpu_percent, engine->resident_kb, engine->name, engine->executable);
    g_assert_cmpstr(facts, ==, "147 2903 2 55.3 1720 vic-engine /anki/bin/vic-engine");
}

static guint32 chunk_types_in(const char *name)
{
    g_autoptr(GBytes) bytes = content_of(name);
    struct vp_reader stream =
        vp_reader_make(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    guint32 types = 0;
    for (struct vp_chunk chunk; vp_chunk_next(&stream, &chunk, NULL);)
        types |= 1U << (chunk.type - 1);
    return types;
}

static void test_every_chunk_type_is_kept(void)
{
    guint32 types = chunk_types_in("version-1-processes");
    for (guint i = 0; i < G_N_ELEMENTS(RELEASED); i++)
        types |= chunk_types_in(RELEASED[i].name);
    g_assert_cmphex(types, ==, (1U << VERSION_1_CHUNK_TYPES) - 1);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/released", RELEASED, test_reads_the_same_also_once_saved);
    g_test_add_func("/released/processes", test_processes);
    g_test_add_func("/released/every-chunk-type-is-kept", test_every_chunk_type_is_kept);
    return g_test_run();
}
