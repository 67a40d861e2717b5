#include "vp-application.h"

int main(int argc, char **argv)
{
    g_autoptr(VpApplication) application = vp_application_new();
    return g_application_run(G_APPLICATION(application), argc, argv);
}
