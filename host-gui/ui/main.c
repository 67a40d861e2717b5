#include "vp-application.h"
#include "vp-log.h"

int main(int argc, char **argv)
{
    vp_log_set_up(NULL);
    g_autoptr(VpApplication) application = vp_application_new();
    return g_application_run(G_APPLICATION(application), argc, argv);
}
