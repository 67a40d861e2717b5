support_dep = declare_dependency(
  link_with: static_library('vp-test', 'vp-test.c', dependencies: gio_dep),
  include_directories: include_directories('.'),
  dependencies: gio_dep,
)
