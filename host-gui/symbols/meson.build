symbols_libraries = [
  dependency('libdw', include_type: 'system'),
  dependency('libelf', include_type: 'system'),
  dependency('libdebuginfod', include_type: 'system'),
  dependency('capstone', include_type: 'system'),
  dependency('liblzma', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

symbols_sources = files(
  'vp-alias.c',
  'vp-binary-cache.c',
  'vp-cfi.c',
  'vp-debuginfod.c',
  'vp-demangle.c',
  'vp-disassembly.c',
  'vp-dwarf-names.c',
  'vp-dwarf-unit.c',
  'vp-dwarf.c',
  'vp-elf-file.c',
  'vp-elf-symbols.c',
  'vp-fde-index.c',
  'vp-file-tree.c',
  'vp-finder.c',
  'vp-go-table.c',
  'vp-identity.c',
  'vp-image.c',
  'vp-libdw.c',
  'vp-line-table.c',
  'vp-plt.c',
  'vp-ranges.c',
  'vp-source-finder.c',
  'vp-symbol-folders.c',
  'vp-symbol-table.c',
)

symbols_dep = declare_dependency(
  link_with: static_library('vp-symbols', symbols_sources,
                            dependencies: [gio_dep, shared_dep, symbols_libraries]),
  include_directories: include_directories('.'),
  dependencies: [gio_dep, shared_dep],
)
