# What each compiler and linker is told.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(NOT EMSCRIPTEN)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()

if(UNIX AND NOT APPLE AND NOT EMSCRIPTEN)
  set(is_elf ON)
  # Each function keeps a section of its own, so that a program links only what it uses.
  set(section_flags -ffunction-sections -fdata-sections)
  set(drop_unused_sections LINKER:--gc-sections)
elseif(APPLE)
  set(drop_unused_sections LINKER:-dead_strip)
endif()

if(MSVC)
  add_compile_options(/utf-8 $<$<BOOL:${SPRY_WERROR}>:/WX>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra $<$<BOOL:${SPRY_WERROR}>:-Werror>)
  # The passes branch more than they loop, so -O3 makes them a fifth larger and no faster.
  string(REPLACE -O3 -O2 CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
endif()
if(MINGW)
  add_compile_definitions(__USE_MINGW_ANSI_STDIO=1)
endif()

# For the product's own code. A fused multiply-add would fold constants differently on Arm.
function(spry_keep_to_c17 target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wpedantic -Wvla -ffp-contract=off ${section_flags}
      $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-static-in-inline> $<$<BOOL:${is_elf}>:-fno-semantic-interposition>)
  endif()
endfunction()

# Programs that load a Vulkan driver stay out of this: the driver's leaks are not ours.
function(spry_sanitize target)
  if(SPRY_SANITIZE)
    set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  elseif(SPRY_SANITIZE_THREADS)
    set(flags -fsanitize=thread)
  endif()
  if(SPRY_SANITIZE OR SPRY_SANITIZE_THREADS)
    target_compile_options(${target} PRIVATE ${flags})
    target_link_options(${target} PUBLIC ${flags})
  endif()
endfunction()

# The stack that Linux gives a program, which the deepest modules need.
set(stack_bytes 8388608)
if(MSVC)
  set(command_link_options /STACK:${stack_bytes})
elseif(MINGW)
  set(command_link_options -municode LINKER:--stack,${stack_bytes})
elseif(EMSCRIPTEN)
  set(wasm_link_options -sTOTAL_STACK=${stack_bytes} -sALLOW_MEMORY_GROWTH)
  set(command_link_options ${wasm_link_options} -sENVIRONMENT=node -sEXIT_RUNTIME -sWASM_ASYNC_COMPILATION=0
    -sFILESYSTEM=0 -sASSERTIONS=0 --js-library=${PROJECT_SOURCE_DIR}/npm/os_node.cjs)
endif()
