recording_dep = declare_dependency(include_directories: include_directories('.'), dependencies: [formats_dep, robot_dep])
