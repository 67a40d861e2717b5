subdir('program')

stripped_programs = []
foreach machine, strip : {'native': 'strip', 'armv7': 'arm-linux-gnueabihf-strip'}
  stripped_programs += custom_target('stripped-' + machine,
    input: planted_programs[machine],
    output: 'stripped-' + machine,
    command: [find_program(strip), '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

test_planted = executable('test-planted',
  'test-planted.c', 'episodes.c', 'judge.c', 'withheld.c', '../../recorder/machine.c',
  c_args: '-DNATIVE_CPU="@0@"'.format(host_machine.cpu_family()),
  include_directories: include_directories('../../recorder'),
  dependencies: [test_robot_dep, cli_test_dep, json_dep, math_dep],
)
foreach name, way : {
  'counting': test_defaults + {'args': '--counting-robot'},
  'on-robot': test_alone + {'args': '--robot'},
  'native': test_alone,
}
  test('planted-' + name, test_planted,
    depends: [vicprof, recorders, recorder_test_programs, stripped_programs],
    suite: 'guest', kwargs: way)
endforeach
