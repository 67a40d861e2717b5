formats_sources += files(
  'vp-cairo-export.c',
  'vp-figure.c',
  'vp-flame-json.c',
  'vp-html-export.c',
  'vp-markup.c',
  'vp-svg-figure.c',
)
formats_sources += gnome.compile_resources('vp-picture-resources', 'vp-picture.gresource.xml',
  c_name: 'vp_picture')
