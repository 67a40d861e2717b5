# The importer uses these messages too: #include "vp-pprof.pb-c.h".
formats_sources += custom_target('pprof-messages',
  input: 'vp-pprof.proto',
  output: ['vp-pprof.pb-c.c', 'vp-pprof.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@',
            '@INPUT@'],
)
formats_deps += dependency('libprotobuf-c', include_type: 'system')

formats_sources += files('vp-output.c')
