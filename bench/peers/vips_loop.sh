#!/bin/bash
# The frame-by-frame jobs as a shell loop over vips. Runs beside dark.tif and gain.tif as
#     vips_loop.sh boxcar|median_gaussian THREADS FRAMES OUT
set -euo pipefail
export work=$1 out=$4 VIPS_CONCURRENCY=1
threads=$2 frames=$3

process() {
    local name=${1##*/}
    local a=$name.a.v b=$name.b.v
    vips subtract "$1" dark.tif "$a"
    vips divide "$a" gain.tif "$b"
    if [[ $work == boxcar ]]; then
        vips convsep "$b" "$out/$name" boxcar.mat --precision float
    else
        vips rank "$b" "$a" 5 5 12
        vips convsep "$a" "$out/$name" gaussian.mat --precision float
    fi
    rm "$a" "$b"
}
export -f process

printf '5 1 5 0\n1 1 1 1 1\n' >boxcar.mat
# vips gaussblur cannot reach 4 sigma.
awk -v CONVFMT=%.9g -v OFMT=%.9g 'BEGIN {
    for (x = -32; x <= 32; x++) { w = exp(-x * x / 128); sum += w; row = row " " w }
    print 65, 1, sum, 0; print row
}' >gaussian.mat
printf '%s\0' "$frames"/*.tif | xargs -0 -n 1 -P "$threads" bash -ec 'process "$@"' loop
