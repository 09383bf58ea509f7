#!/usr/bin/env bash
# Names the system packages that are missing, or with --install gets them through apt.
#
#   scripts/dependencies.sh [--install] GROUP...     the groups are in the first column below
set -euo pipefail

# group, Debian package, a command that succeeds if it is there
readonly NEEDS="
build   gcc             ${CC:-cc} --version
build   libc6-dev       ${CC:-cc} -E -include stdio.h -x c /dev/null
build   pkg-config      pkg-config --version
build   libtiff-dev     pkg-config --atleast-version=4.5.0 libtiff-4
build   libpng-dev      pkg-config libpng
build   libinih-dev     pkg-config inih
build   libdeflate-dev  pkg-config libdeflate
build   libisal-dev     pkg-config libisal
build   zlib1g-dev      pkg-config zlib
build   libzstd-dev     pkg-config libzstd
build   libexpat1-dev   pkg-config expat
formats libcfitsio-dev  pkg-config cfitsio
formats libjpeg-dev     pkg-config libjpeg
formats libhdf5-dev     pkg-config --atleast-version=1.10.7 hdf5
formats libblosc-dev    pkg-config blosc
formats liblz4-dev      pkg-config liblz4
formats liblzf-dev      pkg-config liblzf
formats libjson-c-dev   pkg-config json-c
test    libcmocka-dev   pkg-config cmocka
python  python3-venv    python3 -m ensurepip --version
lint    clang-format    clang-format --version
lint    clang-tidy      clang-tidy --version
lint    shellcheck      shellcheck --version
fuzz    clang           clang --version
fuzz    libclang-rt-dev has_libfuzzer
slurm   munge           test -x /usr/sbin/munged
slurm   slurmctld       test -x /usr/sbin/slurmctld
slurm   slurmd          test -x /usr/sbin/slurmd
slurm   slurm-client    command -v sbatch
deb     dpkg-dev        dpkg-shlibdeps --version
shells  zsh             zsh --version
shells  man-db          man --version
shells  parallel        parallel --version
readers fitsverify      command -v fitsverify
imagej  default-jdk-headless javac -version
imagej  libij-java      test -r /usr/share/java/ij.jar
readers gdal-bin        gdalinfo --version
readers python3-gdal    test -d /usr/lib/python3/dist-packages/osgeo_utils
readers libvips-tools   vips --version
"

has_libfuzzer() {
    compgen -G "$(clang --print-runtime-dir)/libclang_rt.fuzzer*"
}

list_missing() {
    local group package probe
    while read -r group package probe; do
        # shellcheck disable=SC2086 # the probe is a command line
        if [[ -n $group && " $* " == *" $group "* ]] && ! $probe &>/dev/null </dev/null; then
            echo "$package"
        fi
    done <<<"$NEEDS"
}

install_packages() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing with ${sudo[*]:+sudo }apt-get: $*"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

install=false
if [[ ${1:-} == --install ]]; then
    install=true
    shift
fi

mapfile -t missing < <(list_missing "$@")
if ((${#missing[@]})) && $install && command -v apt-get >/dev/null; then
    install_packages "${missing[@]}"
    mapfile -t missing < <(list_missing "$@")
fi
if ((${#missing[@]})); then
    echo "Missing or too old: ${missing[*]}" >&2
    echo "On Debian 12, Ubuntu 24.04 or later: sudo apt-get install ${missing[*]}" >&2
    exit 1
fi
