job_support_dep = declare_dependency(
  link_with: static_library('vp-test-job', 'vp-test-job.c',
    dependencies: [test_robot_dep, recording_dep]),
  include_directories: include_directories('.'),
  dependencies: [support_dep, test_robot_dep, relay_dep, recording_dep],
)

foreach name : ['job', 'mishaps']
  test(name, executable('test-' + name, 'test-' + name + '.c',
      dependencies: [job_support_dep, random_profile_dep]),
    depends: [vicprof, recorders], suite: 'robot', kwargs: test_alone)
endforeach

test('endless',
  executable('test-endless', 'test-endless.c', dependencies: [support_dep, relay_dep, recording_dep]),
  depends: recorders, suite: 'unit', kwargs: test_defaults)

test('output',
  executable('test-output', 'test-output.c', dependencies: [cli_test_dep, relay_dep, recording_dep]),
  depends: [vicprof, recorders], suite: 'tools', kwargs: test_defaults)
