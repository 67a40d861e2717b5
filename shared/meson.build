shared_sources = files('vp-buffer.c', 'vp-chunk.c', 'vp-crc32.c', 'vp-skeleton-writer.c')
subdir('unwind')

shared_includes = include_directories('.', 'unwind')
shared_dep = declare_dependency(
  link_with: static_library('vp-shared', shared_sources, include_directories: shared_includes),
  include_directories: shared_includes,
)
