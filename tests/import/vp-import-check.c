#include "vp-import-check.h"

static VpProfile *import(GBytes *content, GError **error)
{
    g_autoptr(VpFinder) finder = vp_finder_new(NULL);
    return vp_import(content, &(VpImportOptions){finder}, NULL, error);
}

VpProfile *vp_check_try(const void *bytes, gsize size, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new(bytes, size);
    return import(content, error);
}

VpProfile *vp_check_import(const void *bytes, gsize size)
{
    g_autoptr(GError) error = NULL;
    VpProfile *profile = vp_check_try(bytes, size, &error);
    g_assert_no_error(error);
    return profile;
}

VpProfile *vp_check_import_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = vp_import_load(path, NULL, &error);
    VpProfile *profile = content ? import(content, &error) : NULL;
    g_assert_no_error(error);
    return profile;
}

void vp_check_refusal(const void *bytes, gsize size, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(vp_check_try(bytes, size, &error));
    vp_assert_contains(error->message, part);
}

GBytes *vp_check_gzip(const void *bytes, gsize size)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    g_assert_true(g_output_stream_write_all(stream, bytes, size, NULL, NULL, NULL));
    g_assert_true(g_output_stream_close(stream, NULL, NULL));
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

char *vp_check_stack(const VpProfile *profile, const VpSample *sample)
{
    GString *text = g_string_new(NULL);
    for (guint32 s = sample->stack; s != VP_NONE; s = profile->stacks.at[s].parent) {
        const VpFrame *frame = vp_profile_stack_frame(profile, s);
        g_string_prepend(text, s == sample->stack ? "" : ";");
        g_string_prepend(text,
                         vp_profile_function_is_kernel(profile, frame->function) ? "_[k]" : "");
        g_string_prepend(text, frame->flags & VP_FRAME_INLINED ? "_[i]" : "");
        g_string_prepend(text, profile->functions.at[frame->function].name);
    }
    return g_string_free(text, FALSE);
}

void vp_check_samples(const VpProfile *profile, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        const VpThread *thread = &profile->threads.at[sample->thread];
        g_autofree char *stack = vp_check_stack(profile, sample);
        g_string_append_printf(
            text, "%s|%d/%d|%d|%" G_GUINT64_FORMAT "|%" G_GUINT64_FORMAT "|%s|%s\n", thread->name,
            thread->pid, thread->tid, (gint16)sample->cpu, sample->time_ns, sample->period,
            profile->events.at[sample->event].name, stack);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

/* The number of samples. */
static guint32 check_outcome(const void *bytes, gsize size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(VpProfile) profile = vp_check_try(bytes, size, &error);
    if (!profile) {
        g_assert_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
        g_assert_true(g_regex_match_simple("(byte|line) \\d+|empty", error->message, 0, 0));
        return 0;
    }
    g_assert_true(profile->samples.len || vp_profile_has_notice(profile, "no-samples"));
    for (guint32 i = 0; i < profile->samples.len; i++) {
        const VpSample *sample = &profile->samples.at[i];
        g_assert_cmpuint(sample->stack, <, profile->stacks.len);
        g_assert_cmpuint(sample->thread, <, profile->threads.len);
        g_assert_cmpuint(sample->event, <, profile->events.len);
    }
    return profile->samples.len;
}

void vp_check_damage(const void *bytes, gsize size, guint rounds)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    guint32 whole = check_outcome(bytes, size);
    for (guint round = 0; round < rounds; round++) {
        g_assert_cmpuint(check_outcome(bytes, (gsize)g_rand_int_range(rand, 0, (gint32)size)), <=,
                         whole);
        g_autofree guint8 *copy = g_memdup2(bytes, size);
        /* Headers are where a byte does most harm. */
        gint32 reach = (gint32)(round % 2 ? size : MIN(size, 512));
        for (int changes = g_rand_int_range(rand, 1, 6); changes > 0; changes--)
            copy[g_rand_int_range(rand, 0, reach)] = g_rand_boolean(rand) ? 0xff : g_rand_int(rand);
        check_outcome(copy, size);
    }
}
