charts_sources = files(
  'vp-flame-bar.c',
  'vp-canvas.c',
  'vp-flame-view-input.c',
  'vp-flame-view.c',
  'vp-histogram-view.c',
  'vp-pie-view.c',
  'vp-timeline-view.c',
)
