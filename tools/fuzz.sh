#!/usr/bin/env bash
# Fuzzes the binary or the text reader, and the pipeline behind it, under ASan and UBSan.
#
#   tools/fuzz.sh binary | text [SECONDS] [FOLDER...]
#
# With 0 seconds it only replays its corpus. It starts from the project's own modules and any in the folders.
# Findings are left in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

form=${1-}
seconds=${2:-60}
case $form in
binary) options=(-O0) ;;
text) options=(-O0 -S) ;;
*)
    echo "usage: $0 binary | text [SECONDS] [FOLDER...]" >&2
    exit 2
    ;;
esac

tools/install.sh fuzz
mkdir -p "build/fuzz/$form"
mapfile -t sources < <(find src -name '*.c' -not -path 'src/cli/*')
clang-14 -std=c17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Isrc \
    -D_GNU_SOURCE -DSPRY_VERSION='"fuzz"' "${sources[@]}" tests/fuzz/optimize.c -lm -o build/fuzz/optimize
# Some of the text tests are bad input on purpose.
build/spry opt "${options[@]}" examples tests/text "${@:3}" -o "build/fuzz/$form-seeds" 2>/dev/null || true
limit=-max_total_time=$seconds
((seconds)) || limit=-runs=0
build/fuzz/optimize "$limit" -timeout=10 -max_len=32768 -artifact_prefix=build/fuzz/ \
    "build/fuzz/$form" "build/fuzz/$form-seeds"
