/* How much one profile may hold: far above real use, and low enough that every id and count
 * fits. An importer refuses what goes past one, and names it. See also vp-memory.h. */
#pragma once

enum {
    VP_MAX_SAMPLES = 50 * 1000 * 1000,  /* likewise readings, zones and losses */
    VP_MAX_ACCOUNTS = 10 * 1000 * 1000, /* of a thread or core, for an event and a second */
    VP_MAX_STACKS = 50 * 1000 * 1000,
    VP_MAX_BONES = 500 * 1000 * 1000, /* the words that are kept of unfinished stacks */
    VP_MAX_STACK_DEPTH = 16 * 1024,
    VP_MAX_THREADS = 1000 * 1000, /* likewise binaries, tracks and kinds of zones */
    VP_MAX_MAPPINGS = 4 * 1000 * 1000,
    VP_MAX_EVENTS = 4096,
    VP_MAX_NAME_LENGTH = 1024 * 1024,
    VP_MAX_TEXT_BYTES = 1024 * 1024 * 1024, /* of all names together */
    VP_MAX_LINE_LENGTH = 16 * 1024 * 1024,  /* of a text format; a folded line is a whole stack */
    VP_MAX_GIB_IN_MEMORY = 2,               /* of a pipe or an unpacked gzip file */
    VP_MAX_GIB_STREAMED = 64,               /* of the unpacked records of a perf.data */
};
