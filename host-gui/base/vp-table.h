/* A growing array that, unlike GArray, keeps its element's type. Starts zeroed; free `at`. */
#pragma once

#include <glib.h>

#define VP_TABLE(Type)                                                                             \
    struct {                                                                                       \
        Type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        guint32 len;                                                                               \
        guint32 capacity;                                                                          \
    }

static inline gpointer vp_table_make_room(gpointer at, guint32 len, guint32 *capacity, gsize size)
{
    if (len < *capacity)
        return at;
    if (len >= G_MAXUINT32 / 2)
        g_error("a table has reached %u entries", len);
    *capacity = MAX(len * 2, 16);
    return g_realloc_n(at, *capacity, size);
}

/* Appends `value`, which must not lie in the table, and gives its index. */
#define vp_table_add(table, value)                                                                 \
    ((table).at =                                                                                  \
         vp_table_make_room((table).at, (table).len, &(table).capacity, sizeof *(table).at),       \
     (table).at[(table).len] = (value), (table).len++)

/* Negative, zero or positive, for sorting numbers of any width. */
#define VP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* value * part / whole, or a little less. */
static inline guint64 vp_scale(guint64 value, guint64 part, guint64 whole)
{
    guint64 product;
    for (; !g_uint64_checked_mul(&product, value, part); part /= 2)
        whole -= whole / 2;
    return product / whole;
}
