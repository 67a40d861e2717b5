/* Most mappings have no name, and are told by the one just below them:
 *
 *     a small guard page, then memory     a thread's stack
 *     a file's data, then memory          its zeroed variables
 *     the hooks' file, then memory        theirs */
#include "vp-residence.h"

#include "vp-hook-files.h"

#include <ctype.h>

enum {
    LARGEST_GUARD = 64 << 10
};

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `below` has lost its path, and `of_below` is what it was counted as. */
static uint64_t *sort_map(struct vp_residence *sums, const struct vp_proc_map *map,
                          const struct vp_proc_map *below, const uint64_t *of_below)
{
    bool adjoins = below->runtime_end == map->runtime_start;
    if (vp_hook_files_is(map, VP_HOOKS_NAME) || vp_hook_files_is(map, VP_REGION_NAME))
        return &sums->hooks;
    if (begins(map->path, "[stack"))
        return &sums->stacks;
    if (begins(map->path, "[heap]") || begins(map->path, "[anon:"))
        return &sums->heap;
    if (*map->path)
        return *map->path != '/' || begins(map->path, "/dev/") || begins(map->path, "/memfd:") ||
                       begins(map->path, "/SYSV")
                   ? &sums->rest
                   : &sums->files;
    if (adjoins && of_below == &sums->hooks && below->inode && !below->is_shared)
        return &sums->hooks;
    if (adjoins && !below->inode && !below->readable &&
        below->runtime_end - below->runtime_start <= LARGEST_GUARD)
        return &sums->stacks;
    return map->executable || (adjoins && of_below == &sums->files && below->writable)
               ? &sums->rest
               : &sums->heap;
}

/* The lines about a mapping begin with capitals, and its own with a small hexadecimal digit. */
struct vp_residence vp_residence_read(struct vp_lines *lines)
{
    struct vp_residence sums = {0};
    struct vp_proc_map below = {0}, map;
    uint64_t *sum = &sums.rest;
    for (char *line; (line = vp_lines_next(lines));) {
        if (*line == 'R' && begins(line, "Rss:")) {
            *sum += strtoull(line + strlen("Rss:"), NULL, 10);
        } else if (!isupper((unsigned char)*line) && vp_proc_parse_map(line, &map)) {
            sum = sort_map(&sums, &map, &below, sum);
            below = map;
        }
    }
    return sums;
}
