/* ezp_control: `vicprof zones` on the robot itself, as easy-performance-analyzer spells it. */
#include "vp-zone-command.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char USAGE[] = "usage: ezp_control -e|-d|-p|-c [NAME|PID]...\n"
                            "\n"
                            "  -e  enable zones\n"
                            "  -d  disable them\n"
                            "  -p  print what has been collected\n"
                            "  -c  clear it\n"
                            "\n"
                            "Without a name, this goes for all your processes that have zones.\n";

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
