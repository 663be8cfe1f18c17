# The example that draws, for native_test.py.
add_executable(render ${PROJECT_SOURCE_DIR}/examples/render.c)
set_target_properties(render PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${drivers_folder})
target_link_libraries(render PRIVATE spry)
spry_sanitize(render)

# The encoder's test, whose judge may be missing.
find_library(ZYDIS Zydis)
find_path(ZYDIS_HEADERS Zydis/Disassembler.h) # which came with version 4
spry_add_internal_program(encoder_test encoder_test.c ${CMOCKA})
spry_add_test(unit/encoder_test encoder_test)
if(ZYDIS AND ZYDIS_HEADERS)
  target_compile_definitions(encoder_test PRIVATE HAVE_ZYDIS)
  target_include_directories(encoder_test SYSTEM PRIVATE ${ZYDIS_HEADERS})
  target_link_libraries(encoder_test PRIVATE ${ZYDIS})
endif()
