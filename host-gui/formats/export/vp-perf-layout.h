/* Runtime addresses for a selection's frames. A profile knows a frame as a binary and an offset,
 * but perf.data needs an address space, so one is made up, the same for every process. */
#pragma once

#include "vp-selection.h"

typedef struct {
    guint64 runtime_start;
    guint64 length;
    guint64 file_offset;
} VpPerfMap;

/* A function, as far as it was hit. It counts like file offsets. */
typedef struct {
    guint64 start;
    guint64 size;
    guint32 function;
} VpPerfSymbol;

typedef struct {
    GArray *maps;    /* of VpPerfMap, by address; empty for a binary that was not hit */
    GArray *symbols; /* of VpPerfSymbol, by address */
    guint64 base;    /* runtime_addr less elf_vaddr */
    guint64 bias;    /* elf_vaddr less file_offset */
    /* Its frames have no addresses, as from folded stacks, so the offsets are made up too. */
    gboolean invented;
} VpPerfBinary;

typedef struct {
    VpPerfBinary *binaries; /* by id */
    guint32 binary_count;
    guint64 *runtime_addrs; /* by frame; 0 for those that perf.data has no place for */
} VpPerfLayout;

VpPerfLayout *vp_perf_layout_new(const VpSelection *selection);
void vp_perf_layout_free(VpPerfLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpPerfLayout, vp_perf_layout_free)

/* Whether a kernel binary is the kernel itself, not a module. */
gboolean vp_perf_is_main_kernel(const VpBinary *binary);
