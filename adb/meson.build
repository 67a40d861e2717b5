adb_sources = files(
  'vp-adb-connection.c', 'vp-adb-device.c', 'vp-adb-handshake.c', 'vp-adb-key.c',
  'vp-adb-listing.c', 'vp-adb-message.c', 'vp-adb-server.c', 'vp-adb-shell.c', 'vp-adb-sync.c',
  'vp-adb-usb.c',
)
crypto_dep = dependency('libcrypto', version: '>= 3.0', include_type: 'system')
usb_dep = dependency('libusb-1.0', include_type: 'system')

adb_dep = declare_dependency(
  link_with: static_library('vp-adb', adb_sources,
    c_args: '-DG_LOG_DOMAIN="vp-adb"', dependencies: [io_dep, shared_dep, crypto_dep, usb_dep]),
  include_directories: include_directories('.'),
  dependencies: io_dep,
)
