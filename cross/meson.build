nested_build = find_program('nested-build')
armv7_cross_file = meson.current_source_dir() / 'armv7.ini'
