adb_sources = files(
  'vp-adb-connection.c', 'vp-adb-device.c', 'vp-adb-handshake.c', 'vp-adb-key.c',
  'vp-adb-listing.c', 'vp-adb-message.c', 'vp-adb-server.c', 'vp-adb-shell.c', 'vp-adb-sync.c',
  'vp-adb-usb.c',
)
crypto_dep = dependency('libcrypto', version: '>= 3.0', include_type: 'system')
adb_deps = [io_dep]
adb_libraries = [shared_dep, crypto_dep, dependency('libusb-1.0', include_type: 'system')]
