spry_add_internal_program(mir_properties properties.c ${CMOCKA})
target_sources(mir_properties PRIVATE evaluate.c generate.c)
spry_add_test(mir_properties mir_properties)
