# The hooks that run inside a program whose heap is recorded. They link no version of libc, so one file serves
# every glibc and both float ABIs. The build's own flags, such as sanitizers, stay out of it.
heap_includes = include_directories('.')
heap_core = files('vp-heap-calls.c', 'vp-heap-report.c', 'vp-heap-sampler.c', 'vp-heap-table.c')
heap_entries = {}
heap_flags = {}
foreach cpu, flags : {
  'arm': ['-Wl,-z,max-page-size=4096'],
  'aarch64': ['-Wl,-z,max-page-size=65536', '-mno-outline-atomics', '-mbranch-protection=none'],
  'x86_64': ['-Wl,-z,max-page-size=4096'],
}
  heap_entries += {cpu: files('vp-heap-entries-@0@.S'.format(cpu))}
  heap_flags += {cpu: [
    flags, '-std=gnu11', '-D_GNU_SOURCE', '-DVP_HEAP_EXPORTED', '-O2', '-Wall', '-Wextra',
    '-Wno-missing-field-initializers', get_option('werror') ? '-Werror' : [],
    '-fPIC', '-ffreestanding', '-fdata-sections', '-fno-stack-protector', '-mgeneral-regs-only',
    '-shared', '-nostdlib', '-T', files('vp-heap-hooks.ld'),
    '-Wl,--build-id,--hash-style=gnu,-z,now,-z,norelro,-z,text,--no-as-needed', '-l:libdl.so.2',
  ]}
endforeach
heap_sources = heap_core + files('vp-heap-preload.c')
heap_headers = files('vp-heap-entries.h', 'vp-heap-hooks.ld', 'vp-heap-private.h', 'vp-heap-region.h')

cpu = host_machine.cpu_family()
heap_hooks = custom_target('vicprof-heap.so',
  input: [heap_sources, heap_entries[cpu]], depend_files: heap_headers,
  output: 'vicprof-heap.so',
  command: [cc.cmd_array(), '@INPUT@', heap_flags[cpu], '-o', '@OUTPUT@'],
)
heap_image = custom_target('vp-heap-image.o',
  input: ['vp-heap-image.S', heap_hooks],
  output: 'vp-heap-image.o',
  command: [cc.cmd_array(), '-c', '-DIMAGE="@INPUT1@"', '@INPUT0@', '-o', '@OUTPUT@'],
)
