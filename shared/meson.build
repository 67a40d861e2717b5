shared_sources = files('vp-buffer.c', 'vp-option-table.c', 'vp-trigger.c')
subdir('unwind')
subdir('vprof')

shared_includes = include_directories('.', 'unwind', 'vprof')
shared_dep = declare_dependency(
  link_with: static_library('vp-shared', shared_sources, include_directories: shared_includes),
  include_directories: shared_includes,
)
