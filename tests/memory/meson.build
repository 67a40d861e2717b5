# The heap on the host: its events, exports and gates, from made-up recordings.
heap_test_dep = declare_dependency(
  link_with: static_library('vp-test-heap', 'vp-test-heap.c', dependencies: [support_dep, formats_dep]),
  include_directories: include_directories('.'),
  dependencies: [support_dep, formats_dep],
)

test('heap-cli',
  executable('test-events-cli', 'test-events-cli.c', dependencies: [heap_test_dep, cli_test_dep]),
  depends: [vicprof, recorders], suite: 'tools', kwargs: test_defaults)
foreach name : ['events', 'events-gates', 'events-stored']
  test('heap-' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: heap_test_dep),
    suite: 'unit', kwargs: test_defaults)
endforeach

simulation_dep = declare_dependency(
  link_with: static_library('vp-test-simulation', 'vp-test-simulation.c', dependencies: script_dep),
  dependencies: [script_dep, math_dep],
)
test('leaks-simulated',
  executable('test-leaks-simulated', 'test-leaks-simulated.c', dependencies: simulation_dep),
  suite: 'unit', kwargs: test_defaults)
test('leaks', executable('test-leaks', 'test-leaks.c', dependencies: [simulation_dep, formats_dep]),
  suite: 'unit', kwargs: test_defaults)

test('memory-page', find_program('../window/on-display'),
  args: executable('test-page', 'test-page.c', include_directories: '../window',
    dependencies: [sample_dep, driver_dep]),
  suite: 'window', kwargs: test_defaults)
