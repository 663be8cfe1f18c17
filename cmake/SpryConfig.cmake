# find_package(Spry) gives the libraries Spry::spry and Spry::optimizer, the programs Spry::command and
# Spry::spry-opt, the function spry_optimize_shaders(), and Spry::shared and Spry::spirv-tools if those were built.

include(${CMAKE_CURRENT_LIST_DIR}/SpryTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/SpryShaders.cmake)
