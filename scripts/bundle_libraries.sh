#!/usr/bin/env bash
# Copies the shared libraries that FOLDER/bin/* need into FOLDER/lib, and their licences into
# FOLDER/licences. The C library stays the host's: it must match its loader.
#
#   scripts/bundle_libraries.sh FOLDER [LIBRARY...]     the libraries are those loaded on first use
set -euo pipefail

readonly FOLDER=$1
shift
readonly GLIBC='/lib(c|m|dl|rt|pthread|resolv)\.so'

mapfile -t libraries < <(ldd "$FOLDER"/bin/* "$@" | awk '$2 == "=>" { print $3 }' | sort -u | grep -Ev "$GLIBC")
libraries+=("$@")
install -D -m 644 -t "$FOLDER/lib" "${libraries[@]}"
"$(dirname "$0")/copy_licences.sh" "$FOLDER/licences" "${libraries[@]}"
