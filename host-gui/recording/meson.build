recording_sources = files(
  'vp-binary-puller.c',
  'vp-catch-collect.c',
  'vp-catch-list.c',
  'vp-command-text.c',
  'vp-document.c',
  'vp-fetch.c',
  'vp-intake.c',
  'vp-kept.c',
  'vp-pump.c',
  'vp-record-job.c',
  'vp-sampling.c',
  'vp-spool.c',
  'vp-watch-job.c',
  'vp-worth.c',
)
recording_deps = [formats_dep, robot_dep]
