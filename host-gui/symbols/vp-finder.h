/* Finds a recording's binaries on this computer, by identity. Any thread may use a finder. */
#pragma once

#include "vp-image.h"

#include <gio/gio.h>

/* What a recording says of a binary. It is identified by its build id, else by its size and CRC-32,
 * else (size 0) not at all: then only a file at `path` in a symbol folder is taken, unverified. */
typedef struct {
    const char *path;     /* on the robot; "[kernel.kallsyms]" finds a vmlinux */
    const char *build_id; /* hex, NULL or empty; may be padded or cut to 20 bytes, as perf does */
    guint64 size;
    guint32 crc;
    enum vp_arch arch;     /* may be unknown */
    gboolean may_be_local; /* without an identity, this computer's file at `path` will do too */
    guint64 text_offset;   /* of its longest executable section, or 0; prelink may move that */
} VpIdentity;

typedef struct VpFinder VpFinder;

/* Searches `folders`, which may be NULL, before the usual places. Reads nothing yet. */
VpFinder *vp_finder_new(const char *const *folders);
VpFinder *vp_finder_ref(VpFinder *finder);
void vp_finder_unref(VpFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpFinder, vp_finder_unref)

/* Before any search. Without an identity, a file of this computer that was written after that time
 * cannot be the one that ran. */
void vp_finder_set_recorded_by(VpFinder *finder, guint64 unix_ns);

/* A new image from the best files that match, or NULL. Appends a line to `remarks`, unless that is
 * NULL, for each file that was refused. May scan folders and ask debuginfod. */
VpImage *vp_finder_open(VpFinder *finder, const VpIdentity *identity, GString *remarks,
                        GCancellable *cancellable);

/* Whether a file with the binary's code is here, so that it need not be pulled. No network. */
gboolean vp_finder_has_code(VpFinder *finder, const VpIdentity *identity,
                            GCancellable *cancellable);

/* Whether the files that a search gave still match, as a rebuild may have replaced them since.
 * Either path may be empty. */
gboolean vp_finder_files_match(const VpIdentity *identity, const char *code_path,
                               const char *debug_path);
