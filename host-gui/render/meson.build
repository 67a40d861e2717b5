render_deps = [profile_dep, math_dep, dependency('pangocairo', include_type: 'system')]
render_dep = declare_dependency(
  link_with: static_library('vp-render',
    'vp-card.c',
    'vp-flame.c',
    'vp-flame-layout.c',
    'vp-flame-paint.c',
    'vp-flame-search.c',
    'vp-flame-style.c',
    'vp-flame-viewport.c',
    'vp-painter.c',
    'vp-palette.c',
    'vp-span.c',
    'vp-text.c',
    dependencies: render_deps,
  ),
  include_directories: include_directories('.'),
  dependencies: render_deps,
)
