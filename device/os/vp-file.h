/* The small text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Closes a descriptor unless it is negative, and sets it to -1. */
void vp_fd_close(int *fd);
#define VP_AUTO_FD __attribute__((cleanup(vp_fd_close))) int

/* Reads as much as fits, without the final newline. False, with empty text, on failure. */
__attribute__((format(printf, 3, 4))) bool vp_file_read(char *text, size_t size,
                                                        const char *path_format, ...);
__attribute__((format(printf, 2, 3))) bool vp_file_read_number(int64_t *number,
                                                               const char *path_format, ...);
/* To a file that exists. Returns 0 or a negative errno. */
int vp_file_write(const char *path, const char *text);

/* A file by lines. One that cannot be opened has none. */
struct vp_lines {
    FILE *file;
    char *line;
    size_t capacity;
};

__attribute__((format(printf, 1, 2))) struct vp_lines vp_lines_open(const char *path_format, ...);
/* The next line without its newline, valid until the next call; or NULL. */
char *vp_lines_next(struct vp_lines *lines);
/* What follows `prefix` in the next line that starts with it, or NULL. */
const char *vp_lines_find(struct vp_lines *lines, const char *prefix);
void vp_lines_close(struct vp_lines *lines);
#define VP_AUTO_LINES __attribute__((cleanup(vp_lines_close))) struct vp_lines
