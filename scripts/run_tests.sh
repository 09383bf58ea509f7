#!/usr/bin/env bash
# Runs the C test programs, then pytest, from the folder that holds tests/.
#
#   scripts/run_tests.sh PROGRAM... [-- PYTEST_ARGUMENT...]
#
# PYTHON names the interpreter. tests/conftest.py lists the other variables.
set -uo pipefail

# A sanitizer's default exit code, 1, is also gpuimg's for "the images differ".
export ASAN_OPTIONS=${ASAN_OPTIONS:-exitcode=99}
export TSAN_OPTIONS=${TSAN_OPTIONS:-halt_on_error=1}
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-exitcode=99:print_stacktrace=1}

# OpenBLAS's idle threads spin at start-up, and the tests already use every core.
export OPENBLAS_NUM_THREADS=${OPENBLAS_NUM_THREADS:-1}

# Shows cmocka's totals, or all of its output after a failure.
# shellcheck disable=SC2317 # xargs calls it
run_program() {
    local log
    if log=$("$1" 2>&1); then
        printf '%s\n%s\n' "${1##*/}" "$(grep -E '^\[  (PASSED|SKIPPED) +\] [0-9]+ test' <<<"$log")"
    else
        printf '%s\n%s FAILED\n' "$log" "$1"
        return 1
    fi
}

programs=()
while (($#)) && [[ $1 != -- ]]; do
    programs+=("$1")
    shift
done
(($#)) && shift

status=0
export -f run_program
# shellcheck disable=SC2016 # the inner shell expands it
((${#programs[@]} == 0)) || printf '%s\0' "${programs[@]}" |
    xargs -0 -n 1 -P "$(($(nproc) < 4 ? $(nproc) : 4))" bash -c 'run_program "$0"' || status=1

python=${PYTHON:-python3}
parallel=()
"$python" -c 'import xdist' 2>/dev/null && parallel=(--numprocesses auto --dist worksteal)
"$python" -m pytest -q "${parallel[@]}" "$@" || status=1
exit "$status"
