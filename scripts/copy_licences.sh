#!/usr/bin/env bash
# Copies the licence of each library into FOLDER, and warns of any that it cannot find.
#
#   scripts/copy_licences.sh FOLDER LIBRARY...
set -euo pipefail
shopt -s nullglob

readonly FOLDER=$1
shift

# Prints the files where the licence may be, the likeliest first.
candidates() {
    local owner toolkit
    if [[ $1 == *libcudart_static.a ]]; then
        toolkit=$(dirname "$1")/..
        printf '%s\n' "$toolkit/EULA.txt" \
            "$toolkit"/{dist-info,../..}/nvidia_cuda_runtime*/{licenses/,}License.txt
    fi
    # With its folder, which tells it from the same library for another processor.
    if owner=$(dpkg-query --search "*/${1#"${1%/*/*}/"}" 2>/dev/null); then
        echo "/usr/share/doc/${owner%%:*}/copyright"
    fi
}

copy_licence() {
    local name=${1##*/} file common
    while read -r file; do
        [[ -f $file ]] || continue
        install -D -m 644 "$file" "$FOLDER/${name%%.*}.txt"
        # Debian's files only point to the common licences.
        for common in /usr/share/common-licenses/*; do
            ! grep -qwF "$common" "$file" || install -D -m 644 -t "$FOLDER/common" "$common"
        done
        return
    done < <(candidates "$1")
    echo "warning: found no licence for $1; add it to $FOLDER before you pass the package on" >&2
}

for library; do
    copy_licence "$library"
done
