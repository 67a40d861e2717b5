symbols_thumb = ['--target=arm-linux-gnueabihf', '-mthumb', '-Os', '-funwind-tables',
                 '-fno-optimize-sibling-calls']
symbols_collected = ['-ffunction-sections', '-Wl,--gc-sections']
symbols_programs = {
  'gcc': ['c', 'gcc', '-O2', '-gdwarf-5'],
  'gcc-o0': ['c', 'gcc', '-O0', '-gz'],
  'gcc-gold': ['c', 'gcc', '-O2', '-gdwarf-4', '-fuse-ld=gold', '-no-pie', '-Wl,--build-id=md5'],
  'gcc-lto': ['c', 'gcc', '-O2', '-flto', '-fcf-protection', '-Wl,-z,ibtplt,--build-id=none'],
  'gcc-split': ['c', 'gcc', '-O2', '-gdwarf-5', '-gsplit-dwarf',
                '-Wl,--build-id=0x' + '0123456789abcdef0123456789abcdef0123456789abcdef'],
  'clang': ['c', 'clang', '-O2', '-gdwarf-5', '-fuse-ld=lld', '-Wl,--build-id=fast'],
  'clang-split': ['c', 'clang', '-O2', '-gdwarf-5', '-gsplit-dwarf', '-ffunction-sections'],
  'anki': ['c', 'clang', symbols_thumb, '-gdwarf-4', '-gsplit-dwarf', '-fuse-ld=gold',
           '-fsplit-dwarf-inlining'],
  'thumb-lld': ['c', 'clang', symbols_thumb, '-fuse-ld=lld'],
  'thumb-gcc': ['c', 'arm-linux-gnueabihf-gcc', '-O2'],
  'thumb-collected': ['c', 'arm-linux-gnueabihf-gcc', '-O2', symbols_collected],
  'arm-gcc': ['c', 'arm-linux-gnueabi-gcc', '-O2', '-gdwarf-4', '-no-pie'],
  'aarch64': ['c', 'clang', '--target=aarch64-linux-gnu', '-O2'],
  'go-amd64': ['go', 'amd64'],
  'go-arm': ['go', 'arm'],
  'rust': ['rust'],
  'rust-v0': ['rust', '-Csymbol-mangling-version=v0'],
}

symbols_fixtures = []
foreach name, recipe : symbols_programs
  symbols_fixtures += custom_target('symbols-' + name,
    output: [name + '.full', name],
    command: [files('build-fixture'), '@OUTPUT0@', recipe],
    depend_files: files('fixtures/plain.c', 'fixtures/sample.cpp', 'fixtures/sample.go',
                        'fixtures/sample.h', 'fixtures/sample.rs'),
  )
endforeach

symbols_fixture_library = static_library('vp-fixture', 'vp-fixture.c',
                                         dependencies: [symbols_dep, support_dep])
foreach name, suite : {
  'tables': 'unit',
  'names': 'tools',
  'bounds': 'tools',
  'prelink': 'tools',
  'rules': 'tools',
  'finder': 'tools',
  'sources': 'tools',
  'disassembly': 'tools',
  'damage': 'tools',
}
  test('symbols-' + name,
    executable('test-' + name, 'test-' + name + '.c', link_with: symbols_fixture_library,
               dependencies: [symbols_dep, support_dep, symbols_libraries]),
    depends: suite == 'tools' ? symbols_fixtures : [], suite: suite, kwargs: test_defaults)
endforeach
