/* The profile model: flat arrays and interned ids. Every importer fills it, and every view, report
 * and exporter reads it.
 *
 * One thread builds a profile and calls vp_profile_finish(). From then on it is frozen, and any
 * thread may read it. Strings belong to the profile, are valid UTF-8 and are never NULL: an absent
 * one is empty. Equal strings of one profile have equal addresses. They may hold any character. */
#pragma once

#include "vp-arch.h"
#include "vp-beat.h"
#include "vp-block.h"
#include "vp-event.h"
#include "vp-kinds.h"
#include "vp-spell.h"
#include "vp-table.h"
#include "vp-walk-end.h"

#include <glib.h>

/* No id, such as the parent of an outermost frame. */
#define VP_NONE G_MAXUINT32
#define VP_CPU_UNKNOWN G_MAXUINT16

/* These are kept as a recording has them; see vp-kinds.h. */
typedef struct vp_notice_entry VpNotice;
typedef struct vp_thread_entry VpThread;
typedef struct vp_sample_entry VpSample;
typedef struct vp_loss_entry VpLoss;
typedef struct vp_balance_entry VpBalance;
typedef struct vp_track_entry VpTrack;
typedef struct vp_reading_entry VpReading;
typedef struct vp_zone_kind_entry VpZoneKind;
typedef struct vp_source_entry VpSourceStamp;
typedef struct vp_trigger_entry VpTrigger;

typedef enum {
    VP_NAMES_NONE,     /* no file was found */
    VP_NAMES_STRIPPED, /* exported names only */
    VP_NAMES_SYMBOLS,
    VP_NAMES_DEBUG, /* with lines and inline frames */
} VpNamesQuality;

typedef struct {
    const char *path; /* on the robot */
    const char *name; /* the last part of the path; vp_profile_add_binary() sets it */
    enum vp_binary_kind kind;
    enum vp_arch arch;
    const char *build_id; /* lower-case hex */
    guint64 size;         /* with `crc`, the identity of a file that has no build id */
    guint32 crc;
    const char *source;  /* where on the robot to fetch it, if not at `path` */
    const char *held;    /* where the recorder keeps it open until the host has fetched it */
    guint64 text_offset; /* of its longest executable section in the robot's file, or 0 */
    VpNamesQuality quality;
    const char *code_file;  /* on this computer: the file with its code */
    const char *debug_file; /* and the one that gave its names */
    const char *remarks;    /* why other files were refused, and oddities; one a line */
    guint64 built_unix_ns;  /* when the older of those two files was written, or 0 */
} VpBinary;

typedef enum {
    VP_FUNCTION_UNNAMED = 1 << 0, /* the name is made up: library+offset */
    VP_FUNCTION_LABEL = 1 << 1,   /* no code: the root of unfinished stacks, or [unsampled] */
    VP_FUNCTION_FOLDED = 1 << 2,  /* the code of several, and nothing tells which was called */
} VpFunctionFlags;

/* Identified by its binary, raw name and origin, so inlined copies share one function.
 * vp_profile_finish() tags the names of those that only the origin tells apart: "f [audio.c]". */
typedef struct {
    const char *name;     /* demangled */
    const char *raw_name; /* as in the symbol table; NULL on input means `name` */
    guint32 binary;       /* never VP_NONE */
    guint32 flags;
    guint64 file_offset; /* of its first instruction, or 0 where unknown or only inlined */
    const char *file;    /* where it is declared, as the compiler named it */
    guint32 line;
    /* For a name that need not be unique, as a static function's: the source file, and within that
     * the line or the function's rank among its namesakes. In the kernel, only its address. */
    const char *origin_file;
    guint64 origin_order;
    const char *plain_name; /* the names without the tag; ignored on input */
    const char *plain_raw_name;
} VpFunction;

typedef enum {
    VP_FRAME_INLINED = 1 << 0,    /* inlined into its parent, whose address it shares */
    VP_FRAME_AFTER_CALL = 1 << 1, /* the address is a return address */
    VP_FRAME_THUMB = 1 << 2,
} VpFrameFlags;

