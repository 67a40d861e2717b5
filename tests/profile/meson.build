random_profile_dep = declare_dependency(
  link_with: static_library('vp-test-random-profile', 'vp-test-random-profile.c',
    dependencies: profile_dep),
  include_directories: include_directories('.'),
  dependencies: analysis_dep,
)

foreach name : ['profile', 'waits']
  test(name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [support_dep, random_profile_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach
