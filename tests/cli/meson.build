cli_test_dep = declare_dependency(
  link_with: static_library('vp-test-cli', 'vp-test-cli.c', dependencies: fixture_dep),
  include_directories: include_directories('.'),
  dependencies: fixture_dep,
)

foreach name, needs : {'commands': [], 'unsampled': [], 'evidence': [], 'report': [], 'events': [],
                       'record': recorders, 'keeping': recorders, 'rebuilds': recorders,
                       'names': recorders, 'privacy': recorders,
                       'perf-viewers': recorders, 'units': []}
  test('cli-' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: cli_test_dep),
    depends: [vicprof, needs], suite: 'tools', kwargs: test_defaults)
endforeach
test('cli-released',
  executable('test-released', 'test-released.c', dependencies: [cli_test_dep, recording_dep]),
  depends: vicprof, suite: 'unit', kwargs: test_defaults)
test('cli-log', executable('test-log', 'test-log.c', dependencies: [cli_test_dep, link_test_dep]),
  depends: [vicprof, recorders], suite: 'tools', kwargs: test_defaults)
