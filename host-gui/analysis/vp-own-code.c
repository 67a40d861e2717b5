/* A library is known by its path or its name, and what a header has put into the program by its
 * source file or by a name that the languages reserve.
 *
 * A static program has the C library inside, and perhaps no names. But a linker lays the library
 * out after the program's objects, and every whole stack begins in it:
 *
 *     _start   main  plan  read_map   __libc_start_main  malloc  read  start_thread  clone
 *              \-- the program's --/  \-- the first that is known to be the library's, and on */
#include "vp-own-code.h"

#include "vp-stable-name.h"
#include "vp-state-events.h"
#include "vp-text.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#define NOWHERE G_MAXUINT64

static gboolean has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return TRUE;
    return FALSE;
}

static gboolean is_shared_object(const VpBinary *binary)
{
    return g_str_has_suffix(binary->name, ".so") || strstr(binary->name, ".so.");
}

static gboolean is_runtime(const VpBinary *binary)
{
    static const char *const NAMES[] = {
        "libc.so",      "libm.so",      "libpthread.so", "librt.so",     "libdl.so",
        "libgcc_s.so",  "libc++.so",    "libc++abi.so",  "libstdc++.so", "libc++_shared.so",
        "libunwind.so", "libatomic.so", "libgomp.so",    "ld.so",        NULL};
    g_autofree char *name = vp_stable_name_of_binary(binary->name);
    return g_strv_contains(NAMES, name) || g_str_has_prefix(name, "ld-");
}

/* A program under /usr/lib has a folder of its own, and keeps its libraries there. */
static gboolean lies_beside_a_program(const VpProfile *profile, const VpBinary *library)
{
    g_autofree char *folder = g_path_get_dirname(library->path);
    if (g_regex_match_simple("/lib(32|64)?$|-linux-[^/]*$", folder, 0, 0))
        return FALSE;
    for (guint32 i = 0; i < profile->binaries.len; i++) {
        const VpBinary *other = &profile->binaries.at[i];
        if (g_str_has_prefix(other->path, folder) && other->path[strlen(folder)] == '/' &&
            !is_shared_object(other))
            return TRUE;
    }
    return FALSE;
}

gboolean vp_binary_is_of_system(const VpProfile *profile, const VpBinary *binary)
{
    static const char *const FOLDERS[] = {"/lib/",    "/lib32/",     "/lib64/",
                                          "/usr/lib", "/system/lib", NULL};
    if (binary->kind == VP_BINARY_KERNEL || binary->kind == VP_BINARY_PROVIDED ||
        g_str_equal(binary->path, VP_STATE_BINARY))
        return TRUE;
    return is_shared_object(binary) &&
           (is_runtime(binary) ||
            (has_any_prefix(binary->path, FOLDERS) && !lies_beside_a_program(profile, binary)));
}

static gboolean is_system_header(const char *file)
{
    static const char *const FOLDERS[] = {"/usr/include/", "/include/c++/", "/include/bits/",
                                          "/lib/gcc",      "/lib/clang/",   "/c++/v1/",
                                          "/rustc/"};
    for (guint i = 0; i < G_N_ELEMENTS(FOLDERS); i++)
        if (strstr(file, FOLDERS[i]))
            return TRUE;
    return FALSE;
}

static gboolean has_library_name(const VpFunction *function)
{
    static const char *const PREFIXES[] = {"std::",    "__",           "_IO_",
                                           "_Unwind_", "operator new", "operator delete",
                                           "runtime.", "syscall.",     NULL};
    static const char *const NAMES[] = {"_start", "execute_native_thread_routine", NULL};
    const char *name = function->plain_name;
    /* A template's name starts with its return type. */
    g_autofree char *bare = strchr(name, '<') ? vp_text_short_name(name) : NULL;
    return has_any_prefix(bare ?: name, PREFIXES) || g_strv_contains(NAMES, name) ||
           g_str_has_suffix(name, "@plt");
}

static gboolean may_start_a_thread(const VpFunction *function)
{
    return function->flags & VP_FUNCTION_UNNAMED || strstr(function->name, "start") ||
           strstr(function->name, "clone");
}

/* By binary: the file offset at which the C library in it begins, or NOWHERE. */
static guint64 *find_linked_libraries(const VpProfile *profile, const gboolean *is_system)
{
    guint64 *starts = g_new(guint64, profile->binaries.len);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        starts[i] = NOWHERE;
    g_autofree gboolean *is_whole = g_new0(gboolean, profile->stacks.len);
    for (guint32 i = 0; i < profile->samples.len; i++)
        is_whole[profile->samples.at[i].stack] |= profile->samples.at[i].end == VP_WALK_WHOLE;
    g_autofree gboolean *is_dynamic = g_new0(gboolean, profile->binaries.len);
    for (guint32 id = profile->stacks.len; id-- > 0;) {
        guint32 parent = profile->stacks.at[id].parent;
        if (parent == VP_NONE)
            continue;
        is_whole[parent] |= is_whole[id];
        const VpFunction *caller = vp_profile_stack_function(profile, parent);
        const VpFunction *callee = vp_profile_stack_function(profile, id);
        if (is_system[callee->binary] != is_system[caller->binary] &&
            profile->binaries.at[callee->binary].kind == VP_BINARY_FILE &&
            profile->binaries.at[caller->binary].kind == VP_BINARY_FILE)
            is_dynamic[caller->binary] = is_dynamic[callee->binary] = TRUE;
        /* Of _start and its callee, only the later one lies in the library. */
        if (profile->stacks.at[parent].parent == VP_NONE && is_whole[id] &&
            caller->binary == callee->binary && callee->file_offset && may_start_a_thread(caller) &&
            may_start_a_thread(callee))
            starts[caller->binary] =
                MIN(starts[caller->binary], MAX(caller->file_offset, callee->file_offset));
    }
    for (guint32 i = 0; i < profile->binaries.len; i++)
        if (is_dynamic[i] || profile->binaries.at[i].kind != VP_BINARY_FILE)
            starts[i] = NOWHERE;
    return starts;
}

