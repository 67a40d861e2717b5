#include "link-checks.h"

#define AWKWARD_NAME "-n it's \"$(exit 1)\" `x`; *,1\\\n\xff"

GBytes *make_content(gsize size)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(size);
    guint8 *bytes = g_malloc(size);
    for (gsize i = 0; i < size; i++)
        bytes[i] = (guint8)g_rand_int(rand);
    return g_bytes_new_take(bytes, size);
}

char *run_scriptv(VpLink *link, const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    GString *output = vp_link_output(link, argv, 1 << 20, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return g_string_free(output, FALSE);
}

static GBytes *pull(VpLink *link, const char *path, guint64 max_size, GError **error)
{
    g_autoptr(GOutputStream) copy = g_memory_output_stream_new_resizable();
    VpDownload download = {copy, max_size};
    if (!vp_link_pull(link, path, &download, VP_NO_DEADLINE, NULL, error))
        return NULL;
    g_output_stream_close(copy, NULL, NULL);
    GBytes *content = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(copy));
    g_assert_cmpuint(download.size, ==, g_bytes_get_size(content));
    return content;
}

static void round_trip(VpLink *link, const char *path, GBytes *content)
{
    g_autoptr(GError) error = NULL;
    vp_link_push(link, content, path, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) back = pull(link, path, g_bytes_get_size(content), &error);
    g_assert_no_error(error);
    g_assert_true(g_bytes_equal(content, back));
}

static void add_around(GArray *sizes, gsize middle, gsize largest)
{
    for (gsize size = middle - 1; size <= middle + 1 && size <= largest; size++)
        g_array_append_val(sizes, size);
}

void check_transfers(VpLink *link, const char *folder, gsize largest)
{
    /* A USB packet, an old ADB message, a sync chunk, and the two sizes of newer messages. */
    static const gsize limits[] = {512, 4096, 65536, 256 * 1024, 1024 * 1024};
    /* What else is in the messages of a small push: three headers, the path and the mode. */
    gsize framing = 3 * 8 + strlen(folder) + strlen("/00") + strlen(",33152");
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(gsize));
    add_around(sizes, 1, largest);
    add_around(sizes, limits[0] - framing, largest);
    add_around(sizes, limits[1] - framing, largest);
    for (guint i = 0; i < G_N_ELEMENTS(limits); i++)
        add_around(sizes, limits[i], largest);

    g_autoptr(GString) expected = g_string_new(NULL);
    for (guint i = 0; i < sizes->len; i++) {
        g_autoptr(GBytes) content = make_content(g_array_index(sizes, gsize, i));
        g_autofree char *path = g_strdup_printf("%s/%02u", folder, i);
        round_trip(link, path, content);
        g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, content);
        g_string_append_printf(expected, "%s  %02u\n", sum, i);
    }
    /* By another program, in case push and pull undo each other's mistake. */
    g_autofree char *sums = run_script(link, "cd \"$1\" && md5sum ?? && rm ??", folder);
    g_assert_cmpstr(sums, ==, expected->str);
}

static VpStream *start_cat(VpLink *link)
{
    g_autoptr(GError) error = NULL;
    VpStream *cat = vp_link_run(link, (const char *[]){"cat", NULL}, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    return cat;
}

static void echo_through(VpStream *cat, gsize size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = make_content(size);
    g_autofree char *back = g_malloc(size);
    vp_stream_write_steadily(cat, content, VP_NO_DEADLINE, NULL, &error);
    g_assert_no_error(error);
    vp_stream_read_exactly(cat, back, size, vp_deadline_in(120), NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpmem(back, size, g_bytes_get_data(content, NULL), size);
}

static gpointer cancel_soon(gpointer cancellable)
{
    g_usleep(20000);
    g_cancellable_cancel(cancellable);
    return NULL;
}

static void check_stream(VpLink *link)
{
    g_autoptr(VpStream) cat = start_cat(link);
    g_autoptr(GError) error = NULL;
    char byte;
    g_assert_cmpint(vp_stream_read(cat, &byte, 1, vp_deadline_in(0.02), NULL, &error), ==, -1);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
    g_clear_error(&error);

    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    GThread *canceller = g_thread_new(NULL, cancel_soon, cancellable);
    g_assert_cmpint(vp_stream_read(cat, &byte, 1, VP_NO_DEADLINE, cancellable, &error), ==, -1);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_thread_join(canceller);

    /* The shell protocol adds five bytes to each. */
    static const gsize sizes[] = {1, 506, 507, 508, 511, 512, 513, 4095, 4096, 4097, 20000};
    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++)
        echo_through(cat, sizes[i]);
}

static void check_names_stay_data(VpLink *link, const char *folder)
{
    g_autofree char *echoed = run_script(link, "printf '<%s>' \"$@\"", AWKWARD_NAME, "", "a b");
    g_assert_cmpstr(echoed, ==, "<" AWKWARD_NAME "><><a b>");

    g_autofree char *path = g_strconcat(folder, "/" AWKWARD_NAME, NULL);
    g_autoptr(GBytes) content = make_content(100);
    round_trip(link, path, content);
    g_autofree char *names = run_script(link, "cd \"$1\" && printf '<%s>' *", folder);
    g_assert_cmpstr(names, ==, "<" AWKWARD_NAME ">");
}

static void check_pull_fails(VpLink *link, const char *path, guint64 max_size, GIOErrorEnum code)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(pull(link, path, max_size, &error));
    g_assert_error(error, G_IO_ERROR, (int)code);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_null(strpbrk(error->message, "\033\n"));
}

static void check_failures(VpLink *link, const char *folder)
{
    g_autofree char *path = g_strconcat(folder, "/file", NULL);
    g_autoptr(GBytes) content = make_content(5000);
    round_trip(link, path, content);
    check_pull_fails(link, path, 4999, G_IO_ERROR_MESSAGE_TOO_LARGE);
    check_pull_fails(link, "/dev/zero", 100000, G_IO_ERROR_MESSAGE_TOO_LARGE);
    check_pull_fails(link, "/no/such\033[2J\n\xff", 1, G_IO_ERROR_NOT_FOUND);
    check_pull_fails(link, folder, 1, G_IO_ERROR_NOT_FOUND);
    check_pull_fails(link, "--version", 10000, G_IO_ERROR_NOT_FOUND);

    g_autoptr(GError) error = NULL;
    g_autofree char *under_file = g_strconcat(path, "/file", NULL);
    g_assert_false(vp_link_push(link, content, under_file, VP_NO_DEADLINE, NULL, &error));
    g_assert_nonnull(strcasestr(error->message, "directory"));
    g_clear_error(&error);

    const char *endless[] = {"cat", "/dev/zero", NULL};
    g_assert_null(vp_link_output(link, endless, 100000, VP_NO_DEADLINE, NULL, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE);
}

static gpointer echo_in_thread(gpointer link)
{
    g_autoptr(VpStream) cat = start_cat(link);
    for (gsize size = 9000; size < 9004; size++)
        echo_through(cat, size);
    return NULL;
}

/* Beside a stream that nobody reads. */
static void check_threads(VpLink *link)
{
    const char *flood[] = {"cat", "/dev/zero", NULL};
    g_autoptr(VpStream) unread = vp_link_run(link, flood, VP_NO_DEADLINE, NULL, NULL);
    g_assert_nonnull(unread);
    GThread *threads[3];
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, echo_in_thread, link);
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
}

void check_behaviour(VpLink *link, const char *folder)
{
    check_names_stay_data(link, folder);
    check_failures(link, folder);
    check_stream(link);
    check_threads(link);
}
