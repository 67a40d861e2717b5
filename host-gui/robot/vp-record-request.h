/* What to record, and how the recorder is told. */
#pragma once

#include "vp-option-table.h"

#include <glib.h>

typedef struct vp_record_request VpRecordRequest;

/* The recorder's arguments. */
GStrv vp_record_request_to_args(const VpRecordRequest *request);
