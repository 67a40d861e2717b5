/* The address spaces of all processes, over time. Changes come in time order for each process;
 * questions may be about any time. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 runtime_start;
    guint64 runtime_end;
    guint64 file_offset;
    guint64 time_ns;
    guint32 binary;
} VpMapping;

typedef struct VpSpaces VpSpaces;

VpSpaces *vp_spaces_new(void);
void vp_spaces_free(VpSpaces *spaces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpSpaces, vp_spaces_free)

/* Replaces whatever the new mapping overlaps, from its time on. */
void vp_spaces_map(VpSpaces *spaces, gint32 pid, const VpMapping *mapping);
void vp_spaces_fork(VpSpaces *spaces, gint32 pid, guint64 time_ns, gint32 parent_pid);
void vp_spaces_exec(VpSpaces *spaces, gint32 pid, guint64 time_ns);

/* A process from its fork or exec to the next with its pid. */
typedef struct VpLife {
    gint32 pid;
    guint64 start_ns;
    guint64 end_ns;
    const struct VpLife *parent; /* whose mappings it inherited at start_ns; NULL after an exec */
} VpLife;

VpLife vp_spaces_life(VpSpaces *spaces, gint32 pid, guint64 time_ns);

/* The mapping that held the address at that time, cut to the part that no other had replaced. */
gboolean vp_spaces_find(VpSpaces *spaces, gint32 pid, guint64 time_ns, guint64 runtime_addr,
                        VpMapping *found);
