io_sources = files(
  'vp-command.c', 'vp-deadline.c', 'vp-download.c', 'vp-printable.c', 'vp-socket-stream.c',
  'vp-stream.c',
)
io_deps = [gio_dep]
