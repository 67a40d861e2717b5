#include "vp-test-job.h"

#include "vp-trust.h"

const char *vp_test_vicprof_path(void)
{
    return g_test_get_filename(G_TEST_BUILT, "host-gui", "cli", "vicprof", NULL);
}

const char *vp_test_symbols(void)
{
    static char *folder;
    if (!folder)
        folder = vp_test_robot_folder("symbols");
    return folder;
}

void vp_test_configure_ssh(void)
{
    g_autofree char *key = vp_test_robot_file("id_ed25519");
    g_autofree char *known_hosts = vp_test_robot_file("known_hosts");
    g_autofree char *config =
        g_strdup_printf("IdentityFile \"%s\"\nUserKnownHostsFile \"%s\"\n", key, known_hosts);
    g_assert_true(g_file_set_contents(vp_test_path(".ssh/config"), config, -1, NULL));
}

VpSelection *vp_test_open(const char *path, const char *symbols)
{
    g_autoptr(GError) error = NULL;
    VpOpenOptions options = {(const char *const[]){symbols, NULL}};
    g_autoptr(VpDocument) document = vp_document_open(path, &options, NULL, &error);
    g_assert_no_error(error);
    return vp_selection_new(vp_document_get_profile(document), NULL);
}

double vp_test_whole_share(const VpSelection *selection)
{
    g_autoptr(VpTrust) trust = vp_trust_new(selection);
    return vp_cost_share(trust->whole, selection->total);
}

guint32 vp_test_find_function(const VpProfile *profile, const char *name)
{
    for (guint32 id = 0; id < profile->functions.len; id++) {
        const char *full = profile->functions.at[id].name;
        if (g_str_has_prefix(full, name) && strchr("(", full[strlen(name)]) &&
            !g_str_has_suffix(full, "@plt"))
            return id;
    }
    return VP_NONE;
}

const VpBinary *vp_test_find_binary(const VpProfile *profile, const char *name)
{
    for (guint32 id = 0; id < profile->binaries.len; id++)
        if (g_str_equal(profile->binaries.at[id].name, name))
            return &profile->binaries.at[id];
    g_error("the recording has no binary %s", name);
}
