/* The text of `perf script` and of simpleperf's report_sample.py. */
#include "vp-importers.h"
#include "vp-lines.h"
#include "vp-perf-names.h"
#include "vp-script-frames.h"
#include "vp-script-line.h"

#define BANNER "# ========"

typedef struct {
    VpInput *input;
    VpNamedStacks *stacks;
    VpProfile *profile;
    VpScriptFrames *frames;
    VpSliceSet events;

    gboolean has_first;
    VpHeading first;
    gboolean frames_end_in_binary; /* as the one before did */

    /* The sample that is being read. */
    gboolean is_open;
    gboolean has_chain; /* its frames have lines of their own */
    VpHeading heading;
} Script;

static gboolean is_chain_line(VpSlice line)
{
    VpFrameLine frame;
    return vp_slice_starts(line, "\t") && vp_frame_line_parse(line, &frame);
}

gboolean vp_script_recognise(struct vp_reader head)
{
    VpLines lines = vp_lines_make(head);
    gboolean has_banner = vp_slice_starts(lines.rest, BANNER);
    VpSlice line, next;
    if (!vp_lines_next_content(&lines, &line))
        return has_banner;
    if (has_banner || is_chain_line(line) || vp_slice_starts(line, "PERF_RECORD_") ||
        (vp_lines_next(&lines, &next) && is_chain_line(next)))
        return TRUE;
    /* A folded stack can hold anything, but it ends in its count. */
    if (vp_slice_find(line, ";") && g_ascii_isdigit(line.end[-1]))
        return FALSE;
    guint columns = vp_heading_parse(line, NULL).columns;
    if (columns & (VP_COLUMN_TIME | VP_COLUMN_FRAME))
        return TRUE;
    if (columns & VP_COLUMN_EVENT)
        return vp_slice_ends(vp_slice_trim(line), ":") &&
               (columns != VP_COLUMN_EVENT || vp_slice_ends(line, " "));
    return vp_slice_starts(line, " ") && vp_slice_ends(line, " ");
}

/* "# key : value", from --header. */
static void read_comment(Script *script, VpSlice line)
{
    static const char *const KEYS[][2] = {
        {"arch", "arch"},       {"hostname", "hostname"}, {"os release", "kernel"},
        {"cmdline", "cmdline"}, {"nrcpus avail", "cpus"}, {"app_package_name", "target"},
    };
    const char *colon = vp_slice_find(line, ":");
    for (gsize i = 0; colon && i < G_N_ELEMENTS(KEYS); i++) {
        if (vp_slice_is(vp_slice_trim((VpSlice){line.at + 1, colon}), KEYS[i][0])) {
            g_autofree char *value = vp_slice_dup(vp_slice_trim((VpSlice){colon + 1, line.end}));
            vp_profile_set_info(script->profile, KEYS[i][1], value);
        }
    }
}

static guint32 find_event(Script *script, const VpHeading *heading)
{
    guint32 number = vp_slice_set_add(&script->events, heading->event);
    if (number < script->profile->events.len)
        return number;
    g_autofree char *name = vp_slice_dup(heading->event);
    VpEvent event = vp_event_from_name(*name ? name : "samples");
    if (!(heading->columns & VP_COLUMN_PERIOD)) {
        event.unit = VP_UNIT_COUNT;
        event.shape = VP_SHAPE_POINT;
    }
    return vp_profile_add_event(script->profile, &event);
}

static void close_sample(Script *script)
{
    const VpHeading *heading = &script->heading;
    if (script->is_open && heading->is_spacer) {
        find_event(script, heading);
    } else if (script->is_open && vp_script_frames_push(script->frames)) {
        g_autofree char *name = vp_slice_dup(heading->comm);
        VpSample sample = {
            .time_ns = vp_perf_true_time(heading->time_ns),
            .period = heading->period,
            .count = 1,
            .thread = vp_profile_add_thread(script->profile,
                                            &(VpThread){heading->pid, heading->tid, name}),
            .event = find_event(script, heading),
            .cpu = heading->cpu,
        };
        vp_named_stacks_add_sample(script->stacks, sample);
    }
    script->is_open = script->has_chain = FALSE;
    vp_script_frames_reset(script->frames);
}

/* The lines of --show-lost-events, --show-mmap-events and the like. */
static gboolean read_other_record(Script *script, VpSlice line, guint64 time_ns)
{
    VpSlice rest = {vp_slice_find(line, "PERF_RECORD_"), line.end};
    if (!rest.at)
        return FALSE;
    VpLoss loss = {VP_LOSS_RING, time_ns, time_ns};
    if (vp_slice_starts(rest, "PERF_RECORD_LOST") &&
        vp_slice_to_number(vp_slice_take_last_word(&rest), 10, &loss.count))
        vp_input_add_loss(script->input, script->profile, &loss);
    return TRUE;
}

