zone_control_dep = declare_dependency(
  link_with: static_library('vp-zone-control', 'vp-zone-command.c', 'vp-zone-peer.c',
    dependencies: [os_dep, zone_table_dep]),
  include_directories: include_directories('.', '../zones/include', '../zones/lib'),
  dependencies: os_dep,
)
ezp_control = executable('ezp_control', 'ezp-control.c',
  dependencies: zone_control_dep,
  link_args: get_option('side') == 'device' ? ['-static', '-s', '-Wl,--gc-sections'] : [],
  install: true,
)
