nested_build = find_program('nested-build')
armv7_cross_file = meson.current_source_dir() / 'armv7.ini'

# A recorder for the robot and one for this computer, by CPU. Each is a build of its own, so that
# this build's sanitizers and flags stay out of the static programs.
recorder_machines = {'armv7': ['--cross-file', armv7_cross_file, '-Doptimization=3']}
if host_machine.cpu_family() != 'arm'
  # It only copies stacks and walks none, so it can be built for size.
  recorder_machines += {host_machine.cpu_family(): ['-Doptimization=s']}
endif

recorders = []
foreach cpu, machine_options : recorder_machines
  recorders += custom_target('vicprof-record-' + cpu,
    output: 'vicprof-record-' + cpu,
    command: [
      nested_build, meson.project_source_root(), meson.current_build_dir() / cpu,
      'device/record/vicprof-record:@OUTPUT@', '--',
      machine_options, '-Dside=device', '-Dwerror=@0@'.format(get_option('werror')),
      '-Db_lto=true', '-Db_staticpic=false',
    ],
    build_always_stale: true,
    build_by_default: true,
    install: true,
    install_dir: get_option('libexecdir') / meson.project_name(),
    install_mode: 'rwxr-xr-x',
  )
endforeach

# The robot's build of the zones library and of ezp_control, which its recorder's build has made.
armv7_zones_files = {'zones/libvicprof-zones.a': 'rw-r--r--', 'zones/libezp.a': 'rw-r--r--',
                     'zone-control/ezp_control': 'rwxr-xr-x'}
armv7_zones = []
foreach path, mode : armv7_zones_files
  name = path.split('/')[1]
  armv7_zones += custom_target('armv7-' + name,
    input: recorders[0],
    output: name,
    command: ['cp', meson.current_build_dir() / 'armv7/device' / path, '@OUTPUT@'],
    build_always_stale: true,
    build_by_default: true,
    install: true,
    install_dir: get_option('libdir') / meson.project_name() / 'armv7',
    install_mode: mode,
  )
endforeach
