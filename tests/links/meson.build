link_test_dep = declare_dependency(
  link_with: static_library('link-checks', 'link-checks.c', 'robot-checks.c', 'stand-ins.c',
    dependencies: [robot_dep, relay_dep],
  ),
  include_directories: include_directories('.'),
  dependencies: [robot_dep, relay_dep],
)

foreach name, suite : {'parsing': 'unit', 'links': 'unit', 'typed-files': 'unit', 'ssh': 'tools',
                       'discovery': 'tools', 'ways-in': 'tools'}
  test('links-' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: link_test_dep),
    suite: suite, depends: recorders, kwargs: test_defaults,
  )
endforeach

test('links-robot',
  executable('test-robot', 'test-robot.c', dependencies: [link_test_dep, test_robot_dep]),
  suite: 'robot', depends: recorders, kwargs: test_alone,
)

# Declared for this computer only so that lint knows its flags; usb/build makes the real one.
executable('usb-client', 'usb/usb-client.c',
  dependencies: [link_test_dep, adb_libraries], build_by_default: false,
)
