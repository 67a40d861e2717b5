/* parts MS MS MS runs the three copies of part.c. */
#include "burn.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    first(atol(argv[1]));
    second(atol(argv[2]));
    third(atol(argv[3]));
    return 0;
}
