#include "vp-lines.h"

#include "vp-limits.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

VpLines vp_lines_make(struct vp_reader bytes)
{
    VpLines lines = {{(const char *)bytes.at, (const char *)bytes.end}};
    if (vp_slice_starts(lines.rest, BYTE_ORDER_MARK))
        lines.rest.at += strlen(BYTE_ORDER_MARK);
    return lines;
}

gboolean vp_lines_next(VpLines *lines, VpSlice *line)
{
    if (vp_slice_is_empty(lines->rest))
        return FALSE;
    const char *newline = memchr(lines->rest.at, '\n', vp_slice_length(lines->rest));
    *line = (VpSlice){lines->rest.at, newline ? newline : lines->rest.end};
    lines->rest.at = newline ? newline + 1 : lines->rest.end;
    lines->unended = !newline;
    while (vp_slice_drop(line, "\r"))
        continue;
    return TRUE;
}

gboolean vp_lines_read(VpLines *lines, VpInput *input, VpSlice *line)
{
    if (!vp_lines_next(lines, line))
        return FALSE;
    input->line++;
    input->offset = (guint64)((const guint8 *)line->at - input->bytes.at);
    if (lines->unended && vp_slice_find(*line, "\r"))
        return vp_input_fail(input, "lines end in CR alone; convert them to LF or CRLF");
    return vp_input_within(input, vp_slice_length(*line), VP_MAX_LINE_LENGTH, "bytes in a line") &&
           vp_input_advance(input, vp_slice_length(*line) + 1);
}

gboolean vp_lines_next_content(VpLines *lines, VpSlice *line)
{
    while (vp_lines_next(lines, line)) {
        if (memchr(line->at, 0, vp_slice_length(*line)))
            return FALSE;
        if (!vp_slice_is_empty(vp_slice_trim(*line)) && *line->at != '#')
            return TRUE;
    }
    return FALSE;
}
