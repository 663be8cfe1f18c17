#!/usr/bin/env bash
# Builds Spry for other platforms, each into build/PLATFORM, after installing its toolchain.
#
#   tools/build_platforms.sh BUILD_TYPE PLATFORM...
set -euo pipefail
cd "$(dirname "$0")/.."

export ZIG=${ZIG:-$(command -v zig || echo "${SPRY_JUDGES:-$PWD/.tools/judges}-zig/bin/zig")}
# Debian's Emscripten needs a module of Debian's, where only Debian's own Node looks.
export NODE_PATH=${NODE_PATH:+$NODE_PATH:}/usr/share/nodejs
# emcc starts Python for each file, which is slow through a version manager's wrapper.
if command -v python3 >/dev/null; then
    export EMSDK_PYTHON=${EMSDK_PYTHON:-$(python3 -c 'import sys; print(sys.executable)')}
fi
for platform in "${@:2}"; do
    tools/install.sh "$platform"
    if [[ $platform == macos && ! -x $ZIG ]]; then
        echo "Skipping macos: it needs zig, or micromamba to install that"
        continue
    fi
    type=$1
    # Unoptimized WebAssembly takes Node many seconds to load, and more stack than it has.
    if [[ $platform == wasm ]]; then type=Release; fi
    echo "Building into build/$platform ..."
    mkdir -p build
    log=build/$platform.log
    if ! { cmake --preset "$platform" -DCMAKE_BUILD_TYPE="$type" && cmake --build "build/$platform" -j "$(nproc)"; } >"$log" 2>&1; then
        grep -v '^\[' "$log"
        exit 1
    fi
    grep 'warning:' "$log" || true
done
