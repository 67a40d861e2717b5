/* The chunks of a .vprof stream. vp-codec.h reads their payloads. */
#pragma once

#include "vp-buffer.h"
#include "vp-reader.h"

enum {
    VP_FORMAT_VERSION = 1,
    VP_CHUNK_HEADER_SIZE = 16,
    VP_CHUNK_MAX_PAYLOAD = 16 << 20,
};

enum vp_chunk_type {
    VP_CHUNK_START = 1,
    VP_CHUNK_END = 2,
    VP_CHUNK_INFO = 3,
    VP_CHUNK_NOTICE = 4,
    VP_CHUNK_EVENTS = 5,
    VP_CHUNK_BINARIES = 6,
    VP_CHUNK_BINARY_BYTES = 7,
    VP_CHUNK_SPACES = 8,
    VP_CHUNK_THREADS = 9,
    VP_CHUNK_NODES = 10,
    VP_CHUNK_RESET = 11,
    VP_CHUNK_SAMPLES = 12,
    VP_CHUNK_STACKS = 13,
    VP_CHUNK_LOSSES = 14,
    VP_CHUNK_SYMBOLS = 15,
    VP_CHUNK_TRACKS = 16,
    VP_CHUNK_READINGS = 17,
    VP_CHUNK_ZONE_KINDS = 18,
    VP_CHUNK_ZONES = 19,
    VP_CHUNK_PROCESSES = 20,
    VP_CHUNK_WALKS = 21,
    VP_CHUNK_NAMES = 22,
    VP_CHUNK_ACCOUNTS = 23,
    VP_CHUNK_BALANCES = 24,
    VP_CHUNK_LAYOUTS = 25,
    VP_CHUNK_ORIGINS = 26,
    VP_CHUNK_CALLEES = 27,
    VP_CHUNK_PERF_MAP = 28,
    VP_CHUNK_HELD = 29,
    VP_CHUNK_SKELETONS = 30,
    VP_CHUNK_CUT_ZONES = 31,
    VP_CHUNK_ZONE_WATCHES = 32,
    VP_CHUNK_SOURCES = 33,
    VP_CHUNK_UNITS = 34,
    VP_CHUNK_SEGMENT = 35,
    VP_CHUNK_APPENDIX = 36,
    VP_CHUNK_REASONS = 37,
    VP_CHUNK_PAUSES = 38,
    VP_CHUNK_TURNS = 39,
    VP_CHUNK_HOLDS = 40,
    VP_CHUNK_PRIORITIES = 41,
    VP_CHUNK_TRIGGERS = 42,
    VP_CHUNK_BLOCKS = 43,
    VP_CHUNK_FREES = 44,
    VP_CHUNK_TYPE_END
};

struct vp_chunk {
    uint32_t type;
    struct vp_reader payload;
};

void vp_chunk_write(struct vp_buffer *buffer, enum vp_chunk_type type, const void *payload,
                    size_t size);

/* Takes the next intact chunk from `stream`. False when only the start of one, or nothing, is left;
 * that rest stays in `stream`, to be tried again with more bytes behind it. Bytes that belong to no
 * intact chunk are consumed, and appended to `stray` unless that is NULL. */
bool vp_chunk_next(struct vp_reader *stream, struct vp_chunk *chunk, struct vp_buffer *stray);

/* Likewise of whole chunks that this process has written, which need no check. */
bool vp_chunk_next_own(struct vp_reader *stream, struct vp_chunk *chunk);

/* Whether stray bytes hold the start of a chunk, which was then damaged. */
bool vp_chunk_has_magic(const uint8_t *bytes, size_t size);
