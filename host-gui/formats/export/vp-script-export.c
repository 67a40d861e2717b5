/* Samples as the text of `perf script -F +pid`. */
#include "vp-exporters.h"
#include "vp-sample-cursor.h"
#include "vp-script-entries.h"
#include "vp-script-marks.h"
#include "vp-text.h"

#include <inttypes.h>

static char *format_frame(const VpProfile *profile, const VpFrame *frame)
{
    const VpFunction *function = &profile->functions.at[frame->function];
    const char *path = profile->binaries.at[function->binary].path;
    if (frame->flags & VP_FRAME_INLINED)
        path = "inlined";
    else if (!*path)
        path = VP_UNKNOWN_NAME;
    g_autofree char *name = vp_text_printable(*function->name ? function->name : VP_UNKNOWN_NAME);
    g_autofree char *printable_path = vp_text_printable(path);
    g_autoptr(GString) binary = g_string_new(printable_path);
    g_string_replace(binary, " ", VP_SCRIPT_SPACE, 0);

    /* Readers drop a last "+0x…", so without one they would shorten a name such as libc.so+0x40. */
    char offset[24] = "";
    gboolean start_is_known = function->file_offset && function->file_offset <= frame->file_offset;
    if (!g_str_equal(name, VP_UNKNOWN_NAME))
        g_snprintf(offset, sizeof offset, "+0x%" PRIx64,
                   start_is_known ? frame->file_offset - function->file_offset : 0);
    return g_strdup_printf("\t%16" PRIx64 " %s%s (%s)\n", frame->elf_vaddr, name, offset,
                           binary->str);
}

/* The space before the first word of a thread's name that is a number, or NULL. */
static char *find_number(char *name)
{
    for (char *space = name; (space = strchr(space, ' ')); space++) {
        gsize length = strspn(space + 1, "0123456789/");
        if (length > 0 && (!space[1 + length] || space[1 + length] == ' '))
            return space;
    }
    return NULL;
}

/* Viewers take the 2 of "worker 2" for the thread's id, and so mix all threads whose names agree up
 * to there. Where several do, they become "worker_2". */
static void keep_apart(GStrv names)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; names[i]; i++) {
        char *name = names[i], *space = find_number(name);
        if (!space)
            continue;
        char *misread = g_strndup(name, (gsize)(space - name) + 1 + strcspn(space + 1, " "));
        char *first = g_hash_table_lookup(firsts, misread);
        g_hash_table_insert(firsts, misread, first ? first : name);
        if (first) {
            g_strdelimit(first, " ", '_');
            g_strdelimit(name, " ", '_');
        }
    }
}

static GStrv format_threads(const VpProfile *profile)
{
    GStrv texts = g_new0(char *, profile->threads.len + 1);
    for (guint32 i = 0; i < profile->threads.len; i++)
        texts[i] = vp_text_printable(vp_sample_thread(profile, i).name);
    keep_apart(texts);
    for (guint32 i = 0; i < profile->threads.len; i++) {
        VpThread thread = vp_sample_thread(profile, i);
        g_autofree char *name = texts[i];
        if (name[0] == '#' || name[0] == ' ') /* a comment, or a frame */
            name[0] = '_';
        /* speedscope misreads a name of one letter, unless two spaces follow. */
        texts[i] = g_strdup_printf("%-2s %5d/%-5d ", name, thread.pid, thread.tid);
    }
    return texts;
}

static char *format_event(const VpEvent *event)
{
    return g_strdelimit(vp_text_printable(*event->name ? event->name : "samples"), " ", '_');
}

static void append_heading(GString *out, const VpScriptEntry *entry, const char *thread,
                           const char *event)
{
    g_string_append(out, thread);
    if (entry->sample->cpu != VP_CPU_UNKNOWN)
        g_string_append_printf(out, "[%03u] ", entry->sample->cpu);
    guint64 us = entry->time_ns / 1000;
    char period[24] = VP_SCRIPT_SPACER_PERIOD;
    if (!entry->is_spacer)
        g_snprintf(period, sizeof period, "%" PRIu64, entry->period);
    g_string_append_printf(out, "%5" PRIu64 ".%06" PRIu64 ": %10s %s:\n", us / G_USEC_PER_SEC,
                           us % G_USEC_PER_SEC, period, event);
}

void vp_script_export(const VpSelection *selection, VpWriter *writer)
{
    const VpProfile *profile = selection->profile;
    g_auto(GStrv) events = g_new0(char *, profile->events.len + 1);
    g_auto(GStrv) threads = format_threads(profile);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_full(profile->frames.len, g_free);
    g_ptr_array_set_size(frames, (int)profile->frames.len);
    for (guint32 i = 0; i < profile->events.len; i++)
        events[i] = format_event(&profile->events.at[i]);

    g_autoptr(GArray) entries = vp_script_entries_new(selection);
    for (guint i = 0; i < entries->len && vp_writer_advance(writer, i, entries->len); i++) {
        const VpScriptEntry *entry = &g_array_index(entries, VpScriptEntry, i);
        append_heading(writer->text, entry, threads[entry->sample->thread],
                       events[entry->sample->event]);
        for (guint32 s = entry->stack; s != VP_NONE; s = vp_selection_caller(selection, s)) {
            guint32 frame = profile->stacks.at[s].frame;
            if (!frames->pdata[frame])
                frames->pdata[frame] = format_frame(profile, &profile->frames.at[frame]);
            g_string_append(writer->text, frames->pdata[frame]);
        }
        g_string_append_c(writer->text, '\n');
    }
}
