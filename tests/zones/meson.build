zones_subject = executable('subject', 'subject.c', dependencies: zones_dep)
zones_stuck = executable('stuck', 'stuck.c', dependencies: zones_dep)
bench_zones = executable('bench-zones', 'bench-zones.c', dependencies: zones_dep)

# For the virtual robot, with the library that is installed for it.
zones_arm_subject = custom_target('arm-subject',
  input: ['subject.c', armv7_zones[0]],
  output: 'arm-subject',
  command: [
    find_program('arm-linux-gnueabihf-gcc'), '-O2', '-static', '-D_GNU_SOURCE', '-pthread',
    '-I', meson.project_source_root() / 'device/zones/include', '@INPUT@', '-o', '@OUTPUT@',
  ],
)

zones_test_dep = declare_dependency(
  link_with: static_library('vp-test-zones', 'vp-test-zones.c',
    dependencies: [support_dep, job_support_dep]),
  dependencies: job_support_dep,
)

test('zones-library',
  executable('test-library', 'test-library.c',
    include_directories: '../../device/zones/lib',
    dependencies: [zones_dep, support_dep, math_dep],
  ),
  suite: 'unit', kwargs: test_defaults,
)
test('zones-statistics',
  executable('test-statistics', 'test-statistics.c', dependencies: zones_test_dep),
  depends: vicprof,
  suite: 'unit', kwargs: test_defaults,
)
test('zones-loops',
  executable('test-loops', 'test-loops.c', dependencies: [zones_test_dep, math_dep]),
  suite: 'unit', kwargs: test_defaults,
)
test('zones-open-runs',
  executable('test-open-runs', 'test-open-runs.c', dependencies: cli_test_dep),
  depends: [vicprof, recorders, zones_stuck],
  suite: 'tools', kwargs: test_defaults,
)
test('zones-as-source', find_program('test-as-source'),
  suite: 'guest', kwargs: test_defaults,
)
test('zones-outside',
  executable('test-outside', 'test-outside.c',
    c_args: '-DNATIVE_CPU="@0@"'.format(host_machine.cpu_family()),
    include_directories: ['../../device/zones/lib', zones_includes],
    dependencies: zones_test_dep,
  ),
  depends: [vicprof, recorders, ezp_control, zones_subject],
  suite: 'tools', kwargs: test_defaults,
)
test('zones-on-robot', executable('test-on-robot', 'test-on-robot.c', dependencies: zones_test_dep),
  depends: [vicprof, recorders, armv7_zones, zones_arm_subject],
  suite: 'robot', is_parallel: false, kwargs: test_defaults,
)
test('zones-page', find_program('../window/on-display'),
  args: executable('test-page', 'test-page.c',
    include_directories: '../window',
    dependencies: [zones_test_dep, driver_dep],
  ),
  depends: [recorders, zones_subject],
  suite: 'window', is_parallel: false, kwargs: test_defaults,
)
