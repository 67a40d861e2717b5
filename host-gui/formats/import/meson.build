formats_sources += files('vp-import.c')
