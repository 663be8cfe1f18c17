#!/usr/bin/env bash
# Builds Spry for AArch64 into build/on-aarch64, and runs a suite on its native code under qemu-user.
#
#   tools/on_aarch64.sh soak [OPTION VALUE]...
#   tools/on_aarch64.sh conformance [ARGUMENT]...
#   tools/on_aarch64.sh accesses
#   tools/on_aarch64.sh images         also needs the test preset built, for the interpreter
#   tools/on_aarch64.sh kernels        also needs build/spry, to compare with
set -euo pipefail
cd "$(dirname "$0")/.."

build=$PWD/build/on-aarch64
tools/install.sh test
cmake --log-level=WARNING -S . -B "$build" -G Ninja --toolchain cmake/toolchains/aarch64.cmake \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O2 -DSPRY_LTO=OFF \
    -DCMAKE_EXE_LINKER_FLAGS=-static >/dev/null
cmake --build "$build" --target spry_command spry_shared
printf '#!/bin/sh\nexec qemu-aarch64 "${0%%-emulated}" "$@"\n' >"$build/spry-emulated"
chmod +x "$build/spry-emulated"

export PYTHONPATH=tests
case ${1-} in
soak)
    aarch64-linux-gnu-gcc -O2 -D_GNU_SOURCE -Itests/soak -Iinclude -Isrc tests/soak/*.c tests/soak/generator/*.c \
        -L"$build" -Wl,-rpath,"$build" -lspry -lm -o "$build/soak"
    exec qemu-aarch64 -L /usr/aarch64-linux-gnu "$build/soak" --folder build/soak-findings-aarch64 --on native "${@:2}"
    ;;
conformance)
    export SPRY_CONFORMANCE_CACHE=${SPRY_CONFORMANCE_CACHE:-$PWD/build/conformance-cache}
    SPRY=$build/spry-emulated exec python3 -m conformance --ways native-O0,native "${@:2}"
    ;;
accesses) SPRY=$build/spry-emulated exec python3 tests/accesses_test.py ;;
images)
    aarch64-linux-gnu-gcc -O2 -static -Iinclude tests/images/{cases,on_spry}.c "$build/libspry.a" -lm -o "$build/probe"
    cp "$build/spry-emulated" "$build/probe-emulated"
    SPRY=${SPRY:-$PWD/build/test/spry} SPRY_IMAGE_PROBE=$build/probe-emulated exec python3 tests/images_test.py
    ;;
kernels) exec python3 -m support.same_kernels "$build/spry-emulated" ;;
*)
    echo "usage: $0 soak | conformance | accesses | images | kernels" >&2
    exit 2
    ;;
esac
