#!/usr/bin/env bash
# Runs one pipeline on each device present, and confirms that all write the same bytes.
#
#   scripts/demo.sh BINARY OUTPUT_FOLDER
set -euo pipefail

readonly GPUIMG=$1 OUT=$2
readonly PIPELINE=pipelines/running_total.ini
readonly EXIT_NO_DEVICE=4

run_on() {
    echo "\$ $GPUIMG run $PIPELINE --device $1 out=$OUT/$1"
    "$GPUIMG" run "$PIPELINE" --device "$1" "out=$OUT/$1"
}

run_on cpu
status=0
run_on cuda || status=$?
case $status in
0)
    cmp "$OUT/cpu/total.tif" "$OUT/cuda/total.tif"
    echo "The CPU and the GPU wrote the same bytes."
    ;;
"$EXIT_NO_DEVICE") echo "No usable GPU here, so only the CPU ran." ;;
*) exit "$status" ;;
esac
echo "Result: $OUT/cpu/total.tif   Preview: $OUT/cpu/total.png"
