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

foreach name, needs : {
  'library': ['unit', [zones_dep, support_dep], []],
  'statistics': ['unit', zones_test_dep, vicprof],
  'loops': ['unit', zones_test_dep, []],
  'open-runs': ['tools', cli_test_dep, [vicprof, recorders, zones_stuck]],
  'outside': ['tools', zones_test_dep, [vicprof, recorders, ezp_control, zones_subject]],
  'on-robot': ['robot', zones_test_dep, [vicprof, recorders, armv7_zones, zones_arm_subject]],
}
  test('zones-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      c_args: '-DNATIVE_CPU="@0@"'.format(host_machine.cpu_family()),
      include_directories: ['../../device/zones/lib', zones_includes],
      dependencies: [needs[1], math_dep],
    ),
    suite: needs[0], depends: needs[2], kwargs: test_defaults)
endforeach

test('zones-as-source', find_program('test-as-source'), suite: 'guest', kwargs: test_defaults)
test('zones-page', find_program('../window/on-display'),
  args: executable('test-page', 'test-page.c',
    include_directories: '../window',
    dependencies: [zones_test_dep, driver_dep],
  ),
  depends: [recorders, zones_subject],
  suite: 'window', kwargs: test_defaults,
)
