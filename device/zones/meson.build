zones_includes = include_directories('include')
zone_table_sources = files('lib/vp-zone-table.c', 'lib/vp-zone-tally.c')
zones_sources = zone_table_sources + files(
  'lib/vp-zone-memory.c', 'lib/vp-zone-thread.c', 'lib/vp-zones.c',
)

# These are linked by other people's compilers, so they hold plain code.
zones_library_options = {'pic': true, 'install': true, 'override_options': ['b_lto=false']}
zones_library = static_library('vicprof-zones', zones_sources,
  include_directories: zones_includes,
  gnu_symbol_visibility: 'hidden',
  kwargs: zones_library_options,
)
ezp_library = static_library('ezp',
  objects: zones_library.extract_all_objects(recursive: false),
  kwargs: zones_library_options,
)
zones_dep = declare_dependency(
  link_with: zones_library,
  include_directories: zones_includes,
  dependencies: dependency('threads'),
)

# For programs that read the zones of others.
zone_table_dep = declare_dependency(
  sources: zone_table_sources,
  include_directories: include_directories('include', 'lib'),
)

if get_option('side') != 'device'
  install_headers('include/ezp.hpp')
  install_headers('include/vicprof/anki.hpp', 'include/vicprof/zones.h', subdir: 'vicprof')
  foreach folder : ['include', 'lib']
    install_subdir(folder, install_dir: get_option('datadir') / meson.project_name() / 'zones')
  endforeach
  import('pkgconfig').generate(zones_library,
    description: 'Zones and ticks: timers that Victor Profiler records',
    libraries: '-pthread',
  )
endif
