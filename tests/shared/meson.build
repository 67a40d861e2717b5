test('chunks',
  executable('test-chunks', 'test-chunks.c',
    dependencies: [support_dep, shared_dep, dependency('zlib', include_type: 'system')]),
  suite: 'unit', kwargs: test_defaults)
test('bisect', executable('test-bisect', 'test-bisect.c', dependencies: [support_dep, shared_dep]),
  suite: 'unit', kwargs: test_defaults)
