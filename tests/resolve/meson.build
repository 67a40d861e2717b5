foreach name : ['books', 'skeletons', 'spaces', 'trust', 'vprof']
  test(name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: [support_dep, random_profile_dep, recording_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach
