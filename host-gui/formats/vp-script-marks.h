/* What our perf script text has and perf's own has not. */
#pragma once

/* The period of an entry that is no sample. stackcollapse-perf.pl would take a plain 0 for 1. */
#define VP_SCRIPT_SPACER_PERIOD "00"

/* For a space in a binary's path, where speedscope would drop the frame. */
#define VP_SCRIPT_SPACE "\u2420"
