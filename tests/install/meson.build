test('installed', find_program('test-installed'),
  args: get_option('prefix'),
  depends: [man_pages, recorders, armv7_zones, ezp_control, zones_library, ezp_library],
  suite: 'tools', kwargs: test_defaults,
)
