make_schema = executable('make-schema', 'make-schema.c', '../../../shared/vp-option-table.c',
  include_directories: shared_includes, native: true)
app_schema = custom_target(input: app_id + '.gschema.xml.in', output: '@BASENAME@',
  command: make_schema, feed: true, capture: true)

# The program finds this from its own place, so an installation needs no step to register a schema.
app_schemas = custom_target(
  input: app_schema,
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '@OUTDIR@'],
  install: true,
  install_dir: app_data_dir,
)

install_data('icons' / app_id + '.svg',
  install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
