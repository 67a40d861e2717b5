project('victor-profiler', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DVP_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat=2', '-Wvla',
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c',
)

subdir('shared')
subdir('device')
if get_option('side') == 'device'
  subdir_done()
endif

add_languages('cpp', native: false, required: get_option('tests'))

# Newer libraries must not turn Debian 12's API into deprecation errors.
glib_dep = declare_dependency(
  dependencies: dependency('glib-2.0', version: '>= 2.74', include_type: 'system'),
  compile_args: ['-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
                 '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74'],
)
gio_dep = [glib_dep, dependency('gio-unix-2.0', include_type: 'system')]
json_dep = dependency('json-glib-1.0', include_type: 'system')
math_dep = cc.find_library('m')
gnome = import('gnome')

subdir('cross')

# The layers, from the bottom. Each is a library, of which its folder's meson.build tells:
#   NAME_sources
#   NAME_deps       all that it may use, and that it hands on to the layers above
#   NAME_libraries  optionally, what it keeps to itself
#   NAME_includes   optionally, where its headers are, if not just in its folder
foreach folder : [
  'io', 'adb', 'host-gui/base', 'host-gui/profile', 'host-gui/analysis', 'host-gui/symbols',
  'host-gui/resolve', 'host-gui/render', 'host-gui/formats', 'host-gui/robot', 'host-gui/recording',
]
  subdir(folder)
  layer = folder.split('/')[-1]
  uses = declare_dependency(dependencies: get_variable(layer + '_deps'),
    include_directories: get_variable(layer + '_includes', folder))
  archive = static_library('vp-' + layer, get_variable(layer + '_sources'),
    dependencies: [uses, get_variable(layer + '_libraries', [])],
    c_args: '-DG_LOG_DOMAIN="vp-@0@"'.format(layer), implicit_include_directories: false)
  set_variable(layer + '_dep', declare_dependency(link_with: archive, dependencies: uses))
endforeach

subdir('host-gui/cli')
subdir('host-gui/ui')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
