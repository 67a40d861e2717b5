recorder_sources = files(
  'vp-control.c', 'vp-event.c', 'vp-file.c', 'vp-memory.c', 'vp-options.c', 'vp-outbox.c',
  'vp-proc.c', 'vp-ps.c', 'vp-stream.c', 'vp-system.c',
)
recorder_includes = include_directories('.')

# The host build comes here only for the sources, to test them under its sanitizers.
if get_option('side') == 'device'
  unstripped = executable('vicprof-record.full', 'main.c', recorder_sources,
    dependencies: shared_dep,
    link_args: ['-static', '-Wl,--gc-sections', '-Wl,--build-id'],
  )
  custom_target('vicprof-record',
    input: unstripped,
    output: 'vicprof-record',
    command: [find_program('strip'), '-o', '@OUTPUT@', '@INPUT@'],
    build_by_default: true,
  )
endif
