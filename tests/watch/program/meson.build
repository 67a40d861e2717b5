# This folder of the build has only the unstripped files, for --symfs.
unstripped_glitchers = {}
foreach machine, compiler : program_compilers
  unstripped_glitchers += {machine: custom_target('unstripped-glitcher-' + machine,
    input: ['glitcher.c', zones_sources],
    output: 'glitcher-' + machine,
    command: [compiler, program_flags, '-I', meson.project_source_root() / 'device/zones/include',
              '@INPUT@', '-pthread', '-o', '@OUTPUT@'],
  )}
endforeach
