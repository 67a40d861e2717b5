/* What is known of the heap as a list's rows: the verdict and its warnings, who holds memory, who
 * allocates in ticks, and who frees at once. Frozen once made. Its texts are printable. */
#pragma once

#include "vp-leaks.h"

enum {
    VP_MEMORY_FIGURES = 3
};

typedef enum {
    VP_MEMORY_ROW_VERDICT,
    VP_MEMORY_ROW_WARNING,
    VP_MEMORY_ROW_HEADING, /* its figures name those of the rows below */
    VP_MEMORY_ROW_SUMMARY,
    VP_MEMORY_ROW_LEAK,
    VP_MEMORY_ROW_PLACE, /* any other that allocates */
} VpMemoryRowKind;

typedef struct {
    VpMemoryRowKind kind;
    const char *tag; /* "Leak", "Cache"; may be NULL */
    char *text;
    char *notes;                      /* one a line; may be NULL */
    char *figures[VP_MEMORY_FIGURES]; /* each may be NULL */
    VpHeapMeasure measure;            /* the event that shows it; none if it has no stack */
    guint32 stack;
} VpMemoryRow;

typedef struct {
    VpLeaks *leaks;
    VP_TABLE(VpMemoryRow) rows;
} VpMemoryRows;

/* Both are NULL for a profile that was not recorded with the heap. The first has only the rows up
 * to who holds memory. */
VpMemoryRows *vp_memory_rows_new_verdict(const VpSelection *selection);
VpMemoryRows *vp_memory_rows_new(const VpSelection *selection);
void vp_memory_rows_free(VpMemoryRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpMemoryRows, vp_memory_rows_free)

/* On one line; may be empty. */
char *vp_memory_rows_word_warnings(const VpMemoryRows *rows);
guint vp_memory_rows_count(const VpMemoryRows *rows, VpMemoryRowKind kind);
/* The chief leak, else the chief growth that may be one, or NULL. */
const VpMemoryRow *vp_memory_rows_suspect(const VpMemoryRows *rows);
