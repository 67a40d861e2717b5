profile_sources = files(
  'vp-call-tree.c',
  'vp-call-tree-growth.c',
  'vp-costs.c',
  'vp-diff.c',
  'vp-diff-nodes.c',
  'vp-evidence.c',
  'vp-filter.c',
  'vp-heap.c',
  'vp-id-index.c',
  'vp-namesakes.c',
  'vp-noise.c',
  'vp-profile.c',
  'vp-sample-groups.c',
  'vp-sampling-period.c',
  'vp-selection.c',
  'vp-stack-sweep.c',
  'vp-strings.c',
  'vp-wait-clip.c',
  'vp-wait-layout.c',
  'vp-zone-cover.c',
  'vp-zone-stats.c',
)
profile_deps = [glib_dep, math_dep, shared_dep]
profile_dep = declare_dependency(
  link_with: static_library('vp-profile', profile_sources, dependencies: profile_deps),
  include_directories: include_directories('.'),
  dependencies: profile_deps,
)
