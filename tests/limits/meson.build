# These cap or measure memory, which a sanitizer would distort, so they run in the plain build.
test('limits',
  executable('test-limits', 'test-limits.c', 'vp-oversized.c',
    include_directories: '../import', dependencies: import_check_dep),
  depends: vicprof, suite: 'guest', kwargs: test_defaults)

test('cycles', executable('test-cycles', 'test-cycles.c', dependencies: job_support_dep),
  depends: [vicprof, recorders], suite: 'guest', kwargs: test_defaults)
