#include "vp-columns.h"

#include "vp-text.h"

enum {
    GAP = 2
};

struct VpColumns {
    char *alignments;
    guint count;
    glong *widths;
    GPtrArray *cells;
};

static void add_cell(VpColumns *columns, const char *text)
{
    char *cell = vp_text_printable(text);
    glong *width = &columns->widths[columns->cells->len % columns->count];
    *width = MAX(*width, g_utf8_strlen(cell, -1));
    g_ptr_array_add(columns->cells, cell);
}

VpColumns *vp_columns_new(const char *alignments, const char *headings)
{
    VpColumns *columns = g_new(VpColumns, 1);
    columns->alignments = g_strdup(alignments);
    columns->count = strlen(alignments);
    columns->widths = g_new0(glong, columns->count);
    columns->cells = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) cells = g_strsplit(headings, "|", -1);
    for (char **cell = cells; *cell; cell++)
        add_cell(columns, *cell);
    return columns;
}

void vp_columns_free(VpColumns *columns)
{
    g_ptr_array_unref(columns->cells);
    g_free(columns->widths);
    g_free(columns->alignments);
    g_free(columns);
}

void vp_columns_add(VpColumns *columns, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *rest = text;
    for (const char *bar = format; (bar = strchr(bar, '|')); bar++)
        add_cell(columns, strsep(&rest, "|"));
    add_cell(columns, rest);
}

void vp_columns_append_row(const VpColumns *columns, guint row, GString *out)
{
    int owed = 0; /* spaces, which the end of a line goes without */
    for (guint i = 0; i < columns->count; i++) {
        const char *cell = columns->cells->pdata[row * columns->count + i];
        int padding = (int)(columns->widths[i] - g_utf8_strlen(cell, -1));
        gboolean right = columns->alignments[i] == 'r';
        owed += right ? padding : 0;
        if (*cell) {
            g_string_append_printf(out, "%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += (right ? 0 : padding) + GAP;
    }
    g_string_append_c(out, '\n');
}

void vp_columns_append(const VpColumns *columns, GString *out)
{
    for (guint row = 0; row < columns->cells->len / columns->count; row++)
        vp_columns_append_row(columns, row, out);
}

void vp_append_line(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = vp_text_printable(text);
    g_string_append(out, printable);
    g_string_append_c(out, '\n');
}
