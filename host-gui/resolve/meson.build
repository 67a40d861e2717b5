resolve_sources = files(
  'vp-accounts.c',
  'vp-books.c',
  'vp-books-counts.c',
  'vp-books-due.c',
  'vp-books-gaps.c',
  'vp-generated.c',
  'vp-namer.c',
  'vp-resolver.c',
  'vp-resolver-finish.c',
  'vp-spaces.c',
  'vp-stored-names.c',
  'vp-thinning.c',
  'vp-trust.c',
  'vp-trust-balance.c',
  'vp-trust-names.c',
  'vp-trust-walks.c',
  'vp-variants.c',
)
resolve_deps = [profile_dep, symbols_dep]
resolve_dep = declare_dependency(
  link_with: static_library('vp-resolve', resolve_sources, dependencies: resolve_deps),
  include_directories: include_directories('.'),
  dependencies: resolve_deps,
)
