robot_script = find_program('robot')

# Asked now, while HOME is still the user's: each test has an empty one. A shell test passes it on
# as VP_ROBOT_CACHE.
robot_cache = run_command(robot_script, 'cache', check: true).stdout().strip()
robot_args = ['-DROBOT_SCRIPT="@0@"'.format(robot_script.full_path()),
              '-DROBOT_CACHE="@0@"'.format(robot_cache)]

test_robot_dep = declare_dependency(
  link_with: static_library('vp-test-robot', 'vp-test-robot.c',
    c_args: robot_args,
    dependencies: support_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: support_dep,
)

test('virtual-robot',
  executable('test-virtual-robot', 'test-virtual-robot.c',
    c_args: robot_args,
    dependencies: test_robot_dep,
  ),
  suite: 'guest', kwargs: test_alone,
)
