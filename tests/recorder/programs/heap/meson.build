borrowing = files(
  '../../../../device/record/heap/vp-borrow.c', '../../../../device/record/heap/vp-remote.c',
  '../../../../device/os/vp-alloc.c', '../../../../device/os/vp-file.c',
  '../../../../device/os/vp-proc.c',
)
device_folder = meson.project_source_root() / 'device'
heap_programs = {
  'allocator': {'input': 'allocator.c', 'flags': ['-pthread', '-Wl,-z,lazy']},
  'allocator-static': {'input': 'allocator.c', 'flags': ['-pthread', '-static', '-DIS_STATIC']},
  'hardy': {'input': 'hardy.c', 'flags': '-pthread'},
  'hardy-plugin': {'input': 'hardy-plugin.c', 'flags': ['-shared', '-fPIC', '-Wl,-z,lazy']},
  'old-dlsym': {'input': 'old-dlsym.c', 'flags': ['-shared', '-fPIC', '-O2']},
  'own-malloc': {'input': 'own-malloc.c', 'flags': ['-shared', '-fPIC', '-fno-builtin']},
  'borrower': {'input': ['borrower.c', borrowing],
               'flags': ['-I', device_folder / 'os', '-I', device_folder / 'record/heap']},
}
cpp_compilers = {
  'native': meson.get_compiler('cpp').cmd_array(),
  'armv7': find_program('arm-linux-gnueabihf-g++'),
}
foreach machine, compiler : program_compilers
  foreach name, program : heap_programs
    recorder_test_programs += custom_target(name + '-' + machine,
      input: program['input'],
      output: name + '-' + machine,
      depend_files: device_folder / 'record/heap/vp-borrow-machine.h',
      command: [compiler, program_flags, program['flags'], '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  recorder_test_programs += custom_target('allocator-plugin-' + machine,
    input: 'allocator-plugin.cpp',
    output: 'allocator-plugin-' + machine,
    command: [cpp_compilers[machine], '-O1', '-g', '-shared', '-fPIC', '-Wl,--build-id', '@INPUT@',
              '-o', '@OUTPUT@'],
  )
endforeach
