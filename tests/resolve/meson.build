long_recording_dep = declare_dependency(
  link_with: static_library('vp-test-long-recording', 'vp-test-long-recording.c',
    dependencies: resolve_dep),
  include_directories: include_directories('.'),
  dependencies: resolve_dep,
)

foreach name : ['books', 'segments', 'skeletons', 'spaces', 'thinning', 'trust', 'vprof']
  test(name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [support_dep, random_profile_dep, long_recording_dep, recording_dep,
                     recorder_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach
