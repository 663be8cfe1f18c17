# find_package(Spry) gives the libraries Spry::spry (static) and Spry::shared, the programs Spry::command and
# Spry::spry-opt, the function spry_optimize_shaders(), and Spry::spirv-tools if that was built.

include(${CMAKE_CURRENT_LIST_DIR}/SpryTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/SpryShaders.cmake)
