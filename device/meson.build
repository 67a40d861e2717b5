subdir('record')
