on_display = find_program('on-display')

driver_deps = [app_dep, dependency('gtk4-x11', include_type: 'system'),
               dependency('x11', include_type: 'system')]
driver_dep = declare_dependency(
  link_with: static_library('vp-driver', 'vp-driver.c', dependencies: driver_deps[0].partial_dependency(compile_args: true, includes: true)),
  dependencies: driver_deps,
)

executable('take-screenshots', 'take-screenshots.c', dependencies: driver_dep)
