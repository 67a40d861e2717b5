robot_dep = declare_dependency(include_directories: include_directories('.'), dependencies: [adb_dep, shared_dep])
