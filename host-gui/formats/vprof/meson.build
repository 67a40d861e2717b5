formats_sources += files(
  'vp-vprof-accounts.c',
  'vp-vprof-chunks.c',
  'vp-vprof-export.c',
  'vp-vprof-file.c',
  'vp-vprof-names.c',
  'vp-vprof-places.c',
  'vp-vprof-reader.c',
  'vp-vprof-samples.c',
  'vp-vprof-writer.c',
  'vp-vprof-zones.c',
)
