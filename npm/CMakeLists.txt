# Gathers the npm package in npm/package/ of the build folder: the files here, the library, and the command.

set(package ${CMAKE_CURRENT_BINARY_DIR}/package)

# The functions that index.js calls are those that wasm/library.d.ts declares.
set(declarations ${CMAKE_CURRENT_SOURCE_DIR}/wasm/library.d.ts)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${declarations})
file(READ ${declarations} text)
string(REGEX MATCHALL "  _[a-z_]+" exports "${text}")
list(TRANSFORM exports STRIP)
list(JOIN exports , exports)

add_executable(spry_wasm $<TARGET_OBJECTS:spry_optimizer_objects>)
set_target_properties(spry_wasm PROPERTIES
  OUTPUT_NAME library LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${package}/wasm)
target_link_options(spry_wasm PRIVATE ${wasm_link_options} --no-entry -sEXPORTED_FUNCTIONS=${exports}
  -sEXPORTED_RUNTIME_METHODS=stackSave,stackRestore -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sFILESYSTEM=0
  -sASSERTIONS=0 -sINCOMING_MODULE_JS_API=wasmBinary)

foreach(file README.md command.cjs index.js index.d.ts index.html page.css page.js package.json)
  configure_file(${file} ${package}/${file} COPYONLY)
endforeach()
configure_file(../LICENSE ${package}/LICENSE COPYONLY)
file(READ package.json manifest)
string(JSON version GET "${manifest}" version)
if(NOT version STREQUAL PROJECT_VERSION)
  message(FATAL_ERROR "npm/package.json has version ${version}, and Spry ${PROJECT_VERSION}")
endif()

add_custom_command(OUTPUT ${package}/wasm/spry-opt.cjs ${package}/wasm/spry-opt.wasm
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:spry-opt> $<TARGET_FILE_DIR:spry-opt>/spry-opt.wasm ${package}/wasm
  DEPENDS spry-opt spry_wasm
  VERBATIM)
add_custom_target(spry_npm ALL DEPENDS ${package}/wasm/spry-opt.cjs)
