base_sources = files(
  'vp-file-tree.c', 'vp-heap.c', 'vp-id-index.c', 'vp-inputs.c', 'vp-log.c', 'vp-memory.c',
  'vp-output.c', 'vp-text.c',
)
base_deps = [io_dep, math_dep]
base_dep = declare_dependency(
  link_with: static_library('vp-base', base_sources,
    c_args: '-DG_LOG_DOMAIN="vp-base"', dependencies: base_deps),
  include_directories: include_directories('.'),
  dependencies: base_deps,
)
