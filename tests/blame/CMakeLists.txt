# The command with one pass made wrong by the linker, for check_test.py. Wrapping needs separate objects.
if(NOT SPRY_LTO)
  spry_add_internal_program(wrong_spry wrong_pass.c)
  target_sources(wrong_spry PRIVATE ${command_sources} ${PROJECT_SOURCE_DIR}/src/cli/png/absent.c)
  target_compile_definitions(wrong_spry PRIVATE ${command_definitions})
  target_link_options(wrong_spry PRIVATE -Wl,--wrap=remove_dead_code)
  set_target_properties(wrong_spry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
endif()
