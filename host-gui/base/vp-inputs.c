#include "vp-inputs.h"

#include "vp-table.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    dev_t device;
    ino_t inode;
    const char *role;
} Input;

G_LOCK_DEFINE_STATIC(inputs);
static VP_TABLE(Input) inputs;

static gboolean stat_regular(const char *path, int dash_fd, struct stat *status)
{
    return (g_str_equal(path, "-") ? fstat(dash_fd, status) : stat(path, status)) == 0 &&
           S_ISREG(status->st_mode);
}

void vp_inputs_add(const char *path, const char *role)
{
    struct stat status;
    if (!path || !stat_regular(path, STDIN_FILENO, &status))
        return;
    Input input = {status.st_dev, status.st_ino, role};
    G_LOCK(inputs);
    vp_table_add(inputs, input);
    G_UNLOCK(inputs);
}

const char *vp_inputs_role_of(const char *path)
{
    struct stat status;
    if (!stat_regular(path, STDOUT_FILENO, &status))
        return NULL;
    const char *role = NULL;
    G_LOCK(inputs);
    for (guint32 i = 0; i < inputs.len && !role; i++)
        if (inputs.at[i].device == status.st_dev && inputs.at[i].inode == status.st_ino)
            role = inputs.at[i].role;
    G_UNLOCK(inputs);
    return role;
}

gboolean vp_is_same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
