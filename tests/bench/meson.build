# What ./dev bench runs; see docs/performance.md.
bench_programs = [
  vicprof,
  recorders,
  executable('generate-work', 'generate-work.c', dependencies: glib_dep),
  executable('slow-link', 'slow-link.c', dependencies: relay_dep),
  executable('bench-window', 'bench-window.c', dependencies: driver_dep),
]
alias_target('bench-programs', bench_programs)