/* A place in a function. */
typedef struct {
    guint32 function;
    guint32 flags;
    guint64 file_offset; /* a runtime address where the binary is no file; 0 if unknown */
    guint64 elf_vaddr;   /* equal to file_offset where the file's layout is unknown */
    const char *file;
    guint32 line;    /* 0 if unknown */
    guint32 variant; /* which of the functions that folded or generated code can mean, or 0 */
} VpFrame;

/* A frame with all its callers. A parent's id is lower than its children's. vp_profile_finish()
 * renumbers the stacks depth first, so that all that grow from one follow it directly. */
typedef struct {
    guint32 parent;
    guint32 frame;
} VpStack;

/* What views need of a stack's frame. Beside the stacks, it spares them a cache miss for each. */
typedef struct {
    guint32 function : 31;
    guint32 inlined : 1;
} VpCall;

/* Stands for all samples and blocks of one thread with one stack. */
typedef struct {
    guint32 thread;
    guint32 stack;
} VpSampleGroup;

typedef struct {
    guint64 from_ns; /* inclusive */
    guint64 to_ns;   /* exclusive */
} VpInterval;

/* One run of a zone or tick. */
typedef struct {
    guint64 start_ns;
    guint64 duration_ns;
    guint64 cpu_ns; /* of a CPU-timed kind */
    guint32 kind;
    guint32 thread; /* one of the entries with its tid */
    guint16 depth;
    guint16 flags; /* enum vp_run_flag */
    guint32 beat;  /* of a tick, or VP_NONE; vp_profile_finish() sets it */
} VpZone;

typedef struct {
    VP_TABLE(VpEvent) events;
    VP_TABLE(VpThread) threads;
    VP_TABLE(VpBinary) binaries;
    VP_TABLE(VpFunction) functions;
    VP_TABLE(VpFrame) frames;
    VP_TABLE(VpStack) stacks;
    VP_TABLE(VpSample) samples; /* by time, once finished */
    VP_TABLE(VpBlock) blocks;   /* by birth, once finished */
    VP_TABLE(VpLoss) losses;
    VP_TABLE(VpBalance) balances;
    VP_TABLE(VpTrack) tracks;
    VP_TABLE(VpReading) readings; /* by time, once finished */
    VP_TABLE(VpZoneKind) zone_kinds;
    VP_TABLE(VpZone) zones; /* by start and depth, once finished */
    VP_TABLE(VpZoneWatch) zone_watches;
    VP_TABLE(VpNotice) notices;
    VP_TABLE(VpSourceStamp) source_stamps;
    VP_TABLE(VpTrigger) triggers; /* of a watch's catch */
    VP_TABLE(VpReason) reasons;
    VP_TABLE(VpPause) pauses;        /* by start, once finished */
    VP_TABLE(VpTurn) turns;          /* by core, then by start, once finished */
    VP_TABLE(VpHold) holds;          /* by time, once finished */
    VP_TABLE(VpPriority) priorities; /* by time, once finished */

    /* By stack, once finished. */
    guint32 *stack_ends; /* the first later id that does not grow from it */
    VpCall *calls;

    /* Once finished. */
    VP_TABLE(VpSampleGroup) groups; /* by thread, then by stack */
    guint32 *first_names;   /* by thread: the first entry with its tid, or itself if it has none */
    guint32 *sample_groups; /* by sample, and then by block */
    VP_TABLE(VpSpell) spells; /* by the first name of their thread, then by start */
    VP_TABLE(VpLoop) loops;
    VP_TABLE(VpBeat) beats; /* by loop, then by start */

    /* The span, set by vp_profile_finish(). Both are 0 where the file has no times. */
    guint64 start_ns;
    guint64 end_ns;
    gboolean has_placed_unsampled; /* as an export has: its unsampled cost was laid out before */

    struct VpProfileIndex *index; /* private */
} VpProfile;

