/* Finding binaries by identity: in folders, in our cache and on a real debuginfod. */
#include "vp-binary-cache.h"
#include "vp-crc32.h"
#include "vp-fixture.h"

#include <glib/gstdio.h>

#define ROBOT_PATH "/anki/bin/vic-engine"

static VpIdentity identity_of(const char *path)
{
    VpIdentity identity = {ROBOT_PATH};
    char *notes = vp_test_output("readelf", "-n", path);
    g_test_queue_free(notes);
    char *id = strstr(notes, "Build ID: ");
    if (id) {
        id[strcspn(id, "\n")] = '\0';
        identity.build_id = id + strlen("Build ID: ");
        return identity;
    }
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    identity.size = size;
    identity.crc = vp_crc32(0, bytes, size);
    return identity;
}

static VpFinder *finder_new(void)
{
    return vp_finder_new((const char *[]){vp_test_path("symfs"), NULL});
}

static VpImage *find(const VpIdentity *identity, GString *remarks)
{
    g_autoptr(VpFinder) finder = finder_new();
    return vp_finder_open(finder, identity, remarks, NULL);
}

static void assert_finds(const VpIdentity *identity, const char *code, const char *debug)
{
    g_autoptr(VpImage) image = find(identity, NULL);
    g_assert_nonnull(image);
    g_assert_cmpstr(vp_image_code_path(image), ==, code);
    g_assert_cmpstr(vp_image_debug_path(image), ==, debug);
    g_autoptr(VpFinder) finder = finder_new();
    g_assert_cmpint(vp_finder_has_code(finder, identity, NULL), ==, *code != '\0');
}

static const char *split_debug(const char *build, const char *name)
{
    const char *path = vp_test_path(name);
    g_free(vp_test_output("objcopy", "--only-keep-debug", vp_fixture_full(build), path));
    return path;
}

static void test_anki_tree(void)
{
    const char *full =
        vp_fixture_copy(vp_fixture_full("anki"), "work/_build/vicos/Release/bin/vic-engine.full");
    VpIdentity identity = identity_of(full);
    g_autofree char *before = g_get_current_dir();
    g_assert_no_errno(g_chdir(vp_test_path("work")));
    assert_finds(&identity, full, full);
    g_assert_no_errno(g_chdir(before));
    g_assert_null(find(&identity, NULL));
}

static void test_any_name_and_depth(void)
{
    const char *code = vp_fixture_copy(vp_fixture_stripped("gcc"), "symfs/a/b/c/renamed");
    const char *debug = split_debug("gcc", "symfs/z/other");
    g_assert_no_errno(symlink("../..", vp_test_path("symfs/a/b/loop")));
    g_assert_no_errno(mkfifo(vp_test_path("symfs/vic-engine"), 0600));
    VpIdentity identity = identity_of(code);
    assert_finds(&identity, code, debug);
    g_assert_no_errno(g_unlink(code));
    assert_finds(&identity, "", debug);
    g_assert_no_errno(g_unlink(vp_test_path("symfs/a/b/loop")));
}

static void test_mismatch(void)
{
    const char *stale = vp_fixture_copy(vp_fixture_full("gcc-o0"), "symfs" ROBOT_PATH);
    const char *local = vp_fixture_copy(vp_fixture_full("gcc-o0"), "local/vic-engine");
    VpIdentity identity = identity_of(vp_fixture_full("gcc"));
    identity.path = local;
    identity.may_be_local = TRUE;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_assert_null(find(&identity, remarks));
    vp_assert_contains(remarks->str, stale);
    vp_assert_contains(remarks->str, local);
    vp_assert_contains(remarks->str, identity.build_id);
    vp_assert_contains(remarks->str, identity_of(stale).build_id);
}

/* These builds have ids of 8, 16 and 24 bytes. */
static void test_ids_as_perf_writes_them(gconstpointer build)
{
    const char *full = vp_fixture_copy(vp_fixture_full(build), "symfs/x");
    VpIdentity identity = identity_of(full);
    g_assert_true(identity.build_id && strlen(identity.build_id) != 40);
    assert_finds(&identity, full, full);
    g_autofree char *padded = g_strdup_printf("%-40.40s", identity.build_id);
    identity.build_id = g_strdelimit(padded, " ", '0');
    assert_finds(&identity, full, full);
    padded[39] = padded[39] == '1' ? '2' : '1';
    g_assert_null(find(&identity, NULL));
}

static void test_without_build_id(void)
{
    const char *code = vp_fixture_copy(vp_fixture_stripped("gcc-lto"), "symfs/deep/er/program");
    const char *stale = vp_fixture_copy(vp_fixture_full("gcc"), "symfs/deep/er/gcc-lto.full");
    VpIdentity identity = identity_of(code);
    g_assert_null(identity.build_id);
    assert_finds(&identity, code, code);
    g_autoptr(GString) remarks = g_string_new(NULL);
    vp_image_free(find(&identity, remarks));
    vp_assert_contains(remarks->str, stale);

    const char *debug = vp_fixture_copy(vp_fixture_full("gcc-lto"), "symfs/vic-engine.full");
    assert_finds(&identity, code, debug);
    identity.crc++;
    g_assert_null(find(&identity, NULL));
}

