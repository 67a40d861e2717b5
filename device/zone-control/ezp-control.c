/* ezp_control: `vicprof zones` on the robot itself, as easy-performance-analyzer spells it. */
#include "vp-zone-command.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char USAGE[] =
    "Usage:\n"
    "  ezp_control -e|-d|-p|-c [NAME|PID]...\n"
    "\n"
    "Controls the zones of these processes, or of all yours that have any.\n"
    "\n"
    "Options:\n"
    "  -e  Enable zones\n"
    "  -d  Disable them\n"
    "  -p  Print what has been collected\n"
    "  -c  Clear it\n";

int main(int argc, char **argv)
{
    const char *option = argc > 1 ? argv[1] : "";
    for (enum vp_zone_verb verb = 0; verb < VP_ZONE_VERB_COUNT; verb++)
        if (strcmp(option, (char[]){'-', VP_ZONE_VERBS[verb][0], '\0'}) == 0)
            return vp_zone_command_run(verb, argv + 2, stdout, stderr) ? EXIT_SUCCESS
                                                                       : EXIT_FAILURE;
    bool asked = strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0;
    fputs(USAGE, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
