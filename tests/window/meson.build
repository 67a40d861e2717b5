sample_dep = declare_dependency(
  link_with: static_library('vp-sample', 'vp-sample.c', dependencies: formats_dep),
  dependencies: support_dep,
)

foreach name : ['settings', 'view-data', 'workbench']
  test(name, executable('test-' + name, 'test-@0@.c'.format(name),
      dependencies: [sample_dep, random_profile_dep, app_state_dep]),
    suite: 'unit', kwargs: test_defaults)
endforeach

x11_deps = [dependency('gtk4-x11', include_type: 'system'),
            dependency('x11', include_type: 'system')]
driver_dep = declare_dependency(
  link_with: static_library('vp-driver', 'vp-driver.c', 'vp-window-checks.c',
    dependencies: [app_dep.partial_dependency(includes: true), panels_dep, x11_deps]),
  dependencies: [app_dep, x11_deps],
)

foreach name : ['window', 'window-link', 'window-rebuild', 'window-robot']
  test(name, find_program('on-display'),
    args: executable('test-' + name, 'test-@0@.c'.format(name),
      dependencies: [driver_dep, sample_dep, test_robot_dep, relay_dep]),
    suite: 'window', kwargs: name == 'window-robot' ? test_alone : test_defaults)
endforeach

executable('take-screenshots', 'take-screenshots.c', dependencies: driver_dep)
