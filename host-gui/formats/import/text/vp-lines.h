/* The lines of a text format, ended by LF or CRLF. Each may begin with a byte order mark, as
 * where files were joined. */
#pragma once

#include "vp-input.h"
#include "vp-slice.h"

typedef struct {
    VpSlice rest;
    gboolean unended; /* the line last given is the last, and has no line end */
} VpLines;

#define VP_LINES_CR_ALONE "lines end in CR alone; convert them to LF or CRLF"

VpLines vp_lines_make(struct vp_reader bytes);
gboolean vp_lines_next(VpLines *lines, VpSlice *line);
/* Likewise, and keeps the input's place, progress and limits. FALSE also once it has failed. */
gboolean vp_lines_read(VpLines *lines, VpInput *input, VpSlice *line);

/* For recognisers: the next line that is neither blank nor a comment. FALSE if there is none, or if
 * the bytes are evidently no text. */
gboolean vp_lines_next_content(VpLines *lines, VpSlice *line);
