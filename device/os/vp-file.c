#include "vp-file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void vp_fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

__attribute__((format(printf, 1, 0))) static int open_formatted(const char *format, va_list values)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, format, values);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The kernel gives such a file in one read. */
static bool read_and_close(int fd, char *text, size_t size)
{
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    vp_fd_close(&fd);
    text[0] = length > 0 ? text[0] : '\0';
    if (length <= 0)
        return false;
    text[length - (text[length - 1] == '\n')] = '\0';
    return true;
}

bool vp_file_read(char *text, size_t size, const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    int fd = open_formatted(path_format, values);
    va_end(values);
    return read_and_close(fd, text, size);
}

bool vp_file_read_number(int64_t *number, const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    int fd = open_formatted(path_format, values);
    va_end(values);

    char text[32], *end;
    if (!read_and_close(fd, text, sizeof text))
        return false;
    *number = strtoll(text, &end, 10);
    return end != text;
}

int vp_file_write(const char *path, const char *text)
{
    VP_AUTO_FD fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

struct vp_lines vp_lines_open(const char *path_format, ...)
{
    va_list values;
    va_start(values, path_format);
    int fd = open_formatted(path_format, values);
    va_end(values);
    return (struct vp_lines){.file = fd < 0 ? NULL : fdopen(fd, "r")};
}

char *vp_lines_next(struct vp_lines *lines)
{
    ssize_t length = lines->file ? getline(&lines->line, &lines->capacity, lines->file) : -1;
    if (length <= 0)
        return NULL;
    if (lines->line[length - 1] == '\n')
        lines->line[length - 1] = '\0';
    return lines->line;
}

const char *vp_lines_find(struct vp_lines *lines, const char *prefix)
{
    size_t length = strlen(prefix);
    for (const char *line; (line = vp_lines_next(lines));)
        if (*line == *prefix && strncmp(line, prefix, length) == 0)
            return line + length;
    return NULL;
}

void vp_lines_close(struct vp_lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->line);
}
