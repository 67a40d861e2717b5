formats_sources += files(
  'vp-command-line.c',
  'vp-skeletons.c',
  'vp-vprof-accounts.c',
  'vp-vprof-chunks.c',
  'vp-vprof-copy.c',
  'vp-vprof-export.c',
  'vp-vprof-file.c',
  'vp-vprof-names.c',
  'vp-vprof-places.c',
  'vp-vprof-reader.c',
  'vp-vprof-samples.c',
<<<<<<< Updated upstream
  'vp-vprof-walks.c',
=======
  'vp-vprof-sources.c',
>>>>>>> Stashed changes
  'vp-vprof-writer.c',
  'vp-vprof-zones.c',
)
