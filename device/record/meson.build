recorder_sources = files(
  'main.c', 'vp-binaries.c', 'vp-clock.c', 'vp-collector.c', 'vp-control.c', 'vp-cores.c',
  'vp-calibration.c', 'vp-core-loans.c', 'vp-kallsyms.c', 'vp-pmu.c',
  'vp-event-choice.c', 'vp-event.c', 'vp-file.c', 'vp-id-table.c', 'vp-kernel.c', 'vp-launch.c',
  'vp-family.c', 'vp-ledger.c', 'vp-period.c', 'vp-pipeline-upkeep.c', 'vp-reach.c',
  'vp-mapped-file.c', 'vp-memory.c', 'vp-nodes.c', 'vp-options.c', 'vp-outbox.c', 'vp-peek.c',
  'vp-perf.c', 'vp-pipeline.c', 'vp-priority.c', 'vp-proc.c', 'vp-process-name.c', 'vp-ps.c', 'vp-rate.c',
  'vp-ring.c', 'vp-rings.c', 'vp-sampler.c', 'vp-samples.c', 'vp-sender.c', 'vp-sensors.c',
  'vp-session.c', 'vp-space.c', 'vp-stack-size.c', 'vp-system.c', 'vp-targets.c', 'vp-tasks.c',
  'vp-tracks.c', 'vp-undo.c', 'vp-unwinder.c', 'vp-wait.c', 'vp-zone-command.c',
  'vp-held-files.c', 'vp-perf-maps.c',
  'vp-zone-feed.c', 'vp-zone-peer.c', 'vp-zone-source.c',
)

# Kept beside the stripped program, for debuggers and for profiling the recorder itself.
unstripped = executable('vicprof-record.full', recorder_sources,
  dependencies: [shared_dep, zone_table_dep],
  link_args: ['-static', '-Wl,--gc-sections', '-Wl,--build-id'],
)
custom_target('vicprof-record',
  input: unstripped,
  output: 'vicprof-record',
  command: [find_program('strip'), '-o', '@OUTPUT@', '@INPUT@'],
  build_by_default: true,
)
