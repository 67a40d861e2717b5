adb_dep = declare_dependency(include_directories: include_directories('.'), dependencies: gio_dep)
