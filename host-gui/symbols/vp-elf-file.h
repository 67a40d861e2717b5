/* A mapped ELF file. One thread at a time. */
#pragma once

#include "vp-image.h"
#include "vp-reader.h"

#include <gelf.h>
#include <sys/stat.h>

extern const guint16 VP_ELF_MACHINES[]; /* by enum vp_arch */

/* A loaded segment, or a section. */
typedef struct {
    guint64 elf_vaddr;
    guint64 file_offset;
    guint64 size;
} VpExtent;

/* Read-only once open. */
typedef struct {
    char *path; /* empty for one in memory */
    Elf *elf;
    const guint8 *bytes;
    gsize size;
    guint64 modified_unix_ns;
    enum vp_arch arch;
    gboolean is_64_bit;
    gboolean is_loadable; /* a program, library or kernel, or the debug file of one */
    gboolean has_code;    /* a separate debug file has none */
    VpImageQuality quality;
    char *build_id;   /* lower-case hex, or empty */
    GArray *segments; /* of VpExtent */
    GArray *code;     /* of VpExtent: the executable sections, else such segments */
    VpExtent text;    /* the longest executable section; all zero without sections */
    int fd;
    GBytes *memory;
} VpElfFile;

VpElfFile *vp_elf_file_open(const char *path, GError **error);
/* Likewise, but a small file that is being worked on is read at once, as it may be overwritten. */
VpElfFile *vp_elf_file_open_in_use(const char *path, GError **error);
/* NULL if the bytes are no ELF file. */
VpElfFile *vp_elf_file_new(GBytes *bytes);
VpElfFile *vp_elf_file_ref(VpElfFile *file);
void vp_elf_file_unref(VpElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpElfFile, vp_elf_file_unref)

/* prelink gives a library a new address, and on ARM it may also push the code further into the
 * file. The build id stays, and the debug file describes the library as it was before.
 *
 * What to add to an address of `file` to get that of the same instruction in `code`. */
guint64 vp_elf_file_shift(const VpElfFile *file, const VpElfFile *code);
/* Makes the file stand in for a copy whose `text` lies at that offset, before anything reads it.
 * If that is not where its own does, it gives names but no code from then on. */
void vp_elf_file_move_text(VpElfFile *file, guint64 file_offset);

guint32 vp_elf_file_crc(const VpElfFile *file);
/* The name and CRC-32 of the separate debug file, or NULL. */
const char *vp_elf_file_debuglink(const VpElfFile *file, guint32 *crc);
/* The path and build id of the file where dwz put what several debug files share, or NULL. */
const char *vp_elf_file_altlink(const VpElfFile *file, char **build_id);

/* The part of the code that holds an address, or NULL. */
const VpExtent *vp_elf_file_code_at(const VpElfFile *file, guint64 elf_vaddr);
/* Addresses outside every segment are given back unchanged. */
guint64 vp_elf_file_vaddr(const VpElfFile *file, guint64 file_offset);
guint64 vp_elf_file_offset(const VpElfFile *file, guint64 elf_vaddr);

/* A section that has content, or NULL. ".debug_x" also finds ".zdebug_x". `header` may be NULL. */
Elf_Scn *vp_elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Its content, empty if there is none. libdw uncompresses debug sections when it opens the file. */
struct vp_reader vp_elf_section_bytes(Elf *elf, const char *name);

char *vp_hex(const guint8 *bytes, gsize size);

static inline guint64 vp_modified_unix_ns(const struct stat *status)
{
    return (guint64)MAX(status->st_mtim.tv_sec, 0) * 1000000000 + (guint64)status->st_mtim.tv_nsec;
}
