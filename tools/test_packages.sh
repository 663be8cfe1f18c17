#!/bin/sh
# Builds the committed tree afresh, twice, and uses it as others get it: from `cmake --install`, from the .deb, from the
# tarball, and through FetchContent. Each must optimize a shader, and run it to the right words. Arguments go to CMake:
# -DCMAKE_BUILD_TYPE=None is the quickest.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$root" source

mkdir user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(User C)
if(URL)
  include(FetchContent)
  FetchContent_Declare(Spry GIT_REPOSITORY ${URL} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(Spry)
else()
  find_package(Spry 0.1 REQUIRED)
endif()
add_executable(user ../source/examples/embed.c)
target_link_libraries(user PRIVATE Spry::shared)
spry_optimize_shaders(shaders SHADERS ../source/tests/flags/pointers.spvasm OPTIONS --legalize-hlsl
  --target-env=vulkan1.1 OUTPUT_VARIABLE shader)
add_custom_target(run COMMAND Spry::spry-opt -O --strip-debug ${shader} -o stripped.spv
  COMMAND Spry::command run stripped.spv --groups 1,1,1 --buffer 0:0=../in.bin:out.bin)
add_dependencies(run shaders)
END
printf '\001\0\0\0\002\0\0\0' >in.bin
printf '\001\0\0\0\007\0\0\0' >expected.bin

quietly() {
    "$@" >log 2>&1 || { cat log; exit 1; }
}

use() {
    name=$1
    shift
    quietly cmake -G Ninja -S user -B "$name" "$@"
    quietly cmake --build "$name" --target user run
    "$name/user" | grep -q 'OpConstant .* 42'
    cmp "$name/out.bin" expected.bin
    echo "$name: optimized and ran a shader"
}

quietly cmake -G Ninja -S source -B build "$@"
quietly cmake --build build
quietly cmake --install build --prefix "$work/prefix"
quietly cpack --config build/CPackConfig.cmake -B packages
dpkg-deb --extract packages/*.deb unpacked
tar -xzf packages/*.tar.gz
rm -rf build
use installed -DCMAKE_PREFIX_PATH="$work/prefix"
use deb -DCMAKE_PREFIX_PATH="$work/unpacked/usr"
use tarball -DCMAKE_PREFIX_PATH="$(echo "$work"/spry-*)"
use fetched -DURL="file://$work/source" -DCOMMIT="$(git -C source rev-parse HEAD)" "$@"
echo "spry-opt, stripped: $(wc -c <unpacked/usr/bin/spry-opt) bytes; the .deb depends on $(dpkg-deb --field packages/*.deb Depends)"
