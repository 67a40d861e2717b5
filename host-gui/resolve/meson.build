resolve_dep = declare_dependency(include_directories: include_directories('.'), dependencies: [profile_dep, symbols_dep])
