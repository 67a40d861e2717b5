#include "vp-lines.h"

#include "vp-limits.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void skip_mark(VpLines *lines)
{
    if (vp_slice_starts(lines->rest, BYTE_ORDER_MARK))
        lines->rest.at += strlen(BYTE_ORDER_MARK);
}

VpLines vp_lines_make(struct vp_reader bytes)
{
    VpLines lines = {{(const char *)bytes.at, (const char *)bytes.end}};
    skip_mark(&lines);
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
    skip_mark(lines);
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
    if (memchr(line->at, '\r', vp_slice_length(*line)))
        return vp_input_fail(input, VP_LINES_CR_ALONE);
    /* A crash can leave zeros at the end, which count as a cut. */
    if (!lines->unended && memchr(line->at, 0, vp_slice_length(*line)))
        return vp_input_fail(input, "a zero byte shows that the text is damaged");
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
