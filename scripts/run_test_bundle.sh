#!/usr/bin/env bash
# The `run` of `make test-bundle`: what `make test-gpu` does, on a host that cannot build.
#
#   ./run [PYTEST_ARGUMENT...]
set -euo pipefail

if [[ -n ${GPUIMG_CORPUS:-} ]]; then
    GPUIMG_CORPUS=$(realpath "$GPUIMG_CORPUS")
fi
cd "$(dirname "$0")"
export GPUIMG=$PWD/bin/gpuimg GPUIMG_REQUIRE_GPU=${GPUIMG_REQUIRE_GPU:-1}
exec scripts/run_tests.sh bin/test_* -- "$@"