static void test_without_identity(void)
{
    const char *local = vp_fixture_copy(vp_fixture_full("gcc"), "local/program");
    vp_fixture_copy(local, "symfs/elsewhere/program");
    VpIdentity identity = {local, .arch = VP_ARCH_X86_64};
    g_assert_null(find(&identity, NULL));
    identity.may_be_local = TRUE;
    assert_finds(&identity, local, local);
    identity.arch = VP_ARCH_ARM;
    g_assert_null(find(&identity, NULL));
    g_assert_null(find(&(VpIdentity){"/../local/program"}, NULL));

    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(VpImage) image = find(&(VpIdentity){"/elsewhere/program"}, remarks);
    g_assert_nonnull(image);
    vp_assert_contains(remarks->str, "unverified");
}

static void test_kernel(void)
{
    const char *vmlinux = vp_fixture_copy(vp_fixture_full("arm-gcc"), "symfs/boot/vmlinux");
    VpIdentity identity = identity_of(vmlinux);
    identity.path = "[kernel.kallsyms]";
    assert_finds(&identity, vmlinux, vmlinux);
}

static void test_dwz(void)
{
    const char *first = vp_fixture_copy(vp_fixture_full("gcc"), "symfs/first");
    const char *shared = vp_test_path("shared");
    g_free(vp_test_output("dwz", "-m", shared, "-M", "/usr/lib/debug/.dwz/sample", first,
                          vp_fixture_copy(first, "second")));
    VpIdentity identity = identity_of(first);
    g_autoptr(VpImage) without = find(&identity, NULL);
    g_assert_cmpint(vp_image_quality(without), ==, VP_IMAGE_SYMBOLS);
    vp_assert_contains(vp_image_remarks(without), identity_of(shared).build_id);

    vp_fixture_copy(shared, "symfs/usr/lib/debug/.dwz/sample");
    g_autoptr(VpImage) with = find(&identity, NULL);
    VpImagePlace place =
        vp_image_lookup(with, vp_fixture_offset(with, "_ZN5robot5driveEPNS_5MotorE"));
    g_assert_cmpstr(place.frames->name, ==, "robot::drive(robot::Motor*)");
    g_assert_true(g_str_has_suffix(place.frames->function_file, "/sample.cpp"));
}

static gboolean pull(const char *path, gsize cut, const VpIdentity *identity, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    g_autoptr(VpOutput) pulled = vp_binary_cache_begin(identity, NULL);
    g_assert_true(g_output_stream_write_all(vp_output_get_stream(pulled), bytes, size - cut, NULL,
                                            NULL, NULL));
    return vp_binary_cache_adopt(pulled, identity, error);
}

static void test_cache(gconstpointer build)
{
    const char *code = vp_fixture_stripped(build);
    VpIdentity identity = identity_of(code);
    g_autoptr(GError) error = NULL;
    g_assert_false(pull(vp_fixture_stripped("clang"), 0, &identity, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
    vp_assert_contains(error->message, ROBOT_PATH);
    g_assert_false(pull(code, 100, &identity, NULL));
    g_assert_null(find(&identity, NULL));

    /* A link in the cache is replaced, not followed. */
    g_autofree char *cached = vp_binary_cache_path(&identity);
    g_assert_no_errno(symlink(vp_test_path("elsewhere"), cached));
    g_assert_true(pull(code, 0, &identity, NULL));
    g_assert_false(g_file_test(cached, G_FILE_TEST_IS_SYMLINK));
    assert_finds(&identity, cached, cached);

    /* The file is the user's alone, and the pulls that failed left nothing. */
    guint64 freed = 0;
    GStatBuf status;
    g_assert_no_errno(g_stat(cached, &status));
    g_assert_cmphex(status.st_mode & 0777, ==, 0600);
    g_assert_no_errno(g_stat(code, &status));
    g_assert_true(vp_binary_cache_empty(&freed, NULL));
    g_assert_cmpuint(freed, ==, status.st_size);
    g_assert_null(find(&identity, NULL));
}

static void test_cache_names(void)
{
    g_assert_null(vp_binary_cache_path(&(VpIdentity){ROBOT_PATH, "../../../x"}));
    g_assert_null(vp_binary_cache_path(&(VpIdentity){ROBOT_PATH, "0000"}));
}

static void test_cancelled_scan_is_not_remembered(void)
{
    VpIdentity identity = identity_of(vp_fixture_copy(vp_fixture_full("gcc"), "symfs/a/b"));
    g_autoptr(VpFinder) finder = finder_new();
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_cancellable_cancel(cancellable);
    g_assert_false(vp_finder_has_code(finder, &identity, cancellable));
    g_assert_true(vp_finder_has_code(finder, &identity, NULL));
}

static char *url_of_port(guint16 port)
{
    return g_strdup_printf("http://127.0.0.1:%u", port);
}

/* It accepts connections and never answers. */
static GSocket *listen_on_loopback(guint16 *port)
{
    GSocket *socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_autoptr(GSocketAddress) any_port = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(socket, any_port, TRUE, NULL) && g_socket_listen(socket, NULL));
    g_autoptr(GSocketAddress) address = g_socket_get_local_address(socket, NULL);
    *port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address));
    return socket;
}

