charts_sources = files(
  'vp-breadcrumbs.c',
  'vp-canvas.c',
  'vp-flame-view.c',
  'vp-histogram-view.c',
  'vp-pie-view.c',
  'vp-timeline-view.c',
)
