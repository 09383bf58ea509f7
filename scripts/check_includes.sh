#!/usr/bin/env bash
# Checks that a file includes only its own layer and those before it, and that modules form no
# include cycle. A module is the files of one folder that share a stem: x.c, x.h, x.cu, x.cuh.
set -euo pipefail

readonly LAYERS='kernels core/base core/backend core/fs core/codec core/meta core/formats
    core/pipeline core/graph core/plan core/resume core/run core/compare core/bench cli'

includes=$(grep -rnE '^\s*#\s*include\s*"' cli core kernels)
status=0

awk -F '[:"]' -v layers="$LAYERS" '
    function layer_of(path, i) {
        for (i = 1; i <= count; i++)
            if (index(path, names[i] "/") == 1 && path !~ /\.\./)
                return i
        return 0
    }
    BEGIN { count = split(layers, names, /[ \n]+/) }
    !layer_of($4) || layer_of($4) > layer_of($1) {
        print $1 ":" $2 ": may not include " $4 "; see docs/internals/architecture.md"
        failed = 1
    }
    END { exit failed }' <<<"$includes" || status=1

if ! sed -E 's/^([^:]*)\.\w+:[^"]*"([^"]*)\.\w+".*/\1 \2/' <<<"$includes" | sort -u | tsort >/dev/null; then
    echo "The modules of each loop above include one another"
    status=1
fi
exit $status
