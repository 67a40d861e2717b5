profile_sources = files(
  'vp-amount.c',
  'vp-call-tree-growth.c',
  'vp-call-tree.c',
  'vp-costs.c',
  'vp-event.c',
  'vp-filter.c',
  'vp-interval-clip.c',
  'vp-interval-layout.c',
  'vp-loop-pace.c',
  'vp-loops.c',
  'vp-namesakes.c',
  'vp-profile.c',
  'vp-sample-groups.c',
  'vp-sampling-period.c',
  'vp-selection.c',
  'vp-stack-sweep.c',
  'vp-strings.c',
  'vp-track-kind.c',
  'vp-zone-cover.c',
)
profile_deps = [base_dep, shared_dep]
profile_dep = declare_dependency(
  link_with: static_library('vp-profile', profile_sources, dependencies: profile_deps),
  include_directories: include_directories('.'),
  dependencies: profile_deps,
)
