#include "vp-demangle.h"

#include <setjmp.h>
#include <string.h>

/* Or libiberty.h declares a basename() that clashes with glibc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
    /* libiberty's own limit, 1024 bytes, is too low for templates. Its stack grows with the name.
     */
    MAX_RAW_LENGTH = 8 << 10,
    /* Back references let a short name stand for gigabytes. */
    MAX_NAME_LENGTH = 256 << 10,
};

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

static void append(const char *text, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > MAX_NAME_LENGTH)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, text, (gssize)length);
}

static gboolean demangle_into(GString *text, const char *mangled)
{
    Output output = {.text = text};
    if (setjmp(output.too_long))
        return FALSE;
    /* Rust first, as its older mangling is also valid C++. */
    if (rust_demangle_callback(mangled, 0, append, &output))
        return TRUE;
    g_string_truncate(text, 0);
    return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                                      append, &output);
}

char *vp_demangle(const char *raw_name)
{
    gsize length = strcspn(raw_name, "@ ");
    if (raw_name[0] != '_' || length > MAX_RAW_LENGTH)
        return g_strdup(raw_name);
    g_autofree char *mangled = g_strndup(raw_name, length);
    GString *text = g_string_new(NULL);
    if (!demangle_into(text, mangled))
        g_string_assign(text, mangled);
    g_string_append(text, raw_name + length);
    return g_string_free(text, FALSE);
}
