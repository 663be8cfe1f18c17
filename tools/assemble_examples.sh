#!/usr/bin/env bash
# Rewrites the unoptimized assembly text beside each GLSL example. Needs glslang and spirv-dis.
set -euo pipefail
cd "$(dirname "$0")/../examples"
PATH=${SPRY_JUDGES:-../.tools/judges}/bin:$PATH

binary=$(mktemp)
trap 'rm -f "$binary"' EXIT
for source in *.comp *.frag *.vert; do
    glslangValidator -V --quiet --target-env vulkan1.1 "$source" -o "$binary"
    spirv-dis --no-indent "$binary" -o "$source.spvasm"
done
