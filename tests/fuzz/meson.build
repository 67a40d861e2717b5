# Small libraries, as seeds. Without padding, a change to one is likely to hit something.
fuzz_sample = files('../symbols/fixtures/sample.cpp')
fuzz_cxx = ['-fno-exceptions', '-nostdinc++', fuzz_sample]
fuzz_switches = ['-s', '-I', meson.project_source_root() / 'shared', '-funwind-tables',
                 files('../../shared/unwind/vp-exidx.c')]
fuzz_arm_gcc = ['arm-linux-gnueabihf-gcc']
fuzz_arm_clang = ['clang', '--target=arm-linux-gnueabihf', '-fuse-ld=lld']
fuzz_recipes = {
  'thumb-gcc': [fuzz_arm_gcc, '-gdwarf-4', fuzz_cxx],
  'thumb-clang': [fuzz_arm_clang, '-mthumb', '-gdwarf-5', '-funwind-tables', fuzz_cxx],
  'aarch64': ['clang', '--target=aarch64-linux-gnu', '-fuse-ld=lld', '-gdwarf-3', fuzz_cxx],
  'x86-64': ['gcc', '-gdwarf-5', '-fcf-protection', fuzz_cxx],
  'thumb-stripped': [fuzz_arm_gcc, fuzz_switches],
  'arm-stripped': [fuzz_arm_clang, '-marm', fuzz_switches],
}
fuzz_programs = []
foreach name, recipe : fuzz_recipes
  fuzz_programs += custom_target('fuzz-' + name,
    output: name + '.elf',
    command: [recipe, '-Os', '-w', '-fPIC', '-shared', '-nostdlib', '-o', '@OUTPUT@',
              '-Wl,--build-id,-z,max-page-size=16,-z,common-page-size=16,-z,norelro',
              '-Wl,-z,noseparate-code'],
  )
endforeach

fuzz_dep = declare_dependency(
  link_with: static_library('vp-fuzz', 'vp-fuzz.c', dependencies: [gio_dep, shared_dep]),
  include_directories: include_directories('../support'),
  dependencies: [gio_dep, shared_dep],
)
fuzz_profile_dep = declare_dependency(
  link_with: static_library('vp-fuzz-profile', 'vp-fuzz-profile.c',
    dependencies: [formats_dep, random_profile_dep]),
  dependencies: [formats_dep, random_profile_dep],
)
fuzz_recorder_dep = declare_dependency(
  link_with: static_library('vp-fuzz-recorder', 'vp-fuzz-recorder.c', include_directories: '../support',
    dependencies: [gio_dep, recorder_dep]),
  link_args: '-Wl,--wrap=vp_socket_stream_connect,--wrap=vp_robot_run_recorder',
  dependencies: robot_dep,
)

fuzz_driver = static_library('vp-fuzz-driver', 'test-fuzz.c',
  dependencies: [shared_dep, support_dep])
foreach name, parsers : {
  'vprof': fuzz_profile_dep,
  'perfdata': fuzz_profile_dep,
  'protobuf': fuzz_profile_dep,
  'text': fuzz_profile_dep,
  'elf': [symbols_dep, symbols_libraries],
  'tables': [symbols_dep, symbols_libraries],
  'unwind': [],
  'robot': fuzz_recorder_dep,
}
  source = 'fuzz-@0@.c'.format(name)
  test('fuzz-' + name,
    executable('test-fuzz-' + name, source, link_with: fuzz_driver,
      dependencies: [parsers, fuzz_dep, support_dep]),
    args: name, depends: [fuzz_programs, cases], suite: 'unit', kwargs: test_defaults)
  # ./dev fuzz sets up such a build.
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, source,
      link_args: '-fsanitize=fuzzer', dependencies: [parsers, fuzz_dep])
  endif
endforeach
alias_target('fuzz-seeds', fuzz_programs, cases)
