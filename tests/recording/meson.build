test('recording',
  executable('test-recording', 'test-recording.c', dependencies: [link_test_dep, recording_dep]),
  suite: 'unit', depends: recorders, kwargs: test_defaults,
)
