shared_sources += files('vp-elf.c', 'vp-rule.c')
