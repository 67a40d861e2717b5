# The importer uses these messages too: #include "vp-pprof.pb-c.h".
formats_sources += custom_target('pprof-messages',
  input: 'vp-pprof.proto',
  output: ['vp-pprof.pb-c.c', 'vp-pprof.pb-c.h'],
  command: protoc_command,
)
formats_deps += dependency('libprotobuf-c', include_type: 'system')

formats_sources += files(
  'vp-binary-image.c',
  'vp-chrome-export.c',
  'vp-chrome-states.c',
  'vp-even-samples.c',
  'vp-export.c',
  'vp-firefox-export.c',
  'vp-folded-export.c',
  'vp-folder.c',
  'vp-json.c',
  'vp-perf-export.c',
  'vp-perf-layout.c',
  'vp-perf-records.c',
  'vp-perf-symfs.c',
  'vp-perf-viewers.c',
  'vp-pprof-columns.c',
  'vp-pprof-export.c',
  'vp-sample-cursor.c',
  'vp-script-entries.c',
  'vp-script-export.c',
  'vp-slots.c',
  'vp-stack-table.c',
  'vp-state-slices.c',
  'vp-writer.c',
)
