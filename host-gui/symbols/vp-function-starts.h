/* Where functions start in code that neither symbols nor tables describe. */
#pragma once

#include "vp-elf-file.h"

typedef struct VpFunctionStarts VpFunctionStarts;

/* Borrows the file, and reads nothing yet. */
VpFunctionStarts *vp_function_starts_new(const VpElfFile *code);
void vp_function_starts_free(VpFunctionStarts *starts);

/* Narrows a span, which may hold several functions, to the one around an offset. */
void vp_function_starts_narrow(VpFunctionStarts *starts, guint64 file_offset,
                               struct vp_function_span *span);
