take_dep = declare_dependency(
  link_with: static_library('vp-test-take', 'vp-test-take.c', dependencies: fixture_dep),
  dependencies: fixture_dep,
)

foreach name : ['lacks', 'lateness', 'renaming', 'units']
  test('diff-' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: take_dep),
    suite: 'unit', kwargs: test_defaults)
endforeach

test('diff-builds', executable('test-builds', 'test-builds.c', dependencies: cli_test_dep),
  depends: [vicprof, recorders], suite: 'tools', kwargs: test_defaults)
