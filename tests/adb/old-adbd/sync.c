#include "old-adbd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_PATH_SIZE = 1024,
    MAX_DATA_SIZE = 65536,
};

typedef struct {
    guint32 id;
    guint32 size;
} Header;

static char data[MAX_DATA_SIZE];

static void reply(guint32 id, const void *bytes, gsize size)
{
    write_all(STDOUT_FILENO, &(Header){id, size}, sizeof(Header));
    write_all(STDOUT_FILENO, bytes, size);
}

static void fail(int code)
{
    reply(ID("FAIL"), strerror(code), strlen(strerror(code)));
}

static void send_file(const char *path)
{
    int fd = open(path, O_RDONLY);
    gssize count = -1;
    while (fd >= 0 && (count = read(fd, data, sizeof data)) > 0)
        reply(ID("DATA"), data, (gsize)count);
    if (count < 0)
        fail(errno);
    else
        reply(ID("DONE"), NULL, 0);
    if (fd >= 0)
        close(fd);
}

/* Like the robot, it makes the folders, copies the owner's rights to everyone, and truncates in
 * place, which fails on a running program. */
static void receive_file(char *path)
{
    require(strchr(path, ',') != NULL, "SEND names a mode");
    char *comma = strrchr(path, ',');
    *comma = '\0';
    mode_t rights = g_ascii_strtoull(comma + 1, NULL, 10) & S_IRWXU;
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    umask(0);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, rights | rights >> 3 | rights >> 6);
    if (fd < 0)
        fail(errno);

    Header header;
    for (;;) {
        read_all(STDIN_FILENO, &header, sizeof header);
        if (header.id == ID("DONE"))
            break;
        require(header.id == ID("DATA") && header.size <= sizeof data, "DATA is at most 64 KiB");
        read_all(STDIN_FILENO, data, header.size);
        if (fd >= 0)
            write_all(fd, data, header.size);
    }
    if (fd >= 0) {
        close(fd);
        reply(ID("OKAY"), NULL, 0);
    }
}

void sync_serve(void)
{
    for (;;) {
        Header header;
        char path[MAX_PATH_SIZE + 1] = "";
        read_all(STDIN_FILENO, &header, sizeof header);
        require(header.size <= MAX_PATH_SIZE, "a path is at most 1024 bytes");
        read_all(STDIN_FILENO, path, header.size);
        if (header.id == ID("SEND"))
            receive_file(path);
        else if (header.id == ID("RECV"))
            send_file(path);
        else
            return;
    }
}