VpProfile *vp_profile_new(void);
VpProfile *vp_profile_ref(const VpProfile *profile);
void vp_profile_unref(VpProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpProfile, vp_profile_unref)

/* These copy their argument and its strings, which may be NULL; bytes that are no UTF-8 become
 * U+FFFD. Those that return an id return the existing one for a thread, function, frame, stack or
 * zone kind that the profile already has. */
guint32 vp_profile_add_event(VpProfile *profile, const VpEvent *event);
guint32 vp_profile_add_thread(VpProfile *profile, const VpThread *thread);
guint32 vp_profile_add_binary(VpProfile *profile, const VpBinary *binary);
guint32 vp_profile_add_function(VpProfile *profile, const VpFunction *function);
guint32 vp_profile_add_frame(VpProfile *profile, const VpFrame *frame);
guint32 vp_profile_add_stack(VpProfile *profile, guint32 parent, guint32 frame);
guint32 vp_profile_add_track(VpProfile *profile, const VpTrack *track);
guint32 vp_profile_add_zone_kind(VpProfile *profile, const VpZoneKind *kind);
guint32 vp_profile_add_reason(VpProfile *profile, const VpReason *reason);
void vp_profile_add_sample(VpProfile *profile, const VpSample *sample);
/* One that was born before the "start_ns" of the info is older than the profile. */
void vp_profile_add_block(VpProfile *profile, const VpBlock *block);
void vp_profile_add_loss(VpProfile *profile, const VpLoss *loss);
void vp_profile_add_reading(VpProfile *profile, const VpReading *reading);
void vp_profile_add_zone(VpProfile *profile, const VpZone *zone);
void vp_profile_add_source_stamp(VpProfile *profile, const VpSourceStamp *stamp);
void vp_profile_add_trigger(VpProfile *profile, const VpTrigger *trigger);
void vp_profile_add_notice(VpProfile *profile, enum vp_notice_level level, const char *code,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);
const char *vp_profile_intern(VpProfile *profile, const char *text);

/* The id of a binary known by its path and kind alone, added if new. */
guint32 vp_profile_binary_for_path(VpProfile *profile, const char *path, enum vp_binary_kind kind);
/* The stack that is the labelled root of all unfinished stacks. */
guint32 vp_profile_unfinished_root(VpProfile *profile);
/* A stack of one "[unknown]" frame, for a sample that has no frame. */
guint32 vp_profile_unknown_stack(VpProfile *profile);
/* A stack of one "[unsampled]" frame, for cost that no sample stands for. Its samples have the
 * count 0 and the end VP_WALK_UNSAMPLED, and each holds at most 10 ms of the recording. The frame
 * has a binary of the same name to itself, so that nothing takes it for code without names. */
guint32 vp_profile_unsampled_stack(VpProfile *profile);
#define VP_UNSAMPLED_LABEL "[unsampled]"
#define VP_UNSAMPLED_MEANING "Cost that the kernel counted, but that no sample stands for"
#define VP_UNFINISHED_LABEL "[unfinished stack]"
#define VP_UNKNOWN_NAME "[unknown]"

gboolean vp_profile_has_notice(const VpProfile *profile, const char *code);

/* Facts about the whole recording, under the INFO keys of docs/vprof-format.md and "format". */
void vp_profile_set_info(VpProfile *profile, const char *key, const char *value);
void vp_profile_set_info_number(VpProfile *profile, const char *key, guint64 value);
/* NULL if absent. */
const char *vp_profile_get_info(const VpProfile *profile, const char *key);
/* FALSE if absent or no number. */
gboolean vp_profile_get_info_number(const VpProfile *profile, const char *key, guint64 *value);
/* Sorted and NULL-terminated. Free the array with g_free(), not the keys. */
const char **vp_profile_list_info(const VpProfile *profile);

void vp_profile_finish(VpProfile *profile);

