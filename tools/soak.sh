#!/usr/bin/env bash
# Builds the runner of generated programs with assertions and the IR verifier, and runs it.
#
#   tools/soak.sh [OPTION VALUE]...    --help lists them
#
# Findings are left in build/soak-findings.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/install.sh test
cmake --log-level=WARNING --preset test >/dev/null
cmake --build --preset test --target soak spry_command
for manifest in "${SPRY_JUDGES:-$PWD/.tools/judges}"/share/vulkan/icd.d/lvp_icd*.json; do
    if [[ -f $manifest ]]; then
        export VK_ICD_FILENAMES=${VK_ICD_FILENAMES:-$manifest}
    fi
done
exec build/test/drivers/soak --folder build/soak-findings "$@"
