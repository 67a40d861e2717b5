elfutils_deps = [
  dependency('libdw', include_type: 'system'),
  dependency('libelf', include_type: 'system'),
]
oracle_deps = [recording_dep, shared_dep, test_robot_dep, elfutils_deps]
oracles = static_library('vp-unwind-oracles',
  'vp-debian.c', 'vp-generator.c', 'vp-guest.c', 'vp-elf-facts.c', 'vp-listing.c', 'vp-stepper.c',
  'vp-truth.c',
  dependencies: oracle_deps,
)

foreach name : ['generated', 'real-programs', 'stepped', 'flat-oracle', 'cfi-oracle']
  test('unwind-' + name,
    executable('test-' + name, 'test-' + name + '.c', link_with: oracles, dependencies: oracle_deps),
    depends: recorders, suite: 'guest', kwargs: test_defaults)
endforeach

cases = []
foreach mode : ['arm', 'thumb']
  cases += custom_target('cases-' + mode,
    input: 'programs/cases.S',
    output: 'cases-' + mode,
    command: [
      find_program('arm-linux-gnueabihf-gcc'), '-m' + mode,
      '-static', '-nostdlib', '-s', '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
endforeach

foreach name, link_args : {'rules': '-Wl,--wrap=vp_a32_decode,--wrap=vp_t32_decode', 'walk': []}
  test('unwind-' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), link_args: link_args,
      dependencies: [shared_dep, support_dep, elfutils_deps],
    ),
    depends: cases,
    suite: 'unit', kwargs: test_defaults,
  )
endforeach
