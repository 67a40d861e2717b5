#include "vp-script-frames.h"

#include "vp-limits.h"
#include "vp-perf-names.h"
#include "vp-script-line.h"
#include "vp-script-marks.h"

#define LOWEST_KERNEL_ADDRESS 0xffff000000000000U

/* What a line's frame depends on besides its own text. */
typedef struct {
    guint32 source; /* VP_NONE without a source line */
    guint32 binary;
    gboolean inlined;
} Setting;

typedef struct {
    VpFrameLine parsed;
    guint32 binary;
    Setting setting; /* in which it was last seen */
    guint32 frame;   /* in that setting, or VP_NONE */
} Line;

typedef struct {
    guint32 line;
    Setting setting;
} Call;

struct VpScriptFrames {
    VpNamedStacks *stacks;
    VpSliceSet line_texts;
    VP_TABLE(Line) lines;
    VpSliceSet source_texts;
    VP_TABLE(VpSourceLine) sources;
    VP_TABLE(Call) calls; /* innermost first */
};

VpScriptFrames *vp_script_frames_new(VpNamedStacks *stacks)
{
    VpScriptFrames *frames = g_new0(VpScriptFrames, 1);
    frames->stacks = stacks;
    return frames;
}

void vp_script_frames_free(VpScriptFrames *frames)
{
    vp_slice_set_clear(&frames->line_texts);
    vp_slice_set_clear(&frames->source_texts);
    g_free(frames->lines.at);
    g_free(frames->sources.at);
    g_free(frames->calls.at);
    g_free(frames);
}

guint32 vp_script_frames_count(const VpScriptFrames *frames)
{
    return frames->calls.len;
}

void vp_script_frames_reset(VpScriptFrames *frames)
{
    frames->calls.len = 0;
}

static guint32 find_binary(VpProfile *profile, const VpFrameLine *parsed)
{
    g_autofree char *written = vp_slice_dup(parsed->binary);
    g_autoptr(GString) text = g_string_new(written);
    g_string_replace(text, VP_SCRIPT_SPACE, " ", 0);
    const char *path = text->str;
    enum vp_binary_kind kind = vp_binary_kind_from_path(path);
    gboolean is_unknown = kind == VP_BINARY_UNKNOWN;
    if (parsed->address >= LOWEST_KERNEL_ADDRESS && !g_str_equal(path, "[vsyscall]"))
        return vp_profile_binary_for_path(profile, is_unknown ? "[kernel.kallsyms]" : path,
                                          VP_BINARY_KERNEL);
    return vp_profile_binary_for_path(profile, is_unknown ? VP_UNKNOWN_NAME : path, kind);
}

gboolean vp_script_frames_add(VpScriptFrames *frames, VpSlice text)
{
    guint32 number = vp_slice_set_add(&frames->line_texts, text);
    if (number == frames->lines.len) {
        Line line = {.binary = VP_NONE, .frame = VP_NONE};
        if (vp_frame_line_parse(text, &line.parsed))
            line.binary = find_binary(frames->stacks->profile, &line.parsed);
        vp_table_add(frames->lines, line);
    }
    const Line *line = &frames->lines.at[number];
    if (line->binary == VP_NONE)
        return FALSE;
    Call call = {number, {VP_NONE, line->binary, line->parsed.inlined}};
    vp_table_add(frames->calls, call);
    vp_input_within(frames->stacks->input, frames->calls.len, VP_MAX_STACK_DEPTH,
                    "frames in a stack");
    return TRUE;
}

gboolean vp_script_frames_add_source(VpScriptFrames *frames, VpSlice text)
{
    Call *call = frames->calls.len ? &frames->calls.at[frames->calls.len - 1] : NULL;
    VpSourceLine source;
    if (!call || call->setting.source != VP_NONE || !vp_source_line_parse(text, &source))
        return FALSE;
    call->setting.source = vp_slice_set_add(&frames->source_texts, text);
    if (call->setting.source == frames->sources.len)
        vp_table_add(frames->sources, source);
    call->setting.inlined |= source.inlined;
    return TRUE;
}

/* An inlined frame's line names no binary: that is on the line of the function around it. perf also
 * calls a function inlined when its debug name is not its symbol, and then no such line follows. */
static void place_inlined(VpScriptFrames *frames)
{
    for (guint32 i = frames->calls.len; i-- > 0;) {
        Call *call = &frames->calls.at[i];
        if (!call->setting.inlined)
            continue;
        call->setting.inlined =
            i + 1 < frames->calls.len && frames->lines.at[call->line].parsed.address ==
                                             frames->lines.at[call[1].line].parsed.address;
        if (call->setting.inlined)
            call->setting.binary = call[1].setting.binary;
    }
}

static guint32 add_frame(VpScriptFrames *frames, const VpFrameLine *parsed, Setting setting)
{
    VpSourceLine source =
        setting.source != VP_NONE ? frames->sources.at[setting.source] : (VpSourceLine){0};
    g_autofree char *name = vp_slice_dup(parsed->symbol);
    g_autofree char *file = vp_slice_dup(source.file);
    VpNamedFrame named = {
        .binary = setting.binary,
        .name = name,
        .address = parsed->address,
        .function_address = parsed->function_address,
        .file = file,
        .line = source.line,
        .inlined = setting.inlined,
    };
    return vp_named_stacks_frame(frames->stacks, &named);
}

gboolean vp_script_frames_push(VpScriptFrames *frames)
{
    place_inlined(frames);
    frames->stacks->frames.len = 0;
    for (guint32 i = 0; i < frames->calls.len; i++) {
        const Call *call = &frames->calls.at[i];
        Line *line = &frames->lines.at[call->line];
        if (line->frame == VP_NONE ||
            memcmp(&line->setting, &call->setting, sizeof(Setting)) != 0) {
            line->setting = call->setting;
            line->frame = add_frame(frames, &line->parsed, call->setting);
        }
        if (!vp_named_stacks_push(frames->stacks, line->frame))
            return FALSE;
    }
    return TRUE;
}
