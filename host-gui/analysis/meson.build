analysis_sources = files(
  'vp-budget.c',
  'vp-diff-functions.c',
  'vp-diff-gate.c',
  'vp-diff-names.c',
  'vp-diff-nodes.c',
  'vp-diff-ticks.c',
  'vp-diff-unit.c',
  'vp-diff-zones.c',
  'vp-diff.c',
  'vp-evidence.c',
  'vp-late-causes.c',
  'vp-late-ticks.c',
  'vp-limit.c',
  'vp-machine-speed.c',
  'vp-noise.c',
  'vp-pairing.c',
  'vp-reweigh.c',
  'vp-search.c',
  'vp-stable-name.c',
  'vp-tick-limit.c',
  'vp-zone-stats.c',
)
analysis_deps = [profile_dep]
analysis_dep = declare_dependency(
  link_with: static_library('vp-analysis', analysis_sources, dependencies: analysis_deps),
  include_directories: include_directories('.'),
  dependencies: analysis_deps,
)