/* Kinds of event can be given different columns, but not so different. */
static gboolean fits_first(const Script *script, const VpHeading *heading)
{
    guint first = script->has_first ? script->first.columns : 0;
    if (first & VP_COLUMN_TIME)
        return (heading->columns & VP_COLUMN_TIME) != 0;
    return first == 0 || (heading->columns & first) != 0;
}

static gboolean read_heading(Script *script, VpSlice line)
{
    VpHeading heading = vp_heading_parse(line, script->has_first ? &script->first : NULL);
    gboolean follows_chain = script->has_chain;
    close_sample(script);
    if (read_other_record(script, line, heading.time_ns))
        return TRUE;
    /* Registers, branches and instruction bytes take the place of the blank line. */
    if (follows_chain && *line.at == ' ' && !(heading.columns & VP_COLUMN_TIME))
        return TRUE;
    if (!fits_first(script, &heading))
        return FALSE;
    if (!script->has_first)
        script->first = heading;
    script->has_first = script->is_open = TRUE;
    script->heading = heading;
    if (heading.columns & VP_COLUMN_FRAME)
        vp_script_frames_add(script->frames, heading.frame);
    return TRUE;
}

static gboolean read_chain_line(Script *script, VpSlice line)
{
    /* What looked like a frame on the heading was the address of the data. */
    if (!script->has_chain)
        vp_script_frames_reset(script->frames);
    if (!vp_script_frames_add(script->frames, line))
        return FALSE;
    if (!script->is_open && script->has_first)
        return vp_input_fail(script->input, "a frame belongs to no sample");
    /* With only frames for columns, headings are empty. */
    if (!script->is_open)
        script->heading = (VpHeading){.pid = -1, .tid = -1, .cpu = VP_CPU_UNKNOWN, .period = 1};
    script->is_open = script->has_chain = TRUE;
    script->frames_end_in_binary = vp_slice_ends(line, ")");
    return TRUE;
}

/* An editor or a web page may have turned the tab into spaces. */
static gboolean is_untabbed_frame(const Script *script, VpSlice line)
{
    VpFrameLine frame;
    if (!script->is_open || *line.at != ' ' ||
        (!script->has_chain && vp_script_frames_count(script->frames)))
        return FALSE;
    return vp_frame_line_parse(line, &frame) && !vp_slice_is_empty(frame.binary) &&
           !(vp_heading_parse(line, &script->first).columns & VP_COLUMN_TIME);
}

/* FALSE if the line makes no sense. */
static gboolean read_line(Script *script, VpSlice line)
{
    if (vp_slice_starts(line, "\t") && !vp_slice_is_empty(vp_slice_trim(line))) {
        /* report_sample.py's fields of a tracepoint, and the rest of a long PERF_RECORD line. */
        return (vp_slice_starts(line, "\t\t") && !is_chain_line(line)) ||
               vp_slice_starts(line, "\ttracing data:") || read_chain_line(script, line);
    }
    if (vp_script_frames_add_source(script->frames, line))
        return TRUE;
    if (vp_slice_is_empty(vp_slice_trim(line))) {
        close_sample(script);
        return TRUE;
    }
    /* A thread's name can start like a comment, or like the source code of -F +srccode. */
    if (strchr("#|", *line.at) &&
        (vp_slice_starts(line, "# ") || !(vp_heading_parse(line, NULL).columns & VP_COLUMN_TIME))) {
        read_comment(script, line);
        return TRUE;
    }
    return is_untabbed_frame(script, line) ? read_chain_line(script, line)
                                           : read_heading(script, line);
}

/* Whether a last line without a line end is nevertheless whole. */
static gboolean looks_whole(const Script *script, VpSlice line)
{
    if (script->input->cut_short)
        return FALSE;
    if (*line.at == '\t')
        return !script->frames_end_in_binary || vp_slice_ends(vp_slice_trim(line), ")");
    VpSourceLine source;
    if (*line.at == '#' || vp_slice_is_empty(vp_slice_trim(line)) ||
        vp_source_line_parse(line, &source))
        return TRUE;
    if (script->frames_end_in_binary || vp_slice_ends(script->first.frame, ")"))
        return vp_slice_ends(vp_slice_trim(line), ")");
    return !script->has_first ||
           vp_heading_parse(line, &script->first).columns == script->first.columns;
}

void vp_script_read(VpNamedStacks *stacks)
{
    VpInput *input = stacks->input;
    Script script = {input, stacks, stacks->profile, vp_script_frames_new(stacks)};
    VpLines lines = vp_lines_make(input->bytes);
    for (VpSlice line; vp_lines_read(&lines, input, &line);) {
        if (lines.unended && !looks_whole(&script, line)) {
            input->cut_short = TRUE;
            /* Half a chain would show its innermost frames as roots. */
            script.is_open &= *line.at != '\t' && !script.has_chain;
        } else if (!read_line(&script, line)) {
            vp_input_fail(input, "the line is neither a frame nor the start of a sample, as perf "
                                 "script writes them");
        }
    }
    close_sample(&script);
    vp_script_frames_free(script.frames);
    vp_slice_set_clear(&script.events);
}