/* For the parts that are linked before the rest, such as libm. This computer's has the same names.
 */
static gboolean is_in_c_library(const VpFunction *function)
{
    static void *library;
    if (g_once_init_enter(&library))
        g_once_init_leave(&library, dlopen(LIBM_SO, RTLD_LAZY) ?: (void *)&library);
    return !*function->file && library != &library && dlsym(library, function->plain_raw_name);
}

/* By function. */
static gboolean *find_own(const VpProfile *profile)
{
    g_autofree gboolean *is_system = g_new0(gboolean, profile->binaries.len);
    for (guint32 i = 0; i < profile->binaries.len; i++)
        is_system[i] = vp_binary_is_of_system(profile, &profile->binaries.at[i]);
    g_autofree guint64 *starts = find_linked_libraries(profile, is_system);
    gboolean *own = g_new0(gboolean, profile->functions.len);
    for (guint32 id = 0; id < profile->functions.len; id++) {
        const VpFunction *function = &profile->functions.at[id];
        guint64 start = starts[function->binary];
        own[id] =
            !is_system[function->binary] && !(function->flags & VP_FUNCTION_LABEL) &&
            !is_system_header(function->file) && !has_library_name(function) &&
            (start == NOWHERE || (function->file_offset < start && !is_in_c_library(function)));
    }
    return own;
}

static VpOwner owner_of_caller(const VpProfile *profile, const VpOwner *owners, guint32 stack)
{
    guint32 parent = profile->stacks.at[stack].parent;
    return parent == VP_NONE ? (VpOwner){VP_NONE, VP_NONE, VP_NONE} : owners[parent];
}

VpOwner *vp_owners_find(const VpSelection *selection)
{
    const VpProfile *profile = selection->profile;
    g_autofree gboolean *own = find_own(profile);
    g_autofree gboolean *is_helper = g_new0(gboolean, profile->functions.len);
    g_autofree guint32 *callers = g_new0(guint32, profile->functions.len); /* plus one */
    g_autofree gboolean *in_library = g_new0(gboolean, profile->stacks.len);
    g_autofree gboolean *counts = g_new0(gboolean, profile->stacks.len);
    VpOwner *owners = g_new0(VpOwner, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        VpCall call = profile->calls[id];
        /* What is inlined into the C library is the library's; a template may hold a lambda. */
        in_library[id] =
            call.inlined && parent != VP_NONE
                ? in_library[parent]
                : !own[call.function] &&
                      g_str_has_suffix(profile->functions.at[call.function].file, ".c");
        counts[id] =
            own[call.function] && !in_library[id] && vp_selection_kept(selection, id) == id;
        VpOwner outer = owners[id] = owner_of_caller(profile, owners, id);
        if (!counts[id])
            continue;
        owners[id].function = call.function;
        if (!call.inlined) {
            owners[id].host = call.function;
        } else if (outer.function != VP_NONE && outer.function != call.function) {
            is_helper[call.function] |=
                callers[call.function] && callers[call.function] != outer.function + 1;
            callers[call.function] = outer.function + 1;
        }
    }
    /* A helper's own helpers have one caller, and say no more than it does. */
    g_autofree gboolean *in_helper = g_new0(gboolean, profile->stacks.len);
    for (guint32 id = 0; id < profile->stacks.len; id++) {
        guint32 parent = profile->stacks.at[id].parent;
        guint32 outer = owner_of_caller(profile, owners, id).place;
        VpCall call = profile->calls[id];
        in_helper[id] =
            call.inlined && outer != VP_NONE && (is_helper[call.function] || in_helper[parent]);
        owners[id].place = counts[id] && !in_helper[id] ? id : outer;
    }
    return owners;
}

guint32 vp_owners_place(const VpProfile *profile, const VpOwner *owners, guint32 stack)
{
    if (stack != VP_NONE && owners[stack].place != VP_NONE)
        return owners[stack].place;
    while (stack != VP_NONE &&
           vp_profile_function_is_kernel(profile, profile->calls[stack].function))
        stack = profile->stacks.at[stack].parent;
    if (stack == VP_NONE || vp_profile_stack_function(profile, stack)->flags & VP_FUNCTION_LABEL ||
        g_str_equal(vp_profile_stack_function(profile, stack)->name, VP_UNKNOWN_NAME))
        return VP_NONE;
    return stack;
}
