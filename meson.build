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
subdir('io')
subdir('adb')
subdir('host-gui')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
