/* fleeting works in WORK. fleeting LIBRARY has a copy of that in a memfd do it. */
#define _GNU_SOURCE
#include "burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

APART static void WORK(long ms)
{
    BURN(ms);
}

void first(long ms)
{
    WORK(ms);
    STAY;
}

int main(int argc, char **argv)
{
    void (*work)(long) = first;
#ifndef STATIC
    if (argc > 1) {
        char path[32];
        int fd = memfd_create("plugin", 0);
        sendfile(fd, open(argv[1], O_RDONLY), NULL, 1 << 24);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        work = (void (*)(long))dlsym(dlopen(path, RTLD_NOW), "first");
    }
#endif
    work(200);
    return 0;
}
