#include "vp-named-stacks.h"

#include "vp-demangle.h"
#include "vp-limits.h"

VpProfile *vp_named_stacks_import(VpInput *input, const char *format,
                                  void (*read)(VpNamedStacks *stacks))
{
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_set_info(profile, "format", format);
    VpNamedStacks stacks = {input, profile};
    read(&stacks);
    g_free(stacks.frames.at);
    if (input->error)
        return NULL;
    vp_profile_finish(profile);
    return g_steal_pointer(&profile);
}

/* Ours is "libc.so+0x1234", and simpleperf's "libc.so[+1234]". */
static gboolean is_made_up(const char *name, const VpBinary *binary)
{
    if (!g_str_has_prefix(name, binary->name))
        return FALSE;
    const char *rest = name + strlen(binary->name);
    return g_str_has_prefix(rest, "+0x") || g_str_has_prefix(rest, "[+");
}

static void count_name(VpNamedStacks *stacks, const char *name)
{
    gsize length = strlen(name);
    stacks->text_bytes += length;
    vp_input_within(stacks->input, length, VP_MAX_NAME_LENGTH, "bytes in a name");
    vp_input_within(stacks->input, stacks->text_bytes, VP_MAX_TEXT_BYTES, "bytes of names");
}

static void count_other_names(VpNamedStacks *stacks)
{
    const VpProfile *profile = stacks->profile;
    while (stacks->counted_threads < profile->threads.len)
        count_name(stacks, profile->threads.at[stacks->counted_threads++].name);
    while (stacks->counted_binaries < profile->binaries.len)
        count_name(stacks, profile->binaries.at[stacks->counted_binaries++].path);
    while (stacks->counted_events < profile->events.len)
        count_name(stacks, profile->events.at[stacks->counted_events++].name);
}

static guint32 add_function(VpNamedStacks *stacks, const VpNamedFrame *named)
{
    VpProfile *profile = stacks->profile;
    VpBinary *binary = &profile->binaries.at[named->binary];
    VpFunction function = {
        .binary = named->binary,
        .file_offset = named->inlined ? 0 : named->function_address,
        .file = named->function_file,
        .line = named->function_line,
    };
    g_autofree char *name = NULL;
    if (!named->name || !*named->name || g_str_equal(named->name, VP_UNKNOWN_NAME)) {
        name = named->address
                   ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", binary->name, named->address)
                   : g_strdup(VP_UNKNOWN_NAME);
        function.flags = VP_FUNCTION_UNNAMED;
    } else {
        name = vp_demangle(named->name);
        function.raw_name = named->raw_name && *named->raw_name ? named->raw_name : named->name;
        function.flags = g_str_equal(name, VP_UNFINISHED_LABEL) ? VP_FUNCTION_LABEL
                         : is_made_up(name, binary)             ? VP_FUNCTION_UNNAMED
                                                                : 0;
    }
    function.name = name;
    if (!function.flags)
        binary->quality = MAX(binary->quality, named->line ? VP_NAMES_DEBUG : VP_NAMES_SYMBOLS);

    guint32 known = profile->functions.len;
    guint32 id = vp_profile_add_function(profile, &function);
    if (id == known)
        count_name(stacks, name);
    return id;
}

guint32 vp_named_stacks_frame(VpNamedStacks *stacks, const VpNamedFrame *named)
{
    if (g_strcmp0(named->name, VP_UNSAMPLED_LABEL) == 0) {
        guint32 stack = vp_profile_unsampled_stack(stacks->profile);
        return stacks->profile->stacks.at[stack].frame;
    }
    VpFrame frame = {
        .function = add_function(stacks, named),
        .flags = named->inlined ? VP_FRAME_INLINED : 0,
        .file_offset = named->address,
        .elf_vaddr = named->address,
        .file = named->file,
        .line = named->line,
    };
    return vp_profile_add_frame(stacks->profile, &frame);
}

gboolean vp_named_stacks_push(VpNamedStacks *stacks, guint32 frame)
{
    vp_table_add(stacks->frames, frame);
    return vp_input_within(stacks->input, stacks->frames.len, VP_MAX_STACK_DEPTH,
                           "frames in a stack") &&
           !stacks->input->error;
}

static const VpFunction *nth_function(const VpNamedStacks *stacks, guint32 n)
{
    const VpProfile *profile = stacks->profile;
    return &profile->functions.at[profile->frames.at[stacks->frames.at[n]].function];
}

gboolean vp_named_stacks_add_sample(VpNamedStacks *stacks, VpSample sample)
{
    VpProfile *profile = stacks->profile;
    guint32 depth = stacks->frames.len;
    sample.stack = depth ? VP_NONE : vp_profile_unknown_stack(profile);
    sample.end = VP_WALK_UNCHECKED;
    /* Our own exports keep the labels, though not why a stack is unfinished. */
    if (depth > 0 && vp_function_is_unsampled(nth_function(stacks, 0))) {
        sample.end = VP_WALK_UNSAMPLED;
        sample.count = 0;
    } else if (depth > 1 && nth_function(stacks, depth - 1)->flags & VP_FUNCTION_LABEL) {
        sample.stack = vp_profile_unfinished_root(profile);
        sample.end = VP_WALK_NO_RULE;
        depth--;
    }
    while (depth > 0)
        sample.stack = vp_profile_add_stack(profile, sample.stack, stacks->frames.at[--depth]);
    count_other_names(stacks);
    return vp_input_add_sample(stacks->input, profile, &sample);
}
