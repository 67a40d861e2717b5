import_check_dep = declare_dependency(
  link_with: static_library('vp-import-check', 'vp-import-check.c',
                            dependencies: [support_dep, formats_dep]),
  include_directories: include_directories('.'),
  dependencies: [support_dep, formats_dep],
)

foreach name, suite : {'text': 'unit', 'perfdata': 'unit', 'recordings': 'unit', 'tools': 'tools'}
  test('import-' + name,
    executable('test-import-' + name, 'test-' + name + '.c', dependencies: import_check_dep),
    suite: suite, kwargs: test_defaults)
endforeach
