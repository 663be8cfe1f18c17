# Reads the headers, and writes into FOLDER what keeps Spry's internal names away from its users' programs:
#
#   prefix.h    renames each function and variable that src/ declares to spry_internal_NAME, for the static libraries
#   exports.*   the functions of include/spry/, for the shared library, in the forms of three linkers
#
# Run as: cmake -DSOURCE=... -DFOLDER=... -P WriteSymbols.cmake
# A declaration starts in the first column, as clang-format puts it. tests/library_test.py checks that none is missed.

cmake_minimum_required(VERSION 3.22)

function(find_declared pattern result)
  file(GLOB_RECURSE headers ${pattern})
  list(FILTER headers EXCLUDE REGEX "/(cli|generated|vulkan)/[^/]+$")
  set(names)
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX REPLACE "[[][^]\n]*[]]" "" text "${text}")
    string(REGEX REPLACE "[][;]" "@" text "${text}") # which would act on lists
    string(REGEX REPLACE "\n(static|typedef) " "\n " text "${text}")
    string(REGEX MATCHALL "\n([A-Za-z_][A-Za-z0-9_ *]*[ *])?[a-z][a-z0-9_]*[(]" functions "${text}")
    string(REGEX MATCHALL "\n[A-Za-z_][A-Za-z0-9_ *]*(,[a-z0-9_ ,\n]+)?@" others "${text}")
    string(REGEX MATCHALL "[a-z][A-Za-z0-9_]*[(,@]" found "${functions} ${others}")
    list(APPEND names ${found})
  endforeach()
  list(TRANSFORM names REPLACE "[(,@]" "")
  list(REMOVE_DUPLICATES names)
  list(SORT names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# The file is left alone if it would not change, since every object depends on it.
function(write_list file before line after)
  list(TRANSFORM ARGN REPLACE ".+" "${line}")
  list(JOIN ARGN "" lines)
  file(CONFIGURE OUTPUT ${FOLDER}/${file} CONTENT "${before}${lines}${after}")
endfunction()

find_declared(${SOURCE}/src/*.h internal)
write_list(prefix.h "" "#define \\0 spry_internal_\\0\n" "" ${internal})

find_declared(${SOURCE}/include/spry/*.h public)
list(JOIN public ";\n" listed)
file(CONFIGURE OUTPUT ${FOLDER}/exports.map CONTENT "{\nglobal:\n${listed};\nlocal: *;\n};\n")
write_list(exports.def "EXPORTS\n" "\\0\n" "" ${public})
write_list(exports.list "" "_\\0\n" "" ${public})
