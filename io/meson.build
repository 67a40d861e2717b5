io_sources = files(
  'vp-command.c', 'vp-deadline.c', 'vp-download.c', 'vp-printable.c', 'vp-socket-stream.c',
  'vp-stream.c',
)
io_deps = [gio_dep]
io_dep = declare_dependency(
  link_with: static_library('vp-io', io_sources, dependencies: io_deps),
  include_directories: include_directories('.'),
  dependencies: io_deps,
)
