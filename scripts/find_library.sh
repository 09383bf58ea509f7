#!/usr/bin/env bash
# Prints the path of a pkg-config package's shared library, under the name by which it is loaded.
#
#   scripts/find_library.sh PACKAGE
set -euo pipefail

read -ra folders <<<"$(pkg-config --libs-only-L "$1")"
read -r first _ <<<"$(pkg-config --libs-only-l "$1")"
# shellcheck disable=SC2086 # CC may have arguments
library=$(realpath "$(${CC:-cc} "${folders[@]/#-L/-B}" -print-file-name="lib${first#-l}.so")")
echo "${library%/*}/$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')"
