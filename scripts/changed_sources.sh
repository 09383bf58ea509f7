#!/usr/bin/env bash
# Lists the C files that differ most from a commit, new files included. A header counts for the C
# file of its stem. Without that commit, as in a shallow clone, only uncommitted changes count.
#
#   scripts/changed_sources.sh COMMIT MAX_FILES
set -euo pipefail

base=$({ git rev-parse --verify "$1" || git rev-parse --verify HEAD; } 2>/dev/null) || exit 0
{
    git diff --numstat --no-renames --relative "$base" -- '*.[ch]'
    git ls-files -z --others --exclude-standard -- '*.[ch]' | xargs -0 -r -n 1 wc -l
} | awk '
    { sub(/\.h$/, ".c", $NF); added[$NF] += $1 }
    END { for (file in added) if ((getline line < file) > 0 && !close(file)) print added[file], file }' |
    sort -k1,1nr -k2 | awk -v count="$2" 'NR <= count { print $2 }'
