/* Which function of a stack is blamed, in programs of every build. */
#include "vp-own-code.h"
#include "vp-test.h"

#define LIBC "/lib/arm-linux-gnueabi/libc-2.22.so"
#define CXX "/opt/sdk/arm/include/c++/12/bits/"

typedef struct {
    const char *name, *path; /* no name ends the stack, and no path means the program */
    guint64 file_offset;     /* 0 for one that is inlined */
    const char *file;
} Frame;

typedef struct {
    const char *name, *program, *blamed;
    Frame stacks[2][7]; /* the second is only seen beside the first */
} Case;

static const Case CASES[] = {
    {"stub", "/bin/p", "save", {{{"save", NULL, 1}, {"write@plt", NULL, 2}}}},
    {"wrappers",
     "/bin/p",
     "read_map()",
     {{{"read_map()", NULL, 1, "/home/me/c++/map.cpp"},
       {"std::mutex::lock()", NULL, 0, CXX "std_mutex.h"},
       {"__gthread_mutex_lock", NULL, 0, CXX "gthr.h"},
       {"pthread_mutex_lock", LIBC, 9}}}},
    {"template-without-lines",
     "/bin/p",
     "nap()",
     {{{"nap()", NULL, 1}, {"void std::this_thread::sleep_for<long>(long const&)", NULL, 2}}}},
    {"fortified",
     "/bin/p",
     "sense",
     {{{"sense", NULL, 1, "s.c"}, {"read", NULL, 0, "/sysroot/usr/include/bits/unistd.h"}}}},
    {"under-usr-lib",
     "/usr/lib/bot/p",
     "step",
     {{{"main", NULL, 1},
       {"step", "/usr/lib/bot/libstep.so", 1},
       {"deflate", "/usr/lib/libz.so.1", 1}}}},
    {"own-libc",
     "/opt/bot/p",
     "step",
     {{{"step", "/opt/bot/libstep.so", 1}, {"read", "/opt/bot/libc.so.6", 1}}}},
    {"named-like-libc", "/bin/p", "send", {{{"send", NULL, 1}, {"write", LIBC, 1}}}},
    {"static",
     "/bin/p",
     "grow",
     {{{"_start", NULL, 20},
       {"__libc_start_main", NULL, 100},
       {"main", NULL, 10},
       {"grow", NULL, 30},
       {"malloc", NULL, 150},
       {"sysmalloc", NULL, 140}}}},
    {"static-libm",
     "/bin/p",
     "turn",
     {{{"clone", NULL, 300},
       {"start_thread", NULL, 200},
       {"turn", NULL, 30},
       {"atan2", NULL, 60}}}},
    {"static-and-stripped",
     "/bin/p",
     "p+0x30",
     {{{"p+0x300", NULL, 0x300},
       {"p+0x200", NULL, 0x200},
       {"p+0x30", NULL, 0x30},
       {"p+0x150", NULL, 0x150}},
      {{"p+0x20", NULL, 0x20}, {"p+0x100", NULL, 0x100}, {"p+0x10", NULL, 0x10}}}},
    {"stripped",
     "/bin/p",
     "p+0x300",
     {{{"p+0x10", NULL, 0x10},
       {"p+0x20", NULL, 0x20},
       {"p+0x300", NULL, 0x300},
       {"read", LIBC, 1}}}},
    {"inlined", "/bin/p", "sense", {{{"loop", NULL, 1}, {"sense", NULL, 0}, {"read", LIBC, 1}}}},
    {"inlined-helper",
     "/bin/p",
     "compact",
     {{{"compact", NULL, 1}, {"work", NULL, 0}, {"mix", NULL, 0}},
      {{"plan", NULL, 2}, {"work", NULL, 0}}}},
};

static void add_sample(VpProfile *profile, const char *program, const Frame *frames,
                       guint64 time_ns)
{
    guint32 stack = VP_NONE;
    for (const Frame *at = frames; at->name; at++) {
        VpFunction function = {
            at->name,
            .binary = vp_profile_binary_for_path(profile, at->path ?: program, VP_BINARY_FILE),
            .flags = strstr(at->name, "+0x") ? VP_FUNCTION_UNNAMED : 0,
            .file_offset = at->file_offset, .file = at->file};
        VpFrame frame = {vp_profile_add_function(profile, &function),
                         at->file_offset ? 0 : VP_FRAME_INLINED};
        stack = vp_profile_add_stack(profile, stack, vp_profile_add_frame(profile, &frame));
    }
    if (stack != VP_NONE)
        vp_profile_add_sample(profile, &(VpSample){time_ns, 1, 1, 0, stack, .end = VP_WALK_WHOLE});
}

static void test_case(gconstpointer data)
{
    const Case *row = data;
    g_autoptr(VpProfile) profile = vp_profile_new();
    vp_profile_add_event(profile, &(VpEvent){"cpu-clock"});
    vp_profile_add_thread(profile, &(VpThread){1, 1, "p", "p"});
    for (guint i = 0; i < G_N_ELEMENTS(row->stacks); i++)
        add_sample(profile, row->program, row->stacks[i], 1 + i);
    vp_profile_finish(profile);
    g_autoptr(VpSelection) selection = vp_selection_new(profile, NULL);
    g_autofree VpOwner *owners = vp_owners_find(selection);
    guint32 place = owners[profile->samples.at[0].stack].place;
    g_assert_cmpuint(place, !=, VP_NONE);
    g_assert_cmpstr(vp_profile_stack_function(profile, place)->name, ==, row->blamed);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    vp_test_add_rows("/own-code", CASES, test_case);
    return g_test_run();
}
