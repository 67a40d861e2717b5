/* The bytes of a file that a process has mapped: that very file, even if it has since been deleted
 * or replaced. */
#pragma once

#include "vp-proc.h"

enum {
    VP_SOURCE_SIZE = PATH_MAX + 32
};

struct vp_mapped_file {
    const uint8_t *bytes; /* NULL if they cannot be had */
    size_t size;
    bool partial; /* only the parts that the process has loaded; the rest is zero */
    int fd;       /* the caller's to close; -1 without a file */
};

/* `source` is set to where the file was found, or left empty if that is its path or nowhere. */
struct vp_mapped_file vp_mapped_file_load(int pid, const struct vp_proc_map *map,
                                          char source[VP_SOURCE_SIZE]);
void vp_mapped_file_unload(struct vp_mapped_file *file);

/* Whether it holds something else than an ELF file. */
bool vp_mapped_file_is_foreign(const struct vp_mapped_file *file);

/* Drops the pages that have been read from the recorder's resident memory. */
void vp_mapped_file_release_pages(const struct vp_mapped_file *file);

/* From now on, a mapped file that is cut short reads as zeros instead of killing the process. */
void vp_mapped_file_survive_truncation(void);
