# Not under libdir: udev looks in lib on every architecture.
install_data('70-victor-profiler.rules', install_dir: 'lib/udev/rules.d')
