#include "vp-debian.h"

#include "vp-test-robot.h"

char *vp_debian_root(const char *port)
{
    return vp_test_robot_folder("packages", port, "--no-deps", "libc6", "libc6-dbg");
}

const char *vp_debian_library_folder(const char *port)
{
    return g_str_equal(port, "armhf") ? "lib/arm-linux-gnueabihf" : "lib/arm-linux-gnueabi";
}

char *vp_debian_debug_file(const char *root, const char *library)
{
    g_autofree char *notes = vp_test_output("readelf", "-n", library);
    vp_assert_contains(notes, "Build ID: ");
    const char *id = strstr(notes, "Build ID: ") + strlen("Build ID: ");
    return g_strdup_printf("%s/usr/lib/debug/.build-id/%.2s/%.38s.debug", root, id, id + 2);
}
