# This folder of the build has only the unstripped files, for --symfs.
planted_programs = {}
foreach machine, compiler : program_compilers
  planted_programs += {machine: custom_target('planted-' + machine,
    input: ['main.c', 'helpers.c', 'paces.c', 'plants.c', 'steps.c', 'threads.c'],
    depend_files: ['planted.h', 'truth.h'],
    output: 'planted-' + machine,
    command: [compiler, program_flags, '@INPUT@', '-pthread', '-lm', '-o', '@OUTPUT@'],
  )}
endforeach
