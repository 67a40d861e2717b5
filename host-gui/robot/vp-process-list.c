#include "vp-process-list.h"

#include "vp-codec.h"
#include "vp-error.h"
#include "vp-printable.h"
#include "vp-table.h"

enum {
    MAX_PROCESSES = 100000,
    MAX_TEXT_SIZE = 4096,
};

static void process_clear(gpointer data)
{
    VpProcess *process = data;
    g_free(process->name);
    g_free(process->executable);
}

static int compare_processes(gconstpointer left, gconstpointer right)
{
    const VpProcess *a = left, *b = right;
    return VP_COMPARE(g_str_has_prefix(b->name, "vic-"), g_str_has_prefix(a->name, "vic-")) ?: VP_COMPARE(b->cpu_percent, a->cpu_percent) ?: VP_COMPARE(a->pid, b->pid);
}

static char *printable(const char *text)
{
    return vp_printable_line(text, (gssize)strnlen(text, MAX_TEXT_SIZE));
}

/* Returns the recorder's complaint, or NULL. */
static char *read_chunk(struct vp_chunk chunk, GArray *processes)
{
    VP_AUTO_CODEC codec = {chunk};
    for (struct vp_entry entry; processes->len < MAX_PROCESSES && vp_codec_read(&codec, &entry);) {
        const struct vp_process_entry *from = &entry.process;
        if (entry.type == VP_CHUNK_NOTICE && entry.notice.level == VP_NOTICE_ERROR)
            return printable(entry.notice.message);
        if (entry.type != VP_CHUNK_PROCESSES)
            continue;
        VpProcess process = {.pid = from->pid,
                             .uid = from->uid,
                             .threads = from->threads,
                             .cpu_percent = (double)from->cpu_per_mille / 10,
                             .resident_kb = from->resident_kb,
                             .name = printable(from->name),
                             .executable = printable(from->executable)};
        g_array_append_val(processes, process);
    }
    return codec.problem ? g_strdup("the recorder's answer is damaged") : NULL;
}

GArray *vp_process_list_parse(GBytes *output, GError **error)
{
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(VpProcess));
    g_array_set_clear_func(processes, process_clear);
    struct vp_reader stream =
        vp_reader_make(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    VP_AUTO_BUFFER stray = {0};
    g_autofree char *complaint = NULL;
    struct vp_chunk chunk;
    while (!complaint && vp_chunk_next(&stream, &chunk, &stray))
        complaint = read_chunk(chunk, processes);
    if (!complaint && processes->len == 0) {
        /* What is not a chunk is the shell's account of why the recorder did not run. */
        vp_buffer_bytes(&stray, stream.at, vp_reader_left(&stream));
        complaint = stray.size ? vp_printable_line(stray.bytes, (gssize)MIN(stray.size, 512))
                               : g_strdup("the recorder gave no answer");
    }
    if (complaint)
        return vp_fail_null(error, G_IO_ERROR_FAILED, "Cannot list the robot's processes: %s",
                            complaint);
    g_array_sort(processes, compare_processes);
    return g_steal_pointer(&processes);
}
