# A folder for each part. Every test prints TAP and belongs to one suite:
#   unit    needs nothing but the build, and compilers for its fixtures
#   tools   host code against other programs: perf, readelf, Chromium, sshd
#   robot   host code with the virtual robot
#   window  the real window under Xvfb
#   guest   without sanitizers: device code, and tests that cap or measure memory
test_env = {
  'G_TEST_SRCDIR': meson.project_source_root(),
  'G_TEST_BUILDDIR': meson.project_build_root(),
  'G_DEBUG': 'fatal-criticals',
  'G_SLICE': 'always-malloc',
  'GSETTINGS_BACKEND': 'memory',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'fontconfig.supp',
  'GIO_USE_VFS': 'local',
  # No test may meet the user's own servers or robot.
  'DEBUGINFOD_URLS': '',
  'ANDROID_ADB_SERVER_PORT': '1',
  'DBUS_SYSTEM_BUS_ADDRESS': 'unix:path=/nonexistent',
  'ANKI_ROBOT_HOST': '',
  'ANKI_ROBOT_USER': '',
}
test_defaults = {'protocol': 'tap', 'env': test_env, 'timeout': 600}
# For a test that keeps time with a two-core robot, or records the whole computer. These come last.
test_alone = test_defaults + {'is_parallel': false, 'priority': -1}

subdir('support')
subdir('virtual-robot')
subdir('shared')
subdir('unwind')
subdir('recorder')
subdir('heap')
subdir('adb')
subdir('links')
subdir('profile')
subdir('symbols')
subdir('resolve')
subdir('render')
subdir('import')
subdir('export')
subdir('recording')
subdir('cli')
subdir('diff')
subdir('job')
subdir('window')
subdir('zones')
subdir('states')
subdir('memory')
subdir('watch')
subdir('install')
subdir('fuzz')
subdir('limits')
subdir('bench')
