/* What the headers of a little-endian ELF file say. It borrows the file's bytes. */
#pragma once

#include "vp-arch.h"
#include "vp-reader.h"

enum {
    VP_ELF_MAX_SEGMENTS = 16
};

struct vp_elf_segment {
    uint64_t elf_vaddr;
    uint64_t file_offset;
    uint64_t size; /* in the file; never reaches past its end */
    bool executable;
};

struct vp_elf {
    struct vp_reader file;
    enum vp_arch arch;
    uint64_t entry;          /* an elf_vaddr, with the Thumb bit */
    const uint8_t *build_id; /* NULL if there is none */
    size_t build_id_size;
    uint64_t text_offset;        /* of the longest executable section, or 0 */
    struct vp_elf_segment exidx; /* of size 0 if there is none */
    size_t segment_count;
    struct vp_elf_segment segments[VP_ELF_MAX_SEGMENTS]; /* the loaded ones */
};

/* False if the bytes are no such file. */
bool vp_elf_parse(struct vp_elf *elf, const void *bytes, size_t size);

/* The loaded segment that holds an address, or NULL. */
const struct vp_elf_segment *vp_elf_segment_at(const struct vp_elf *elf, uint64_t elf_vaddr);
/* The bytes from an address to the end of its segment; a failed reader if it is in none. */
struct vp_reader vp_elf_read_at(const struct vp_elf *elf, uint64_t elf_vaddr);

/* False for a byte that is not loaded. */
bool vp_elf_vaddr_of(const struct vp_elf *elf, uint64_t file_offset, uint64_t *elf_vaddr);
