subdir('programs')

foreach name : ['causes', 'pacing', 'parts', 'sending']
  test('recorder-' + name,
    executable('test-' + name, 'test-@0@.c'.format(name),
      dependencies: [recorder_dep, support_dep],
    ),
    suite: 'unit', kwargs: test_defaults,
  )
endforeach

test_recorder = executable('test-recorder',
  'test-recorder.c', 'machine.c', 'query.c', 'recording.c', 'scenarios-heap.c',
  'scenarios-kernel.c',
  'scenarios-link.c', 'scenarios-robot.c', 'scenarios-shares.c', 'scenarios-stacks.c',
  'scenarios-states.c', 'scenarios-storms.c', 'scenarios-targets.c',
  c_args: '-DNATIVE_CPU="@0@"'.format(host_machine.cpu_family()),
  dependencies: [test_robot_dep, formats_dep, math_dep],
)
foreach name, way : {
  'counting': test_defaults + {'args': '--counting-robot'},
  'on-robot': test_alone + {'args': '--robot'},
  'native': test_alone,
}
  test('recorder-' + name, test_recorder, depends: [recorders, recorder_test_programs],
    suite: 'guest', kwargs: way)
endforeach
