shared_sources += files(
  'vp-chunk-writer.c',
  'vp-chunk.c',
  'vp-codec.c',
  'vp-crc32.c',
  'vp-skeleton-writer.c',
)
