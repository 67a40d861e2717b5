# The program finds this from its own place, so an installation needs no step to register a schema.
app_schemas = custom_target(
  input: app_id + '.gschema.xml',
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '--targetdir=@OUTDIR@',
            meson.current_source_dir()],
  install: true,
  install_dir: app_data_dir,
)

install_data('icons' / app_id + '.svg',
  install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')
