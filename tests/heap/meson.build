# The recorder's side of the heap. Real programs are recorded in tests/recorder/scenarios-heap.c.
test('heap-parts', executable('test-parts', 'test-parts.c', dependencies: [support_dep, recorder_dep, math_dep]),
  suite: 'unit', kwargs: test_defaults)

# The hooks themselves, under this build's sanitizers. ARM's entries need their own linker script.
if host_machine.cpu_family() != 'arm'
  test('heap-hooks',
    executable('test-hooks', 'test-hooks.c', heap_core, heap_entries[host_machine.cpu_family()],
      dependencies: [support_dep, recorder_dep, math_dep]),
    suite: 'unit', kwargs: test_defaults)
endif
