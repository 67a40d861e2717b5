formats_sources = []
formats_deps = [gio_dep, json_dep, math_dep]
protoc_command = [
  find_program('protoc'), '--plugin=' + find_program('protoc-gen-c').full_path(),
  '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@',
]
subdir('vprof')
subdir('import')
subdir('export')
subdir('picture')
subdir('report')

formats_includes = include_directories('.', 'vprof', 'import', 'export', 'picture', 'report')
formats_deps += [resolve_dep, render_dep]