/* A new, unfinished profile with all of `profile` but its functions, frames and stacks, and the
 * samples that a reader keeps beside the blocks. The caller gives each sample and block its stack.
 */
VpProfile *vp_profile_copy_without_stacks(const VpProfile *profile);

/* The first event of points that has samples, which is never one of the heap. */
guint32 vp_profile_default_event(const VpProfile *profile);
/* The event that stands for the threads' waits: the first that lasts, or VP_NONE. */
guint32 vp_profile_wait_event(const VpProfile *profile);

/* A nameless count for an id that is none of the profile's, which may have no event at all. */
const VpEvent *vp_profile_event(const VpProfile *profile, guint32 event);
/* NULL for a profile that has none. */
const VpBalance *vp_balance_of_event(const VpProfile *profile, guint32 event);

static inline gboolean vp_profile_has_samples(const VpProfile *profile)
{
    return profile->samples.len || profile->blocks.len;
}

static inline guint32 vp_profile_block_group(const VpProfile *profile, guint32 block)
{
    return profile->sample_groups[profile->samples.len + block];
}

/* Whether a walk is known to have stopped short of the outermost frame. */
static inline gboolean vp_walk_is_unfinished(enum vp_walk_end end)
{
    return end != VP_WALK_WHOLE && end != VP_WALK_UNCHECKED && end != VP_WALK_UNSAMPLED;
}

static inline gboolean vp_sample_is_unfinished(const VpSample *sample)
{
    return vp_walk_is_unfinished(sample->end);
}

/* Whether it starts at its time and lasts its period. See vp-interval-layout.c. */
static inline gboolean vp_profile_sample_lasts(const VpProfile *profile, const VpSample *sample)
{
    return vp_event_lasts(&profile->events.at[sample->event]);
}

static inline gboolean vp_function_is_unsampled(const VpFunction *function)
{
    return function->flags & VP_FUNCTION_LABEL && g_str_equal(function->name, VP_UNSAMPLED_LABEL);
}

static inline const VpFrame *vp_profile_stack_frame(const VpProfile *profile, guint32 stack)
{
    return &profile->frames.at[profile->stacks.at[stack].frame];
}

static inline const VpFunction *vp_profile_stack_function(const VpProfile *profile, guint32 stack)
{
    return &profile->functions.at[profile->calls[stack].function];
}

static inline gboolean vp_profile_function_is_kernel(const VpProfile *profile, guint32 function)
{
    return profile->binaries.at[profile->functions.at[function].binary].kind == VP_BINARY_KERNEL;
}

/* All zero for a run that is no tick of a loop. */
static inline VpBeat vp_profile_zone_beat(const VpProfile *profile, const VpZone *zone)
{
    return zone->beat < profile->beats.len ? profile->beats.at[zone->beat] : (VpBeat){0};
}

/* By how much it took longer than its budget. */
static inline guint64 vp_profile_zone_overrun(const VpProfile *profile, const VpZone *zone)
{
    guint64 budget_ns = profile->zone_kinds.at[zone->kind].budget_ns;
    return budget_ns ? zone->duration_ns - MIN(zone->duration_ns, budget_ns) : 0;
}

/* A tick is late if it overran, if it started late, or if its loop stalled after it. */
static inline gboolean vp_profile_zone_is_late(const VpProfile *profile, const VpZone *zone)
{
    VpBeat beat = vp_profile_zone_beat(profile, zone);
    return vp_profile_zone_overrun(profile, zone) || beat.delay_ns || beat.flags & VP_BEAT_STALLED;
}

/* The run, from when it was due if it started late, and with the stall after it if there is one. */
static inline VpInterval vp_profile_zone_reach(const VpProfile *profile, const VpZone *zone)
{
    VpBeat beat = vp_profile_zone_beat(profile, zone);
    guint64 length_ns = beat.flags & VP_BEAT_STALLED ? beat.gap_ns : zone->duration_ns;
    return (VpInterval){zone->start_ns - beat.delay_ns, zone->start_ns + length_ns};
}
