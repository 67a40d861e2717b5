formats_sources += custom_target('simpleperf-messages',
  input: 'vp-simpleperf.proto',
  output: ['vp-simpleperf.pb-c.c', 'vp-simpleperf.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@',
            '@INPUT@'],
)
formats_deps += dependency('libzstd', include_type: 'system')

formats_sources += files(
  'perfdata/vp-perfdata-attrs.c',
  'perfdata/vp-perfdata-carried.c',
  'perfdata/vp-perfdata-features.c',
  'perfdata/vp-perfdata-import.c',
  'perfdata/vp-perfdata-maps.c',
  'perfdata/vp-perfdata-order.c',
  'perfdata/vp-perfdata-records.c',
  'perfdata/vp-perfdata-stacks.c',
  'perfdata/vp-perfdata-stream.c',
  'perfdata/vp-perfdata-tasks.c',
  'perfdata/vp-perfdata-tracing.c',
  'perfdata/vp-this-computer.c',
  'vp-content.c',
  'vp-import.c',
  'vp-input.c',
  'vp-perf-names.c',
  'vp-waits.c',
)
