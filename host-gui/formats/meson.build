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
formats_dep = declare_dependency(
  link_with: static_library('vp-formats', formats_sources,
    include_directories: formats_includes,
    c_args: '-DG_LOG_DOMAIN="vp-formats"', dependencies: formats_deps),
  include_directories: formats_includes,
  dependencies: formats_deps,
)
