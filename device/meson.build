subdir('zones')
subdir('record')
