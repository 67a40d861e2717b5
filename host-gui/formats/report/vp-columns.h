/* A table for a terminal. Cells may hold any text: control characters are made visible. */
#pragma once

#include <glib.h>

typedef struct VpColumns VpColumns;

/* `alignments` has a letter for each column: 'l' or 'r'. `headings` are the first cells, with '|'
 * between them; it may be empty. */
VpColumns *vp_columns_new(const char *alignments, const char *headings);
void vp_columns_free(VpColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpColumns, vp_columns_free)

/* The next cells, row by row. A '|' in the format ends a cell, so only the last cell of a call may
 * hold foreign text. */
void vp_columns_add(VpColumns *columns, const char *format, ...) G_GNUC_PRINTF(2, 3);

void vp_columns_append_row(const VpColumns *columns, guint row, GString *out);
void vp_columns_append(const VpColumns *columns, GString *out);

/* Appends a line in which control characters are made visible. */
void vp_append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
