/* The tracing data, of which only the names of tracepoints are used. */
#include "vp-perfdata.h"

static struct vp_reader read_text(struct vp_reader *blob)
{
    return vp_reader_sub(blob, vp_reader_u64(blob));
}

/* A format starts "name: sched_switch\nID: 68\n". */
static void name_tracepoint(VpPerfData *data, const char *system, struct vp_reader format)
{
    enum {
        HEAD_SIZE = 512
    };
    g_autofree char *head =
        g_strndup((const char *)format.at, MIN(vp_reader_left(&format), HEAD_SIZE));
    char *id = strstr(head, "\nID: ");
    if (!id || !g_str_has_prefix(head, "name: "))
        return;
    *id = '\0';
    g_autofree char *name = g_strdup_printf("%.*s:%s", HEAD_SIZE, system, head + strlen("name: "));
    vp_attrs_name_config(data->attrs, PERF_TYPE_TRACEPOINT,
                         g_ascii_strtoull(id + strlen("\nID: "), NULL, 10), name);
}

static void read_system(VpPerfData *data, const char *system, struct vp_reader *blob)
{
    for (guint32 count = vp_reader_u32(blob); count > 0 && !blob->failed; count--)
        name_tracepoint(data, system, read_text(blob));
}

void vp_perfdata_read_tracing_data(VpPerfData *data, struct vp_reader blob)
{
    vp_reader_cstr(&blob);     /* the magic and the version */
    vp_reader_bytes(&blob, 6); /* the byte order, and the sizes of a long and a page */
    for (int header = 0; header < 2; header++) {
        vp_reader_cstr(&blob);
        read_text(&blob);
    }
    read_system(data, "ftrace", &blob);
    for (guint32 count = vp_reader_u32(&blob); count > 0 && !blob.failed; count--) {
        const char *system = vp_reader_cstr(&blob);
        read_system(data, system, &blob);
    }
}
