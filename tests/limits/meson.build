# These cap or measure memory, which a sanitizer would distort, so they run in the plain build.
foreach name : ['limits', 'memory']
  test(name,
    executable('test-' + name, 'test-' + name + '.c', 'vp-oversized.c',
      include_directories: '../import', dependencies: [import_check_dep, job_support_dep]),
    depends: [vicprof, recorders], suite: 'guest', kwargs: test_defaults)
endforeach

# malloc counts the blocks in a thread's cache as in use, which would look like growth.
test('cycles', executable('test-cycles', 'test-cycles.c', dependencies: job_support_dep),
  depends: [vicprof, recorders], suite: 'guest',
  kwargs: test_defaults + {'env': test_env + {'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0'}})
