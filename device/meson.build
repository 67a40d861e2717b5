subdir('os')
subdir('zones')
subdir('zone-control')
subdir('record')
