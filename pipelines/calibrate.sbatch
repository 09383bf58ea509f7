#!/usr/bin/env bash
# Flat-field correction of a scan on a Slurm cluster. DATA holds darks/, flats/ and frames/.
#
#   sbatch calibrate.sbatch DATA OUT [TASKS]
#
# The first job lists the frames and makes the masters. It then submits this script again, as an
# array whose tasks split the frames. Any task may be requeued. Submitting it anew makes only what
# is missing. GPUIMG names the binary, if it is not on PATH.
#
# The array takes its resources from the lines below, so put partition, account and GPUs here.
#SBATCH --job-name=calibrate
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

readonly DATA=${1:?usage: sbatch calibrate.sbatch DATA OUT [TASKS]} OUT=${2:?OUT is missing}
readonly TASKS=${3:-8} GPUIMG=${GPUIMG:-gpuimg}
# The shards are computed from this list, so a file that arrives later must not get into it.
readonly LIST=$OUT/frames-${4:-$SLURM_JOB_ID}.txt

freeze_list() {
    mkdir -p "$OUT"
    find -L "$(realpath "$DATA/frames")" -maxdepth 1 -type f ! -name '.*' \
        \( -iname '*.tif' -o -iname '*.tiff' -o -iname '*.png' \) | LC_ALL=C sort -V >"$LIST.part"
    [[ -s $LIST.part ]] || { echo "$DATA/frames holds no images" >&2 && exit 3; }
    mv "$LIST.part" "$LIST"
}

make_masters() {
    "$GPUIMG" run - --resume "data=$DATA" "out=$OUT" <<'INI'
[darks]
op = load
path = ${data}/darks

[dark]
op = stack
method = mean

[save_dark]
op = save
path = ${out}/masters/dark.tif

[flats]
op = load
path = ${data}/flats

[flat]
op = stack
method = median

[save_flat]
op = save
path = ${out}/masters/flat.tif
INI
}

correct_shard() {
    "$GPUIMG" run - --resume --shard slurm "list=$LIST" "out=$OUT" <<'INI'
[dark]
op = load
path = ${out}/masters/dark.tif

[flat]
op = load
path = ${out}/masters/flat.tif

[frames]
op = load
list = ${list}

[flatfield]
dark = dark
flat = flat
floor = 1
min_transmission = 1e-6
log = true

[save]
path = ${out}/frames/{stem}.tif
INI
}

if [[ -n ${4:-} ]]; then
    correct_shard
else
    [[ -e $LIST ]] || freeze_list
    make_masters
    sbatch --array="1-$TASKS" "$0" "$DATA" "$OUT" "$TASKS" "$SLURM_JOB_ID"
fi
