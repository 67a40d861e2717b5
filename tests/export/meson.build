# Hotspot keeps its parser outside the path.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: true).stdout().strip()
perfparser = '/usr/lib' / multiarch / 'libexec/hotspot-perfparser'

fixture_dep = declare_dependency(
  link_with: static_library('vp-test-fixture', 'vp-test-fixture.c',
    dependencies: [support_dep, formats_dep]),
  include_directories: include_directories('.'),
  compile_args: '-DVP_PERFPARSER="@0@"'.format(perfparser),
  dependencies: import_check_dep,
)

foreach name, suite : {'output': 'unit', 'diff': 'unit', 'round-trip': 'unit', 'readers': 'tools',
                       'viewers': 'tools'}
  test('export-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [fixture_dep, random_profile_dep]),
    suite: suite, kwargs: test_defaults)
endforeach
