#!/usr/bin/env bash
# Holds the source to its layers: a file may include its own layer and those before it.
set -euo pipefail

readonly LAYERS='kernels core/base core/backend core/fs core/codec core/meta core/formats
    core/pipeline core/graph core/plan core/resume core/run core/compare core/bench cli'

grep -rnE '^\s*#\s*include\s*"' cli core kernels | awk -F '[:"]' -v layers="$LAYERS" '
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
    END { exit failed }'
