robot_sources = files(
  'vp-adb-link.c', 'vp-address.c', 'vp-askpass.c', 'vp-child.c', 'vp-deploy.c', 'vp-discovery.c',
  'vp-ini.c', 'vp-link.c', 'vp-link-choice.c', 'vp-mdns.c', 'vp-named-robot.c', 'vp-paths.c',
  'vp-process-list.c', 'vp-record-request.c', 'vp-record-session.c', 'vp-remembered.c',
  'vp-robot.c', 'vp-shell-link.c', 'vp-ssh-connection.c', 'vp-ssh-link.c', 'vp-text-file.c',
  'vp-watch-status.c', 'vp-zone-control.c',
)
robot_deps = [adb_dep, base_dep, shared_dep]
robot_libraries = [
  dependency('avahi-client', include_type: 'system'),
  dependency('avahi-glib', include_type: 'system'),
]

foreach script : ['deploy.sh', 'ssh-askpass']
  robot_sources += import('fs').copyfile(script,
    install: true,
    install_dir: get_option('libexecdir') / meson.project_name(),
    install_mode: 'rwxr-xr-x',
  )
endforeach
