#!/usr/bin/env bash
# Makes a Debian package beside ROOT, which holds an installation under /usr, and prints its path.
#
#   scripts/pack_deb.sh ROOT VERSION [LIBRARY...]     the libraries are those loaded on first use
#
# DEBFULLNAME and DEBEMAIL name the maintainer.
set -euo pipefail
umask 022

readonly ROOT=$1 VERSION=$2
architecture=$(dpkg --print-architecture)
package=$(dirname "$ROOT")/gpuimg_${VERSION}_$architecture.deb

# dpkg-shlibdeps works only inside a source package, so it gets the least of one.
dependencies() (
    cd "$ROOT"
    trap 'rm -r debian' EXIT
    mkdir debian
    echo 'Source: gpuimg' >debian/control
    dpkg-shlibdeps -O "$PWD/usr/bin/gpuimg" | sed -n 's/^shlibs:Depends=//p'
)

mkdir "$ROOT/DEBIAN"
strip --remove-section=.comment --remove-section=.note "$ROOT/usr/bin/gpuimg"
gzip -9n "$ROOT/usr/share/man/man1/gpuimg.1"
depends=$(dependencies)
for library in "${@:3}"; do
    depends+=", $(dpkg-query --search "$library" | sed 's/:.*//')"
done
# The NVIDIA driver is no dependency: without it, the same binary runs on the CPU.
cat >"$ROOT/DEBIAN/control" <<END
Package: gpuimg
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-gpuimg maintainers} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk --apparent-size "$ROOT/usr" | cut -f 1)
Depends: $depends
Section: science
Priority: optional
Description: batch processing of scientific images on a GPU or the CPU
 gpuimg runs a pipeline of calibration, filtering, stacking and measuring steps
 over many image files. Every device gives the same bytes, so results can be
 held to reference images.
END
(cd "$ROOT" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
chmod -R u=rwX,go=rX "$ROOT"
dpkg-deb --root-owner-group -Zxz --build "$ROOT" "$package" >/dev/null
echo "$package"
