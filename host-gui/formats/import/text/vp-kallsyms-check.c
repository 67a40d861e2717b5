#include "vp-kallsyms-check.h"

#include "vp-error.h"
#include "vp-lines.h"

/* "ADDRESS TYPE NAME", or without an address as nm and a kernel that hides them have it. */
static gboolean read_symbol(VpSlice line, guint64 *address)
{
    VpSlice rest = line, first = vp_slice_take_word(&rest);
    if (vp_slice_is(first, "(null)") || (vp_slice_length(first) == 1 && first.at > line.at))
        return TRUE;
    VpSlice type = vp_slice_take_word(&rest), name = vp_slice_take_word(&rest);
    return first.at == line.at && vp_slice_to_number(first, 16, address) &&
           !vp_slice_is_empty(name) && name.at == first.end + strlen(" T ") && *first.end == ' ' &&
           *type.end == ' ';
}

gboolean vp_kallsyms_check(GBytes *kallsyms, gboolean *has_addresses, GError **error)
{
    VpLines lines =
        vp_lines_make(vp_reader_make(g_bytes_get_data(kallsyms, NULL), g_bytes_get_size(kallsyms)));
    VpSlice line;
    *has_addresses = FALSE;
    for (guint64 number = 1; vp_lines_next(&lines, &line); number++) {
        guint64 address = 0;
        const char *problem = vp_slice_find(line, "\r") ? VP_LINES_CR_ALONE : NULL;
        if (!problem && !vp_slice_is_empty(vp_slice_trim(line)) && *line.at != '#' &&
            !read_symbol(line, &address))
            problem = "a symbol must be ADDRESS TYPE NAME, one space apart, as in /proc/kallsyms";
        if (problem)
            return vp_fail(error, G_IO_ERROR_INVALID_DATA,
                           "in the --kallsyms file at line %" G_GUINT64_FORMAT ", %s", number,
                           problem);
        *has_addresses |= address != 0;
    }
    return TRUE;
}
