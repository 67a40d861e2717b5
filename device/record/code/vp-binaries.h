/* Everything that holds code: defined in the stream once, and kept at hand for walking. */
#pragma once

#include "vp-perf-maps.h"
#include "vp-proc.h"
#include "vp-stream-writer.h"
#include "vp-walk.h"

struct vp_binaries;

/* Where the recorder cannot walk, it keeps no code, and gives no modules. */
struct vp_binaries *vp_binaries_new(struct vp_stream_writer *stream);
void vp_binaries_free(struct vp_binaries *binaries);

/* The binary's number in the stream, and in `file_offset` that of the map's first byte. */
uint32_t vp_binaries_for_map(struct vp_binaries *binaries, int pid, const struct vp_proc_map *map,
                             uint64_t *file_offset);
/* What is mapped from `path` is the recorder's own image. That goes into the stream, as the
 * kernel's pages do. It borrows all three. */
void vp_binaries_carry(struct vp_binaries *binaries, const char *path, const char *name,
                       struct vp_reader image);
/* One that is only a name: the kernel, a module, or the place of addresses in no mapping. */
uint32_t vp_binaries_named(struct vp_binaries *binaries, enum vp_binary_kind kind,
                           const char *name);

/* NULL where the code is not at hand. */
struct vp_module *vp_binaries_module(struct vp_binaries *binaries, uint32_t binary);
/* Its bytes; none where those are not at hand. */
struct vp_reader vp_binaries_content(const struct vp_binaries *binaries, uint32_t binary);
/* Indexes the binaries known so far, so that their first samples need not wait. */
void vp_binaries_prepare(struct vp_binaries *binaries);

/* For a watch's new segment: says that a binary is mapped at that time, and then forgets the others
 * that have not been since `since`. A file that has been replaced thus leaves the disk. */
void vp_binaries_use(struct vp_binaries *binaries, uint32_t binary, uint64_t time);
void vp_binaries_keep(struct vp_binaries *binaries, uint64_t time, uint64_t since);

/* Those of the processes with anonymous code. */
struct vp_perf_maps *vp_binaries_perf_maps(struct vp_binaries *binaries);

/* ARM's vectors page, which is in every process, though no map record tells of it. Or NULL. */
const struct vp_proc_map *vp_binaries_vectors(const struct vp_binaries *binaries);
