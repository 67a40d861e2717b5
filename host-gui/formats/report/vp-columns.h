/* A table for a terminal. Cells may hold any text: control characters are made visible. */
#pragma once

#include <glib.h>

typedef struct VpColumns VpColumns;

/* `alignments` has a letter for each column: 'l' or 'r'. */
VpColumns *vp_columns_new(const char *alignments);
void vp_columns_free(VpColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpColumns, vp_columns_free)

/* The next cell, row by row. */
void vp_columns_add(VpColumns *columns, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Several cells, such as headings, separated by '|'. */
void vp_columns_add_list(VpColumns *columns, const char *cells);

void vp_columns_append_row(const VpColumns *columns, guint row, GString *out);
void vp_columns_append(const VpColumns *columns, GString *out);

/* Appends a line in which control characters are made visible. */
void vp_append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
