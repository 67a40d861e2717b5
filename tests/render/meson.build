render_fixture_dep = declare_dependency(
  link_with: static_library('vp-render-fixture', 'vp-fixture.c', dependencies: render_dep),
  include_directories: include_directories('.'),
  dependencies: [render_dep, support_dep],
)

foreach name : ['text', 'palette', 'flame', 'flame-viewport', 'timeline', 'charts', 'unsampled',
                'memory-lanes']
  test('render-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: render_fixture_dep),
    suite: 'unit', kwargs: test_defaults)
endforeach

test('pictures',
  executable('test-pictures', 'test-pictures.c', dependencies: [render_fixture_dep, formats_dep]),
  suite: 'tools', kwargs: test_defaults)
