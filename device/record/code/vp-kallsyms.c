#include "vp-kallsyms.h"

#include "vp-alloc.h"
#include "vp-undo.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

enum {
    LOCK_RETRY_US = 50000,
    LOCK_RETRIES = 400,
};

/* Recorders take turns, or one would take the other's lifted value for the original. */
static bool take_turn(struct vp_stream_writer *stream, int fd)
{
    for (int attempt = 0; fd >= 0 && attempt < LOCK_RETRIES; attempt++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        usleep(LOCK_RETRY_US);
        vp_stream_writer_keep_alive(stream);
    }
    return false;
}

/* At 1 root sees addresses, and other users still do not. */
static int lift_restriction(void *unused)
{
    return vp_file_write(KPTR_RESTRICT, "1");
}

static bool restore_restriction(void *unused)
{
    vp_file_write(KPTR_RESTRICT, "2");
    return true;
}

bool vp_kallsyms_read(struct vp_stream_writer *stream,
                      bool (*read)(void *data, struct vp_lines *lines), void *data)
{
    VP_AUTO_FD lock = open(KPTR_RESTRICT, O_WRONLY | O_CLOEXEC);
    struct vp_undo *undo = NULL;
    int64_t level;
    if (take_turn(stream, lock) && vp_file_read_number(&level, KPTR_RESTRICT) && level == 2 &&
        (undo = vp_undo_new((struct vp_undo_job){lift_restriction, restore_restriction})))
        vp_undo_act(undo);

    VP_AUTO_LINES lines = vp_lines_open("/proc/kallsyms");
    bool result = read(data, &lines);
    vp_undo_finish(undo);
    return result;
}

bool vp_kallsyms_has_new_module(char **known)
{
    VP_AUTO_LINES lines = vp_lines_open("/proc/modules");
    struct vp_buffer loaded = {0};
    bool has_new = false;
    /* "NAME SIZE USES USERS STATE ADDRESS". The size shrinks once the module has started. */
    for (const char *line; (line = vp_lines_next(&lines));) {
        const char *address = strstr(line, " 0x");
        char module[128];
        snprintf(module, sizeof module, "<%.*s%s>", (int)strcspn(line, " "), line,
                 address ? address : "");
        has_new |= !*known || !strstr(*known, module);
        vp_buffer_bytes(&loaded, module, strlen(module));
    }
    vp_buffer_cstr(&loaded, "");
    if (loaded.failed)
        vp_out_of_memory();
    free(*known);
    *known = vp_strdup((const char *)loaded.bytes);
    vp_buffer_clear(&loaded);
    return has_new;
}
