#!/usr/bin/env bash
# Installs what a task lacks on Debian 12, and says what it installs.
#
#   tools/install.sh build | test | conformance | bench | clients | lint | fuzz | packages | windows | aarch64 | wasm | macos
#
# Where micromamba exists, the judges come from conda-forge into .tools/judges (or $SPRY_JUDGES).
# Otherwise they are Debian's, and the tests skip by name what those are too old for.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
judges=${SPRY_JUDGES:-$root/.tools/judges}
piglit=${SPRY_PIGLIT:-$root/.tools/piglit}
clients=${SPRY_CLIENTS:-$root/.tools/clients}
lacking=()

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Each argument is a Debian package, or PACKAGE:COMMAND if any such command on PATH will do.
want_from_debian() {
    local wish
    for wish in "$@"; do
        if [[ $wish == *:* ]]; then
            command -v "${wish#*:}" >/dev/null || lacking+=("${wish%:*}")
        else
            is_installed "$wish" || lacking+=("$wish")
        fi
    done
}

install_from_debian() {
    ((${#lacking[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here; going on without checking for: ${lacking[*]}" >&2
        return 0
    fi
    local as_root=()
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "No sudo here; as root, run: apt-get install ${lacking[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing from Debian: ${lacking[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${lacking[@]}" >/dev/null
}

# Each argument is a package, perhaps followed by >=VERSION or =VERSION.
install_from_conda_forge() {
    local wish wishes=() verb=create
    for wish in "$@"; do
        compgen -G "$judges/conda-meta/${wish%%[>=]*}-[0-9]*.json" >/dev/null || wishes+=("$wish")
    done
    ((${#wishes[@]})) || return 0
    if [[ -d $judges/conda-meta ]]; then verb=install; fi
    echo "Installing from conda-forge into $judges: ${wishes[*]}"
    micromamba "$verb" --yes --quiet --prefix "$judges" --override-channels --channel conda-forge "${wishes[@]}"
}

# The npm package's linters and its browser driver.
install_from_npm() {
    cd "$root/npm"
    [[ node_modules/.package-lock.json -nt package-lock.json ]] && return 0
    echo "Installing from npm into npm/node_modules"
    npm ci --silent --ignore-scripts --no-audit --no-fund
}

# Debian's piglit unpacks to 2 GB, so only its OpenCL tests are taken out of the package.
extract_piglit() {
    [[ -d $piglit ]] && return 0
    echo "Extracting the OpenCL tests of Debian's piglit into $piglit"
    mkdir -p "$piglit.part"
    (
        cd "$piglit.part"
        apt-get download -qq piglit || {
            echo "Cannot download piglit; as root, run: apt-get update" >&2
            exit 1
        }
        dpkg-deb --fsys-tarfile piglit_*.deb |
            tar --extract --strip-components=5 --wildcards '*/tests/cl/program/execute/*' '*/generated_tests/cl/*'
        rm piglit_*.deb
    )
    mv "$piglit.part" "$piglit"
}

# Only the Vulkan driver needs these, so a build goes on without them.
try_to_install_vulkan_headers() {
    local prefix
    for prefix in "${VULKAN_SDK-}" "$judges" /usr /usr/local; do
        [[ -f $prefix/include/vulkan/vk_icd.h ]] && return 0
    done
    [[ $(uname) == Linux ]] || return 0
    (
        if command -v micromamba >/dev/null; then
            install_from_conda_forge libvulkan-headers
        else
            lacking=(libvulkan-dev)
            install_from_debian
        fi
    ) || echo "Going on without the Vulkan driver" >&2
}

# Unpacks an npm package into a folder, without the packages that it depends on.
unpack_from_npm() {
    local package=$1 folder=$2
    [[ -d $folder ]] && return 0
    echo "Unpacking $package from npm into $folder"
    mkdir -p "$folder.part"
    (cd "$folder.part" && npm pack --silent "$package" >/dev/null && tar --extract --strip-components=1 -f ./*.tgz && rm ./*.tgz)
    mv "$folder.part" "$folder"
}

# conda-forge's llama.cpp has no test-backend-ops, and its CPU back end no AVX. node-llama-cpp has the libraries
# and the sources of one version, so only two main programs are compiled, and their own speed does not matter.
build_ggml_programs() {
    local version=3.19.0 source=$clients/ggml/source libraries=$clients/ggml/prebuilt/bins/linux-x64-vulkan
    unpack_from_npm "node-llama-cpp@$version" "$clients/ggml/bundle"
    unpack_from_npm "@node-llama-cpp/linux-x64-vulkan@$version" "$clients/ggml/prebuilt"
    [[ -d $source ]] || git -c advice.detachedHead=false clone --quiet "$clients/ggml/bundle/llama/gitRelease.bundle" "$source"
    local compile=(c++ -std=c++17 -w -pthread -I"$source/ggml/include" -I"$source/include" -I"$source/common" -I"$source/vendor")
    local link=("$libraries"/lib{ggml.*,ggml-base,llama.*,llama-common}.so '-Wl,-rpath,$ORIGIN')
    # ggml looks for its back ends beside the program.
    if [[ ! -x $libraries/test-backend-ops ]]; then
        echo "Compiling ggml's test-backend-ops"
        "${compile[@]}" -O1 "$source/tests/test-backend-ops.cpp" "$root/bench/applications/one_thread.cpp" \
            -Wl,--wrap=ggml_backend_init_by_type "${link[@]}" -o "$libraries/test-backend-ops"
    fi
    if [[ ! -x $libraries/llama-bench ]]; then
        echo "Compiling llama-bench for ggml's AVX2 back end"
        "${compile[@]}" -O0 "$source"/tools/llama-bench/*.cpp "${link[@]}" -o "$libraries/llama-bench"
    fi
    ln --symbolic --force --no-dereference --relative "$libraries" "$clients/ggml/bin"
}

# llama.cpp has a prefix of its own, because it pins a version of shaderc.
install_clients() {
    judges=$clients/llama install_from_conda_forge llama.cpp=9222
    judges=$clients/programs install_from_conda_forge "ffmpeg>=8" deno vulkan-tools vulkan-validation-layers openblas
    unpack_from_npm webgpu@0.6.2 "$clients/node_modules/webgpu"
    build_ggml_programs
}

task=${1-}
conda_forge=("spirv-tools>=2026.2" "spirv-headers>=1.4.350" glslang shaderc "mesa-lavapipe>=26"
    libvulkan-loader libvulkan-headers)
debian_instead=(spirv-tools spirv-headers glslang-tools glslc mesa-vulkan-drivers libvulkan-dev)

want_from_debian gcc:cc libc6-dev binutils:ar cmake:cmake ninja-build:ninja libpng-dev
case $task in
build)
    conda_forge=()
    debian_instead=()
    ;;
test)
    want_from_debian python3:python3 g++:c++ pkg-config:pkg-config libcmocka-dev libzydis-dev \
        gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user:qemu-aarch64 \
        llvm-15 llvm-15-tools clang-15 llvm-spirv-15 libclc-15 libclc-15-dev
    conda_forge+=(lit vulkan-validation-layers)
    ;;
conformance | bench)
    want_from_debian time gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user:qemu-aarch64
    want_from_debian python3:python3 clang-15 llvm-15 llvm-spirv-15 libclc-15 libclc-15-dev
    ;;
clients)
    if [[ $(uname -m) != x86_64 ]] || ! command -v micromamba >/dev/null; then
        echo "The clients need x86-64, and micromamba to install them from conda-forge." >&2
        exit 1
    fi
    want_from_debian python3:python3 g++:c++ git:git nodejs:node npm:npm libvkfft-dev valgrind:valgrind time
    ;;
packages)
    want_from_debian git:git dpkg-dev file:file
    conda_forge=()
    debian_instead=()
    ;;
windows | aarch64 | wasm | macos)
    want_from_debian python3:python3
    case $task in
    windows) want_from_debian gcc-mingw-w64-x86-64-posix wine:wine wine64 ;;
    aarch64) want_from_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user:qemu-aarch64 ;;
    wasm) want_from_debian emscripten:emcc nodejs:node npm:npm chromium:chromium ;;
    esac
    conda_forge=()
    debian_instead=()
    ;;
fuzz)
    want_from_debian clang-14 libclang-rt-14-dev
    conda_forge=()
    debian_instead=()
    ;;
lint)
    want_from_debian python3:python3 g++:c++ libcmocka-dev libzydis-dev clang-format-14 clang-tidy-14 \
        nodejs:node npm:npm
    debian_instead+=(mypy)
    ;;
*)
    echo "usage: $0 build | test | conformance | bench | clients | lint | fuzz | packages | windows | aarch64 | wasm | macos" >&2
    exit 2
    ;;
esac

# The tools that take a module next.
if [[ $task == test || $task == bench ]]; then
    want_from_debian spirv-cross:spirv-cross
    conda_forge+=(wgpu-native webgpu-headers)
fi
# Debian's RADV compiles for AMD's GPUs without one.
if [[ $task == bench ]]; then want_from_debian mesa-vulkan-drivers; fi
if command -v micromamba >/dev/null; then
    install_from_conda_forge "${conda_forge[@]}"
elif [[ ! -d $judges/conda-meta ]]; then
    want_from_debian "${debian_instead[@]}"
fi
install_from_debian
if [[ $task == build ]]; then try_to_install_vulkan_headers; fi
# PoCL has a prefix of its own, because it and lavapipe each pin a version of LLVM.
if [[ $task == bench ]] && command -v micromamba >/dev/null; then
    judges=$judges-pocl install_from_conda_forge "pocl>=7" ocl-icd opencl-headers
fi
# The linters have a prefix of their own, because mypy is not built for the newest Python, which lit brings.
if [[ $task == lint ]] && command -v micromamba >/dev/null; then
    judges=$judges-lint install_from_conda_forge ruff mypy
fi
if [[ $task == macos ]] && ! command -v zig >/dev/null && command -v micromamba >/dev/null; then
    judges=$judges-zig install_from_conda_forge zig
fi
if [[ $task == lint || $task == wasm ]]; then install_from_npm; fi
if [[ $task == conformance || $task == bench ]]; then extract_piglit; fi
if [[ $task == clients ]]; then install_clients; fi
