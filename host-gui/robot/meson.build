robot_sources = files(
  'vp-adb-link.c', 'vp-address.c', 'vp-askpass.c', 'vp-child.c', 'vp-deploy.c', 'vp-discovery.c',
  'vp-ini.c', 'vp-link.c', 'vp-link-choice.c', 'vp-mdns.c', 'vp-named-robot.c', 'vp-paths.c',
  'vp-process-list.c', 'vp-record-request.c', 'vp-record-session.c', 'vp-remembered.c',
  'vp-robot.c', 'vp-shell-link.c', 'vp-ssh-link.c', 'vp-text-file.c', 'vp-zone-control.c',
)
avahi_dep = [
  dependency('avahi-client', include_type: 'system'),
  dependency('avahi-glib', include_type: 'system'),
]

robot_scripts = []
foreach script : ['deploy.sh', 'ssh-askpass']
  robot_scripts += import('fs').copyfile(script,
    install: true,
    install_dir: get_option('libexecdir') / meson.project_name(),
    install_mode: 'rwxr-xr-x',
  )
endforeach

robot_dep = declare_dependency(
  link_with: static_library('vp-robot', robot_sources, robot_scripts,
    c_args: '-DG_LOG_DOMAIN="vp-robot"', dependencies: [adb_dep, base_dep, shared_dep, avahi_dep],
  ),
  include_directories: include_directories('.'),
  dependencies: [adb_dep, base_dep, shared_dep],
)
