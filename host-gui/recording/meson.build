recording_sources = files(
  'vp-binary-puller.c',
  'vp-command-text.c',
  'vp-document.c',
  'vp-fetch.c',
  'vp-intake.c',
  'vp-kept.c',
  'vp-pump.c',
  'vp-record-job.c',
  'vp-sampling.c',
  'vp-spool.c',
  'vp-worth.c',
)
recording_deps = [formats_dep, robot_dep]
recording_dep = declare_dependency(
  link_with: static_library('vp-recording', recording_sources,
    c_args: '-DG_LOG_DOMAIN="vp-recording"', dependencies: recording_deps),
  include_directories: include_directories('.'),
  dependencies: recording_deps,
)
