"""`make install`, the Debian package and the bundle, outside the checkout: `make test-packages`."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY
from support import ROOT, files_in, load, save, write

pytestmark = pytest.mark.packages

BUILD = BINARY.parent
SHELL_HELP = ("man/man1/gpuimg.1*", "bash-completion/completions/gpuimg", "zsh/*/_gpuimg")


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def make(*arguments):
    """The variables of the make that runs these tests arrive through MAKEFLAGS."""
    output_of("make", "-C", ROOT, *arguments)


def newest(pattern):
    return max(BUILD.glob(pattern), key=lambda path: path.stat().st_mtime)


def install(folder):
    make("install", f"DESTDIR={folder}", "PREFIX=/opt/my tools")
    return folder / "opt/my tools"


def unpack_deb(folder):
    output_of("dpkg-deb", "--extract", newest("gpuimg_*.deb"), folder)
    return folder / "usr"


def unpack_bundle(folder):
    output_of("tar", "-xzf", newest("gpuimg-*-linux-*.tar.gz"), "-C", folder)
    (prefix,) = folder.iterdir()
    return prefix


@pytest.mark.parametrize("unpack", [install, unpack_deb, unpack_bundle])
def test_the_pipelines_run_from_it(tmp_path, unpack):
    prefix = unpack(tmp_path)
    pipelines = sorted(prefix.glob("**/pipelines/*.ini"))
    assert len(pipelines) == len(list(ROOT.glob("pipelines/*.ini")))
    output_of(prefix / "bin/gpuimg", "check", *pipelines, cwd=tmp_path)
    output_of(
        prefix / "bin/gpuimg", "run", pipelines[0].with_name("running_total.ini"), cwd=tmp_path
    )
    assert files_in(tmp_path / "out") == ["running_total/total.png", "running_total/total.tif"]
    assert all(list(prefix.glob(f"share/{pattern}")) for pattern in SHELL_HELP)


def test_uninstall_removes_our_files_and_no_others(tmp_path):
    prefix = install(tmp_path)
    (prefix / "share/gpuimg/pipelines/mine.ini").touch()
    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/my tools")
    assert files_in(prefix) == ["share/gpuimg/pipelines/mine.ini"]
    assert not (prefix / "share/doc/gpuimg").exists()


def test_the_deb_depends_on_each_library_that_it_links_or_loads():
    depends = output_of("dpkg-deb", "--field", newest("gpuimg_*.deb"), "Depends")
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", BINARY))
    needed += re.findall(r"lib(?:hdf5\w*|blosc|cfitsio)\.so\.\d+", BINARY.read_text("latin-1"))
    folder = output_of("cc", "-print-multiarch").strip()
    owners = {output_of("dpkg-query", "-S", f"*/{folder}/{n}").partition(":")[0] for n in needed}
    assert len({owner[:7] for owner in owners} & {"libhdf5", "libblos", "libcfit"}) == 3
    assert owners == {entry.split()[0] for entry in depends.split(",")}


def test_the_bundle_has_a_licence_for_each_library(gpuimg):
    with tarfile.open(newest("gpuimg-*-linux-*.tar.gz")) as bundle:
        paths = [name.partition("/")[2] for name in bundle.getnames()]
    libraries = {path[4:].partition(".")[0] for path in paths if path.startswith("lib/")}
    assert libraries >= {"libtiff", "libblosc", "libcfitsio", "libjpeg", "libjson-c", "libsz"}
    if "with CUDA" in gpuimg("--version").stdout:
        libraries.add("libcudart_static")
    assert {f"licences/{library}.txt" for library in libraries} <= set(paths)


def test_the_bundle_loads_only_its_own_libraries(tmp_path):
    """Those that are loaded on first use too, which the linker does not know of."""
    h5py, plugins = pytest.importorskip("h5py"), pytest.importorskip("hdf5plugin")
    fits = pytest.importorskip("astropy.io.fits")
    prefix, pixels = unpack_bundle(tmp_path), np.arange(4096, dtype=np.int16).reshape(64, 64)
    for name, options in (("blosc", plugins.Blosc()), ("szip", {"compression": "szip"})):
        with h5py.File(tmp_path / f"{name}.h5", "w") as file:
            file.create_dataset("data", data=pixels, **options)
    fits.CompImageHDU(pixels).writeto(tmp_path / "rice.fits")
    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loaded")}
    output_of(
        prefix / "bin/gpuimg", "info", "blosc.h5", "szip.h5", "rice.fits", cwd=tmp_path, env=env
    )
    (log,) = tmp_path.glob("loaded.*")
    loaded = [Path(path) for path in re.findall(r"calling init: (\S+)", log.read_text())]
    own = {path.name.partition(".")[0] for path in loaded if path.is_relative_to(prefix)}
    assert own >= {"libblosc", "libcfitsio", "libsz"}
    others = {path.name for path in loaded if not path.is_relative_to(prefix)}
    assert all(re.match(r"ld-|lib(c|m|dl|rt|pthread|resolv)\.", name) for name in others), others


def test_a_build_without_the_formats_names_their_packages(gpuimg, tmp_path):
    packages = {
        "h5": "libhdf5-dev",
        "zarr": "libjson-c-dev",
        "fits": "libcfitsio",
        "jpg": "libjpeg",
    }
    write(tmp_path / "a.tif", np.ones((8, 8)), np.uint8)
    for folder in ("obj", "flags"):  # so that only what differs is compiled
        shutil.copytree(BUILD / folder, tmp_path / "build" / folder)
    make(f"BUILD={tmp_path}/build", "WITHOUT=fits hdf5 jpeg zarr")
    binary = tmp_path / "build/gpuimg"
    assert not re.search("json-c|lzf|lz4|jpeg", output_of("objdump", "-p", binary))

    def run(source, target):
        text = load("a", source) + save("a", target)
        options = {"cwd": tmp_path, "input": text, "capture_output": True, "text": True}
        return subprocess.run([binary, "run", "-", "--device=cpu"], **options)

    assert run("a.tif", "b.mrc").returncode == 0
    for ending, package in packages.items():
        gpuimg("run", "-", stdin=load("a") + save("a", f"a.{ending}"))
        for done in (run(f"a.{ending}", "b.tif"), run("a.tif", f"b.{ending}")):
            assert done.returncode == 3 and package in done.stderr, done.stderr


def test_the_man_page_is_well_formed():
    page = ROOT / "packaging/gpuimg.1"
    done = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


BASH_COMPLETER = """
source "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_gpuimg "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}"
"""
# zsh completes only on a terminal, so a second one runs in a pseudo-terminal.
ZSH_COMPLETER = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)0:h} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell "$*"$'\t\C-a'"echo {be,}gun "$'\C-e'" {en,}ded"
zpty -r shell line '*begun gun*ended*'
print -r -- ${${line##*begun gun }%% ended*}
"""


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("com", "compare"),
        ("apply a.tif gaus", "gaussian"),
        ("apply a.tif stack sigma_c", "sigma_clip"),
        ("-q --device cpu de", "devices"),
        ("run p.ini --sh", "--shard"),
        ("check --up", "--update"),
        ("run --reads gl", "global"),
        ("ops gau", "gaussian"),
    ],
)
def test_completion(typed, completed):
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}", "TERM": "dumb"}
    words = ["gpuimg", *typed.split()]
    scripts = ROOT / "packaging"
    bash = output_of("bash", "-c", BASH_COMPLETER, scripts / "gpuimg.bash", *words, env=env)
    assert bash.split() == [completed]
    zsh = output_of("zsh", "-fc", ZSH_COMPLETER, scripts / "_gpuimg", *words, env=env, timeout=60)
    assert zsh.split() == [*words[:-1], completed]
