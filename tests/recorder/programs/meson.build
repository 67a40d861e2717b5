# With symbols and unwind tables, and never sanitized. Inlining and tail calls are left out, so
# that stacks are as the source reads.
program_flags = ['-std=gnu11', '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-O1', '-g',
                 '-funwind-tables', '-fno-stack-clash-protection', '-Wl,--build-id', '-Wall',
                 '-Wl,-z,now']
program_compilers = {
  'native': cc.cmd_array(),
  'armv7': find_program('arm-linux-gnueabihf-gcc'),
}

recorder_test_programs = []
foreach machine, compiler : program_compilers
  programs = {'workload': [], 'mixture': [], 'switcher': [], 'waiter': [],
              'plugin': ['-shared', '-fPIC']}
  foreach name, flags : programs
    recorder_test_programs += custom_target(name + '-' + machine,
      input: name + '.c',
      output: name + '-' + machine,
      command: [compiler, program_flags, flags, '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
endforeach

recorder_test_programs += custom_target('as-linux-3.18-armv7',
  input: ['as-linux-3.18/main.c', 'as-linux-3.18/counters.c', 'as-linux-3.18/events.c',
          'as-linux-3.18/requests.c'],
  depend_files: 'as-linux-3.18/stand-in.h',
  output: 'as-linux-3.18-armv7',
  command: [program_compilers['armv7'], program_flags, '@INPUT@', '-o', '@OUTPUT@'],
)

subdir('heap')
