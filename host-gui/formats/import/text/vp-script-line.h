/* One line of `perf script`, with any choice of its columns. A sample starts with
 *
 *     comm [pid/]tid [cpu] misc date seconds: period event: fields address symbol+0x0 (binary)
 *
 * and its frames follow, unless it has only the one on that line. */
#pragma once

#include "vp-slice.h"

typedef enum {
    VP_COLUMN_TID = 1 << 0,
    VP_COLUMN_TIME = 1 << 1,
    VP_COLUMN_PERIOD = 1 << 2,
    VP_COLUMN_EVENT = 1 << 3,
    VP_COLUMN_FRAME = 1 << 4,
} VpColumns;

typedef struct {
    guint columns; /* those that the line has */
    VpSlice comm;
    gint32 pid; /* -1 if absent */
    gint32 tid;
    guint16 cpu;
    guint64 time_ns;
    guint64 period;
    gboolean is_spacer; /* one of our own exports' entries that are no samples */
    VpSlice event;
    VpSlice frame;
} VpHeading;

/* `first` is the file's first heading, or NULL. It tells whether a number ends the thread's name or
 * is its id. */
VpHeading vp_heading_parse(VpSlice line, const VpHeading *first);

typedef struct {
    guint64 address;
    guint64 function_address; /* 0 if unknown */
    VpSlice symbol;
    VpSlice binary;
    gboolean inlined;
} VpFrameLine;

/* FALSE if it starts with no address. */
gboolean vp_frame_line_parse(VpSlice text, VpFrameLine *frame);

typedef struct {
    VpSlice file; /* empty if unknown */
    guint32 line;
    gboolean inlined;
} VpSourceLine;

/* What -F +srcline puts under a frame. FALSE if it is no such line. */
gboolean vp_source_line_parse(VpSlice text, VpSourceLine *source);