static void use_server(guint16 port)
{
    g_autofree char *url = url_of_port(port);
    g_setenv("DEBUGINFOD_URLS", port ? url : "", TRUE);
    g_setenv("DEBUGINFOD_CACHE_PATH", vp_test_path("debuginfod-cache"), TRUE);
    g_setenv("no_proxy", "127.0.0.1", TRUE);
}

static gboolean has_own_network;

static void test_debuginfod(void)
{
    if (!has_own_network) {
        g_test_skip("debuginfod listens on every address, and a network namespace is not allowed");
        return;
    }
    VpIdentity identity = identity_of(vp_fixture_copy(vp_fixture_stripped("gcc"), "served/code"));
    split_debug("gcc", "served/debug");
    const guint16 port = 8002;
    /* With its index in memory, a request locks the scan out of SQLite's shared cache, and the file
     * stays unknown until the next scan, five minutes later. On disk, readers block no writer. */
    g_autoptr(GSubprocess) server =
        vp_test_start(VP_TEST_SILENT, "debuginfod", "--port=8002", "-d",
                      vp_test_path("debuginfod.sqlite"), "-F", vp_test_path("served"));

    /* It answers before it has scanned its folder, and the client remembers a miss. */
    g_autoptr(VpImage) image = NULL;
    gint64 deadline = g_get_monotonic_time() + 120 * G_TIME_SPAN_SECOND;
    while (!image || !*vp_image_code_path(image) || vp_image_quality(image) != VP_IMAGE_DEBUG) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(100 * G_TIME_SPAN_MILLISECOND);
        g_free(vp_test_output("rm", "-rf", vp_test_path("debuginfod-cache")));
        g_clear_pointer(&image, vp_image_free);
        use_server(port);
        image = find(&identity, NULL);
    }
    g_assert_cmpstr(vp_image_lookup(image, vp_fixture_offset(image, "main")).frames->name, ==,
                    "main");
    g_autoptr(VpFinder) finder = finder_new();
    g_assert_false(vp_finder_has_code(finder, &identity, NULL));
    use_server(0);
    g_subprocess_force_exit(server);
    g_assert_true(g_subprocess_wait(server, NULL, NULL));
}

typedef struct {
    GSocket *listener;
    GCancellable *cancellable;
} SilentServer;

static gpointer cancel_when_asked(gpointer data)
{
    SilentServer *server = data;
    GSocket *client = g_socket_accept(server->listener, NULL, NULL);
    g_cancellable_cancel(server->cancellable);
    return client;
}

static void test_debuginfod_cancelled(void)
{
    guint16 port = 0;
    g_autoptr(GSocket) listener = listen_on_loopback(&port);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    use_server(port);
    /* So that only cancelling can end the wait. */
    g_setenv("DEBUGINFOD_TIMEOUT", "0", TRUE);
    VpIdentity identity = identity_of(vp_fixture_stripped("gcc"));
    SilentServer server = {listener, cancellable};
    GThread *thread = g_thread_new("server", cancel_when_asked, &server);
    g_autoptr(VpFinder) finder = finder_new();
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_assert_null(vp_finder_open(finder, &identity, remarks, cancellable));
    g_assert_cmpstr(remarks->str, ==, "");
    g_object_unref(g_thread_join(thread));
    use_server(0);
}

int main(int argc, char **argv)
{
    has_own_network = vp_test_enter_own_network();
    vp_test_init(&argc, &argv);
    g_unsetenv("DEBUGINFOD_URLS");
    g_unsetenv("ANKI_PROFILE_SYMBOLCACHE");
    g_unsetenv("ANKI_PROFILE_BINARYCACHE");
    g_test_add_func("/finder/anki-tree", test_anki_tree);
    g_test_add_func("/finder/any-name-and-depth", test_any_name_and_depth);
    g_test_add_func("/finder/mismatch", test_mismatch);
    vp_fixture_add_tests("/finder/perf-ids",
                         (const char *[]){"clang", "gcc-gold", "gcc-split", NULL},
                         test_ids_as_perf_writes_them);
    g_test_add_func("/finder/without-build-id", test_without_build_id);
    g_test_add_func("/finder/without-identity", test_without_identity);
    g_test_add_func("/finder/kernel", test_kernel);
    g_test_add_func("/finder/dwz", test_dwz);
    g_test_add_func("/finder/cancelled", test_cancelled_scan_is_not_remembered);
    vp_fixture_add_tests("/cache/adopt", (const char *[]){"anki", "gcc-lto", NULL}, test_cache);
    g_test_add_func("/cache/names", test_cache_names);
    g_test_add_func("/debuginfod/fetch", test_debuginfod);
    g_test_add_func("/debuginfod/cancelled", test_debuginfod_cancelled);
    return g_test_run();
}
