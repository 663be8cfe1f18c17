# macOS on Apple's processors, by zig, which has Clang, the system's headers and a linker. $ZIG names it.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/zig/cc)
set(CMAKE_AR ${CMAKE_CURRENT_LIST_DIR}/zig/ar)
set(CMAKE_RANLIB true) # `ar` writes the index
set(CMAKE_INSTALL_NAME_TOOL true) # no program has a run path to edit
set(SPRY_LINKER_IS_ZIG ON) # which takes no list of exports
