old_adbd = executable('old-adbd-stand-in', 'old-adbd/auth.c', 'old-adbd/main.c', 'old-adbd/sync.c',
  dependencies: [glib_dep, crypto_dep],
)

# Peers for any test: a bad link (vp-test-relay.h), and this computer posing as a robot
# (vp-test-server.h).
relay_dep = declare_dependency(
  link_with: static_library('vp-test-peers',
    'vp-test-listener.c', 'vp-test-relay.c', 'vp-test-server.c',
    c_args: '-DOLD_ADBD="@0@"'.format(old_adbd.full_path()),
    link_depends: old_adbd,
    dependencies: support_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: support_dep,
)

test('adb', executable('test-adb', 'test-adb.c', dependencies: [adb_dep, relay_dep]),
  suite: 'tools', kwargs: test_defaults,
)
