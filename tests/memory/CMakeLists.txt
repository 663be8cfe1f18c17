# The linker puts scarce_memory.c between Spry and the C library's allocator.
foreach(name out_of_memory_test flat_memory_test)
  spry_add_internal_program(${name} ${name}.c ${CMOCKA})
  target_sources(${name} PRIVATE scarce_memory.c)
  foreach(function malloc calloc realloc aligned_alloc free os_map_code os_unmap_code)
    target_link_options(${name} PRIVATE LINKER:--wrap=${function})
  endforeach()
  spry_add_test(memory/${name} ${name})
endforeach()
