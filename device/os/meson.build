os_dep = declare_dependency(
  link_with: static_library('vp-os',
    'vp-alloc.c', 'vp-file.c', 'vp-id-table.c', 'vp-proc.c', 'vp-process-name.c',
  ),
  include_directories: include_directories('.'),
)
