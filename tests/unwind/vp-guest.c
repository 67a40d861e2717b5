#include "vp-guest.h"

#include "vp-debian.h"
#include "vp-test-robot.h"

static const char *library_overlay(const char *port)
{
    g_autofree char *root = vp_debian_root(port);
    return vp_test_format("%s/lib:/%s/lib", root, port);
}

void vp_guest_configure(const char *programs, const char *packages)
{
    g_free(vp_test_output(
        "cp", g_test_get_filename(G_TEST_BUILT, "cross/vicprof-record-armv7", NULL), programs));
    vp_test_robot_configure("--idle", "--slow-cpu", "--overlay", library_overlay("armhf"),
                            "--overlay", library_overlay("armel"), "--overlay",
                            vp_test_format("%s:/programs", programs), packages ? "--overlay" : NULL,
                            packages);
}

VpDocument *vp_guest_record(const char *options, const char *command)
{
    g_autofree char *quoted = g_shell_quote(command);
    vp_test_robot_set_singlestep(g_getenv("VP_TEST_SINGLESTEP") != NULL);
    vp_test_robot_do(
        "/programs/vicprof-record-armv7 record -e cpu-clock:u --cpu-ceiling=100 -f 1000 -d 4 %s "
        "-o /tmp/recording -- /bin/sh -c %s",
        options, quoted);
    vp_test_robot_set_singlestep(FALSE);

    const char *path = vp_test_robot_fetch("/tmp/recording", "recording.vprof");
    g_autoptr(GError) error = NULL;
    VpDocument *document = vp_document_open(path, &(VpOpenOptions){0}, NULL, &error);
    g_assert_no_error(error);
    return document;
}

void vp_guest_compile_text(const char *compiler, const char *port, const char *arguments)
{
    gboolean hard = g_str_equal(port, "armhf");
    const char *target = hard ? "arm-linux-gnueabihf" : "arm-linux-gnueabi";
    g_autofree char *driver = g_str_equal(compiler, "gcc")
                                  ? g_strconcat(target, "-gcc", NULL)
                                  : g_strconcat("clang -Qunused-arguments --target=", target, NULL);
    const char *folder = vp_debian_library_folder(port);
    g_autofree char *command = g_strdup_printf(
        "%s -mcpu=cortex-a7 -mfpu=neon-vfpv4 -mfloat-abi=%s -g -static-libgcc -D_GNU_SOURCE "
        "-Wl,--build-id "
        "-Wl,--dynamic-linker=/%s/%s/%s -Wl,-rpath=/%s/%s -Wl,--disable-new-dtags %s",
        driver, hard ? "hard" : "softfp", port, folder,
        hard ? "ld-linux-armhf.so.3" : "ld-linux.so.3", port, folder, arguments);
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
    g_free(vp_test_outputv((const char *const *)argv));
}
