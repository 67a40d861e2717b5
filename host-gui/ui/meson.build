app_id = 'org.victorprofiler.VictorProfiler'
app_data_dir = get_option('datadir') / 'victor-profiler'

# Newer libraries must not turn Debian 12's API into deprecation errors.
toolkit_dep = declare_dependency(
  dependencies: [
    dependency('gtk4', version: '>= 4.8', include_type: 'system'),
    dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
    dependency('gtksourceview-5', version: '>= 5.6', include_type: 'system'),
  ],
  compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8', '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2', '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  ],
)

subdir('data')
subdir('state')

app_sources = files(
  'vp-application.c',
  'vp-closing.c',
  'vp-dialog-parents.c',
  'vp-file-actions.c',
  'vp-preferences.c',
  'vp-shortcuts.c',
  'vp-window.c',
)
panels_sources = files(
  'charts/vp-canvas.c',
  'charts/vp-flame-bar.c',
  'charts/vp-flame-view-data.c',
  'charts/vp-flame-view-input.c',
  'charts/vp-flame-view.c',
  'charts/vp-histogram-view.c',
  'charts/vp-pie-view.c',
  'charts/vp-split-view.c',
  'charts/vp-timeline-view.c',
  'panels/vp-add-robot-dialog.c',
  'panels/vp-budget-dialog.c',
  'panels/vp-catch-dialog.c',
  'panels/vp-compare-page.c',
  'panels/vp-cost-table.c',
  'panels/vp-filter-bar.c',
  'panels/vp-flame-page.c',
  'panels/vp-functions-page.c',
  'panels/vp-heap-banner.c',
  'panels/vp-late-banner.c',
  'panels/vp-late-page.c',
  'panels/vp-lock-table.c',
  'panels/vp-memory-page.c',
  'panels/vp-moment-view.c',
  'panels/vp-overview-page.c',
  'panels/vp-panel.c',
  'panels/vp-record-bar.c',
  'panels/vp-source-page.c',
  'panels/vp-trust-panel.c',
  'panels/vp-verdict-list.c',
  'panels/vp-watch-bar.c',
  'panels/vp-welcome-page.c',
  'panels/vp-zone-remote.c',
  'panels/vp-zones-page.c',
  'widgets/vp-activity-bar.c',
  'widgets/vp-banners.c',
  'widgets/vp-cell.c',
  'widgets/vp-code-view.c',
  'widgets/vp-cost-gutter.c',
  'widgets/vp-file-chooser.c',
  'widgets/vp-output-view.c',
  'widgets/vp-picker.c',
  'widgets/vp-recording-picker.c',
  'widgets/vp-row-factory.c',
  'widgets/vp-side-window.c',
  'widgets/vp-text-scroller.c',
)

app_resources = gnome.compile_resources('vp-resources', 'vp.gresource.xml', c_name: 'vp')

# Without this folder's headers, so that no panel can include the window.
panels_includes = include_directories('charts', 'panels', 'widgets')
panels_deps = [app_state_dep, toolkit_dep]
panels_dep = declare_dependency(
  link_with: static_library('vp-panels', panels_sources, dependencies: panels_deps,
    include_directories: panels_includes, implicit_include_directories: false),
  include_directories: panels_includes,
  dependencies: panels_deps,
)

# Whole, since nothing refers to the resources.
app_dep = declare_dependency(
  link_whole: static_library('vp-app', app_sources, app_resources, dependencies: panels_dep),
  include_directories: include_directories('.'),
  dependencies: panels_dep,
)

victor_profiler = executable('victor-profiler', 'main.c', dependencies: app_dep, install: true)
