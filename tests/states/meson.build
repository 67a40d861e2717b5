# Thread states, loops that are found from waits, and verdicts.
script_dep = declare_dependency(
  link_with: static_library('vp-test-script', 'vp-test-script.c', dependencies: profile_dep),
  include_directories: include_directories('.'),
  dependencies: [support_dep, analysis_dep],
)

test('late-page', find_program('../window/on-display'),
  args: executable('test-late-page', 'test-late-page.c', include_directories: '../window',
    dependencies: [script_dep, sample_dep, driver_dep]),
  suite: 'window', kwargs: test_defaults)

foreach name : ['found-loops', 'loop-shapes']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: [script_dep, math_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach

test('state-events',
  executable('test-events', 'test-events.c', dependencies: [script_dep, resolve_dep]),
  suite: 'unit', kwargs: test_defaults)
test('state-exports',
  executable('test-state-exports', 'test-state-exports.c',
    dependencies: [script_dep, cli_test_dep]),
  depends: vicprof, suite: 'tools', kwargs: test_defaults)
subdir('planted')
test('paced', executable('test-paced', 'test-paced.c', dependencies: cli_test_dep),
  depends: [vicprof, recorders, executable('paced', 'paced.c', dependencies: dependency('threads'),
    override_options: ['b_sanitize=none'])],
  suite: 'tools', kwargs: test_defaults)

test('stored-states',
  executable('test-stored', 'test-stored.c', dependencies: [support_dep, formats_dep]),
  suite: 'unit', kwargs: test_defaults)

foreach name : ['own-code', 'verdicts']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: script_dep),
    suite: 'unit', kwargs: test_defaults)
endforeach
test('alarms',
  executable('test-alarms', 'test-alarms.c', dependencies: [script_dep, cli_test_dep, formats_dep]),
  depends: vicprof, suite: 'tools', kwargs: test_defaults)

test('states-lanes',
  executable('test-lanes', 'test-lanes.c', dependencies: [script_dep, render_fixture_dep, fixture_dep]),
  suite: 'unit', kwargs: test_defaults)
