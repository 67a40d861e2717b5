formats_sources += files(
  'vp-annotate-function.c',
  'vp-annotate-tree.c',
  'vp-budget.c',
  'vp-columns.c',
  'vp-diff-report.c',
  'vp-function-name.c',
  'vp-info-report.c',
  'vp-recorded-sources.c',
  'vp-report-graph.c',
  'vp-report.c',
  'vp-zone-report.c',
)
