base_sources = files(
  'vp-file-tree.c', 'vp-heap.c', 'vp-id-index.c', 'vp-inputs.c', 'vp-log.c', 'vp-memory.c',
  'vp-output.c', 'vp-text.c',
)
base_deps = [io_dep, math_dep]
