# What the window shows and does, without GTK, so that it is tested without a display.
data_from_bin = run_command('realpath', '-m', '--relative-to',
  get_option('prefix') / get_option('bindir'), get_option('prefix') / app_data_dir, check: true)

app_state_dep = declare_dependency(
  link_with: static_library('vp-app-state',
    'vp-activity.c', 'vp-connection.c', 'vp-cost-text.c', 'vp-editor.c', 'vp-file-jobs.c',
    'vp-filter-actions.c', 'vp-filter-edit.c', 'vp-record-plan.c',
    'vp-outline.c', 'vp-recording.c', 'vp-row-model.c', 'vp-rows.c', 'vp-settings.c',
    'vp-close-up.c', 'vp-lock-rows.c', 'vp-moment.c', 'vp-verdict-rows.c',
    'vp-memory-rows.c', 'vp-row-text.c',
    'vp-live-recording.c', 'vp-settings-file.c', 'vp-watching.c', 'vp-workbench.c',
    'vp-worker.c', app_schemas,
    c_args: ['-DG_LOG_DOMAIN="vp-ui"',
             '-DVP_DATA_FROM_BIN="@0@"'.format(data_from_bin.stdout().strip())],
    dependencies: recording_dep,
  ),
  include_directories: include_directories('.'),
  dependencies: recording_dep,
)
