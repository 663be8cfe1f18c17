#!/usr/bin/env bash
# Fills build/packages from the builds that `make packages` has made.
set -euo pipefail
cd "$(dirname "$0")/../build"

rm -rf packages
for build in . aarch64 windows; do
    cpack --config "$build/CPackConfig.cmake" -B "$PWD/packages" >packages.log 2>&1 || { cat packages.log; exit 1; }
done
rm -rf packages/_CPack_Packages
npm pack --silent ./wasm/npm/package --pack-destination packages >/dev/null
wc --bytes packages/*
