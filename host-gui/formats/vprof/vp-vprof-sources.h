/* What a recording keeps of the source files that it hit: no text, but checksums and dates. */
#pragma once

#include "vp-vprof-reader.h"
#include "vp-vprof-writer.h"

/* Reads those files. `binary_numbers` are the stream's, by id; NULL where they are the ids. */
void vp_vprof_write_sources(VpVprofWriter *writer, const VpProfile *profile,
                            const guint32 *binary_numbers);
void vp_vprof_decode_source(VpVprofReader *reader, struct vp_reader *payload);
