# The flight recorder. The program that it watches is stripped, and has its names in program/.
subdir('program')
glitchers = []
foreach machine, strip : {'native': 'strip', 'armv7': 'arm-linux-gnueabihf-strip'}
  glitchers += custom_target('glitcher-' + machine,
    input: unstripped_glitchers[machine],
    output: 'glitcher-' + machine,
    command: [find_program(strip), '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

foreach name : ['pulse', 'ring', 'triggers']
  test('watch-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [support_dep, recorder_dep, formats_dep, math_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach

test('watch-command', executable('test-command', 'test-command.c', dependencies: cli_test_dep),
  depends: [vicprof, recorders, recorder_test_programs, glitchers], suite: 'guest', kwargs: test_alone)
test('watch-on-robot',
  executable('test-on-robot', 'test-on-robot.c', dependencies: [test_robot_dep, cli_test_dep]),
  depends: [vicprof, recorders, recorder_test_programs, glitchers],
  suite: 'robot', kwargs: test_defaults)
test('watch-window', find_program('../window/on-display'),
  args: executable('test-window', 'test-window.c', include_directories: '../window',
    dependencies: [support_dep, driver_dep]),
  depends: [vicprof, recorders, glitchers], suite: 'window', kwargs: test_defaults)
