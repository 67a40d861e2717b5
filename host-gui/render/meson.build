render_deps = [profile_dep, math_dep, dependency('pangocairo', include_type: 'system')]
render_dep = declare_dependency(include_directories: include_directories('.'), dependencies: render_deps)
