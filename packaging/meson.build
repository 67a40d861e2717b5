data_dir = get_option('datadir')

install_data(app_id + '.desktop', install_dir: data_dir / 'applications')
install_data(app_id + '.metainfo.xml', install_dir: data_dir / 'metainfo')
install_data(app_id + '.mime.xml', rename: app_id + '.xml', install_dir: data_dir / 'mime/packages')

# Not under libdir: udev looks in lib on every architecture.
install_data('70-victor-profiler.rules', install_dir: 'lib/udev/rules.d')

# bash-completion loads the file that has the command's name.
foreach program : ['vicprof', 'victor-profiler']
  install_data('completion.bash', rename: program,
    install_dir: data_dir / 'bash-completion/completions')
endforeach

man_pages = custom_target('man-pages',
  output: 'man1',
  command: [find_program('man-pages'), vicprof, victor_profiler, ezp_control, '@OUTPUT@'],
  depend_files: 'man-page.awk',
  install: true,
  install_dir: get_option('mandir'),
)

manual_dir = data_dir / 'doc' / meson.project_name()
install_data('../README.md', install_dir: manual_dir)
install_subdir('../docs', install_dir: manual_dir)

# The system's caches, which a package manager would renew by itself.
meson.add_install_script('renew-caches', data_dir)
