#!/usr/bin/env bash
# Copies the shared libraries that FOLDER/bin/* need into FOLDER/lib, and their licences, where dpkg
# knows them, into FOLDER/licences. The C library stays the host's: it must match its loader.
#
#   scripts/bundle_libraries.sh FOLDER
set -euo pipefail

readonly FOLDER=$1
readonly GLIBC='/lib(c|m|dl|rt|pthread)\.so'

copy_licence() {
    local owner
    owner=$(dpkg-query --search "*/$(basename "$1")" 2>/dev/null) || return 0
    local package=${owner%%:*}
    if [[ -f /usr/share/doc/$package/copyright ]]; then
        install -D -m 644 "/usr/share/doc/$package/copyright" "$FOLDER/licences/$package.txt"
    fi
}

libraries=$(ldd "$FOLDER"/bin/* | awk '$2 == "=>" { print $3 }' | sort -u | grep -Ev "$GLIBC")
for library in $libraries; do
    install -D -m 644 "$library" "$FOLDER/lib/$(basename "$library")"
    copy_licence "$library"
done
