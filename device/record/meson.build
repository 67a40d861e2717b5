recorder_sources = files(
  'vp-control.c', 'vp-options.c', 'vp-ps.c', 'vp-session.c',
  'stream/vp-history.c', 'stream/vp-nodes.c', 'stream/vp-sample-writer.c', 'stream/vp-send-queue.c',
  'stream/vp-stream-writer.c', 'stream/vp-tracks.c',
  'machine/vp-core-loans.c', 'machine/vp-cores.c', 'machine/vp-priority.c', 'machine/vp-system.c',
  'machine/vp-undo.c',
  'perf/vp-clock.c', 'perf/vp-event-choice.c', 'perf/vp-event-set.c', 'perf/vp-event.c',
  'perf/vp-last-faults.c',
  'perf/vp-peek.c', 'perf/vp-perf.c', 'perf/vp-period.c', 'perf/vp-pmu.c', 'perf/vp-rate.c',
  'perf/vp-reach.c', 'perf/vp-ring.c', 'perf/vp-rings.c', 'perf/vp-storm.c',
  'code/vp-binaries.c', 'code/vp-held-files.c', 'code/vp-kallsyms.c', 'code/vp-kernel.c',
  'code/vp-mapped-file.c', 'code/vp-perf-maps.c',
  'targets/vp-family.c', 'targets/vp-launch.c', 'targets/vp-space.c', 'targets/vp-targets.c',
  'targets/vp-exits.c', 'targets/vp-tasks.c', 'targets/vp-wait.c',
  'watch/vp-catch.c', 'watch/vp-catches-command.c', 'watch/vp-post.c', 'watch/vp-pulse.c',
  'watch/vp-store.c', 'watch/vp-triggers.c',
  'states/vp-beats.c',
  'states/vp-calls.c', 'states/vp-causes.c', 'states/vp-descriptors.c', 'states/vp-follower.c',
  'states/vp-looks.c', 'states/vp-pause-writer.c', 'states/vp-reasons.c', 'states/vp-scene.c',
  'states/vp-sockets.c', 'states/vp-strangers.c',
  'heap/vp-attach.c', 'heap/vp-blocks.c', 'heap/vp-borrow.c', 'heap/vp-channel.c',
  'heap/vp-detacher.c', 'heap/vp-elders.c', 'heap/vp-hook-files.c', 'heap/vp-remote.c',
  'heap/vp-residence.c', 'heap/vp-slots.c', 'heap/vp-spacing.c',
  'sources/heap/vp-heap-coverage.c', 'sources/heap/vp-heap-pace.c',
  'sources/heap/vp-heap-records.c', 'sources/heap/vp-heap-source.c',
  'sources/vp-stack-size.c', 'sources/vp-unwinder.c',
  'sources/vp-calibration.c', 'sources/vp-sensors.c', 'sources/vp-sources.c',
  'sources/vp-watch-source.c', 'sources/vp-zone-feed.c', 'sources/vp-zone-reader.c',
  'sources/cpu/vp-cpu-chains.c', 'sources/cpu/vp-cpu-endings.c', 'sources/cpu/vp-cpu-source.c',
  'sources/cpu/vp-cpu-storms.c',
  'sources/cpu/vp-cpu-upkeep.c', 'sources/cpu/vp-estimates.c', 'sources/cpu/vp-ledger.c',
  'sources/cpu/vp-ring-reader.c',
)
# A room uses only those before it. Nothing outside sources/cpu can include its headers.
recorder_includes = include_directories(
  'stream', 'machine', 'perf', 'code', 'targets', 'watch', 'states', 'heap', 'sources', '.',
  '../heap')
recorder_deps = [shared_dep, zone_control_dep]

# A host's build has it too, for tests to run under their sanitizers.
recorder_dep = declare_dependency(
  link_with: static_library('vp-recorder', recorder_sources, heap_image,
    include_directories: recorder_includes, dependencies: recorder_deps, build_by_default: false),
  include_directories: recorder_includes,
  dependencies: recorder_deps,
)
if get_option('side') != 'device'
  subdir_done()
endif

# Kept beside the stripped program, for debuggers and for profiling the recorder itself.
unstripped = executable('vicprof-record.full', 'main.c',
  dependencies: recorder_dep,
  link_args: ['-static', '-Wl,--gc-sections', '-Wl,--build-id'],
)
custom_target('vicprof-record',
  input: unstripped,
  output: 'vicprof-record',
  command: [find_program('strip'), '-o', '@OUTPUT@', '@INPUT@'],
  build_by_default: true,
)
