/* What the parts of the perf.data importer share. The way of a record:
 *
 *     stream (framing, zstd) -> order (by time) -> records -> tasks, maps, stacks -> resolver */
#pragma once

#include "vp-input.h"
#include "vp-perfdata-attrs.h"
#include "vp-perfdata-format.h"
#include "vp-waits.h"

typedef struct {
    guint32 type;
    guint16 misc;
    struct vp_reader body;
    guint64 offset; /* in the file: its own, or that of the record it was unpacked from */
    gpointer block; /* the GRcBox that holds its bytes, or NULL if the file does */
    VpRecordId id;  /* of a kernel's record */
} VpRecord;

/* Where a binary was first mapped, which is what embedded symbols are placed by. */
typedef struct {
    guint32 binary;
    guint64 runtime_start;
    guint64 stated_offset; /* as the record has it */
    guint64 file_offset;   /* as the resolver was told */
    gboolean is_code;
    gboolean is_generated; /* simpleperf's JIT code, whose symbols are at runtime addresses */
} VpFirstMap;

typedef struct {
    VpInput *input;
    VpResolver *resolver;
    VpProfile *draft;
    VpAttrs *attrs;
    GHashTable *tasks; /* by tid; see vp-perfdata-tasks.h */
    struct VpCarried *carried;
    VpWaits *waits; /* NULL unless it is simpleperf's off-CPU recording */

    gboolean is_pipe;
    gboolean is_compressed;
    gboolean is_simpleperf;
    gboolean is_off_cpu;
    gboolean is_local;     /* recorded on this computer */
    enum vp_arch arch;     /* the kernel's */
    GHashTable *build_ids; /* path to hex */
    gint64 unix_less_sample_ns;

    /* Counts changes to address spaces, and stands for their time. Records are applied in order, so
     * this holds for files with no times or wrong ones too. */
    guint64 changes;
    GHashTable *first_maps; /* path to VpFirstMap */
    char *kernel_anchor;    /* the symbol that the kernel's map names, or NULL */
    guint64 kernel_anchor_addr;
    gboolean has_kernel_frames;

    /* A launched command is the only process that the file knows until it execs. */
    gint32 first_pid; /* 0 until one is named; -1 once it is known to be no such command */
    gboolean is_launched;

    VP_TABLE(struct vp_walk_frame) chain; /* of the current sample, innermost first */
    guint64 strays;                       /* samples of events that the file does not define */
    guint64 lost_in_ring;
    guint64 lost_in_summary;
} VpPerfData;

/* Each of these returns FALSE with the input's error set. */

/* Takes a run of records that lies in the file. */
gboolean vp_perfdata_read_stream(VpPerfData *data, struct vp_reader records);
/* A record of the kernel's, once its turn has come. */
gboolean vp_perfdata_apply(VpPerfData *data, const VpRecord *record);
/* A record of the recorder's own, which has no time. */
gboolean vp_perfdata_apply_header(VpPerfData *data, const VpRecord *record);
gboolean vp_perfdata_read_feature(VpPerfData *data, guint64 feature, struct vp_reader content);
/* MMAP and MMAP2. */
gboolean vp_perfdata_map(VpPerfData *data, const VpRecord *record);

/* Sets the sample's stack and end. */
void vp_perfdata_find_stack(VpPerfData *data, const VpRawSample *raw, guint16 misc,
                            VpSample *sample);
/* Names tracepoints from tracefs's formats. Names are all that is lost if it makes no sense. */
void vp_perfdata_read_tracing_data(VpPerfData *data, struct vp_reader blob);
/* Uses this computer's kernel symbols if they are those of the recording. */
void vp_perfdata_add_local_kallsyms(VpPerfData *data);
/* From now on, binaries without a build id are this computer's. */
void vp_perfdata_set_local(VpPerfData *data);
