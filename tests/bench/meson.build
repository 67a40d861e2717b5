# What ./dev bench runs; see docs/performance.md.
bench_programs = [
  vicprof,
  recorders,
  bench_zones,
  executable('generate-work', 'generate-work.c', dependencies: glib_dep),
  executable('bench-snapshots', 'bench-snapshots.c', dependencies: long_recording_dep),
  executable('slow-link', 'slow-link.c', dependencies: relay_dep),
  executable('bench-window', 'bench-window.c', dependencies: driver_dep,
    include_directories: '../window'),
]
alias_target('bench-programs', bench_programs)
