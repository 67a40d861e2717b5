shared_sources += files(
  'vp-chunk.c',
  'vp-crc32.c',
  'vp-skeleton-writer.c',
)
