charts_sources = files(
  'vp-breadcrumbs.c',
  'vp-canvas.c',
  'vp-flame-view.c',
)
