/* runtime MODE runs generated code for 100 ms as "old", then for 200 ms as "new". */
#define _GNU_SOURCE
#include "burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PLACE = 0x30000000,
    SIZE = 4096,
    OFFSET = 256,
};

__attribute__((section("pattern"), noinline)) static void spin(void)
{
    SPIN;
}

static char path[64];

static void name(const char *file, const char *how, long offset, const char *text)
{
    FILE *map = fopen(file, how);
    fprintf(map, "%lx %lx %s\n", PLACE + offset, SIZE - offset, text);
    fclose(map);
}

static void generate(int fd)
{
    char *code = mmap((void *)PLACE, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0);
    memcpy(code + OFFSET, (const void *)spin, OFFSET);
    __builtin___clear_cache(code, code + SIZE);
}

static void run(long ms)
{
    BURN_IN(ms, ((void (*)(void))(PLACE + OFFSET))());
}

static void choose_path(void)
{
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
}

static void replace_map(void)
{
    char other[sizeof path + 1];
    snprintf(other, sizeof other, "%s~", path);
    name(other, "w", OFFSET, "new");
    rename(other, path);
}

/* The child names the code anew, and the parent goes on with it as it was. */
static void run_child(void)
{
    run(20);
    if (fork() == 0) {
        run(40);
        choose_path();
        name(path, "w", OFFSET, "new");
        run(200);
        exit(unlink(path));
    }
    wait(NULL);
    run(40);
}

int main(int argc, char **argv)
{
#define IS(mode) (strcmp(argv[1], mode) == 0)
    int fd = IS("memfd") ? memfd_create("code", 0) : -1;
    if (fd >= 0 && ftruncate(fd, SIZE))
        return 1;
    generate(fd);
    choose_path();
    if (IS("executed")) {
        /* It names its code only afterwards, below the other program's line. */
        run(200);
        name(path, "a", OFFSET, "new");
        usleep(100 * 1000);
        return unlink(path);
    }
    name(path, "w", OFFSET, "old");
    if (IS("fork")) {
        run_child();
        return unlink(path);
    }
    if (IS("exec")) {
        run(100);
        return execl(argv[0], argv[0], "executed", NULL);
    }
    run(100);
    if (IS("replace"))
        replace_map();
    else
        name(path, IS("rewrite") ? "w" : "a", IS("overlap") ? 0 : OFFSET, "new");
    run(200);
    return unlink(path);
}
