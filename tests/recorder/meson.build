subdir('programs')

# Built again here, so that they run under this build's sanitizers.
recorder_parts = []
foreach name : ['binaries', 'control', 'event', 'file', 'kernel', 'mapped-file', 'memory', 'nodes', 'options',
                'outbox', 'peek', 'perf', 'period', 'proc', 'reach', 'process-name', 'rate', 'ring', 'samples', 'sender', 'space',
                'clock', 'held-files', 'kallsyms', 'perf-maps', 'system', 'undo', 'wait']
  recorder_parts += '../../device/record/vp-@0@.c'.format(name)
endforeach
recorder_parts_dep = declare_dependency(
  link_with: static_library('vp-recorder-parts', recorder_parts, dependencies: shared_dep),
  include_directories: include_directories('../../device/record'),
  dependencies: shared_dep,
)
foreach name : ['pacing', 'parts', 'sending']
  test('recorder-' + name,
    executable('test-' + name, 'test-@0@.c'.format(name),
      dependencies: [recorder_parts_dep, support_dep],
    ),
    suite: 'unit', kwargs: test_defaults,
  )
endforeach

test_recorder = executable('test-recorder',
  'test-recorder.c', 'machine.c', 'query.c', 'recording.c', 'scenarios-kernel.c',
  'scenarios-link.c', 'scenarios-robot.c', 'scenarios-shares.c', 'scenarios-stacks.c',
  'scenarios-targets.c',
  c_args: '-DNATIVE_CPU="@0@"'.format(host_machine.cpu_family()),
  dependencies: [test_robot_dep, formats_dep],
)
test('recorder-native', test_recorder,
  depends: [recorders, recorder_test_programs],
  suite: 'guest', is_parallel: false, kwargs: test_defaults,
)
test('recorder-on-robot', test_recorder,
  args: '--robot',
  depends: [recorders, recorder_test_programs],
  suite: 'guest', is_parallel: false, kwargs: test_defaults + {'timeout': 1200},
)
