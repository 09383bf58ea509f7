#!/usr/bin/env python3
"""Times the FFT, convolution by FFT and deconvolution beside their peers, and prints Markdown.

The CPU's parts run on one core. `job` is a whole process on all cores, whose output is checked.
"""

import argparse
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tifffile
from frames import FLOAT_BYTES, RAW_BYTES, frame_name, make_frames
from harness import (
    THREADS,
    empty_folder,
    gpu_name,
    job_parser,
    markdown,
    median_ms,
    names_among,
    positive,
    processor_name,
    require_room,
    run_gpuimg,
    seconds,
    verdict,
    work_folder,
)
from scipy import fft, signal

FFT_SIZES = (2048, 2048), (2560, 2160)
# As in `gpuimg bench`.
GPU_BATCH, DEPTH, PSF_SIDE, ROUNDS = 16, 128, 33, 20
KERNEL_SIDE = 65
HEADER = ["Work", "gpuimg", "Peer", "Its time", "Ratio", "Target"]

LOADS = "".join(f"[{name}]\nop = load\npath = {name}.tif\n" for name in ("dark", "gain"))
JOBS = {
    "plain": LOADS + "[raw]\nop = load\npath = raw\n[expr]\nexpr = (raw - dark) / gain\n"
    "[boxcar]\nsize = 5\n",
    "fft": "[kernel]\nop = load\npath = kernel.tif\n[load]\npath = raw\n"
    "[convolve]\nkernel = kernel\nmethod = fft\n",
}

Rows = list[list[str]]


def row(work: str, ours: float, peer: str, theirs: float, most: float | None = None) -> list[str]:
    """`most` is the greatest ratio of the times that meets the target."""
    target = f"{most:.2g}: {verdict(ours <= most * theirs)}" if most else ""
    return [work, f"{ours:.4g}", peer, f"{theirs:.4g}", f"{ours / theirs:.2f}", target]


def our_ms(options: argparse.Namespace, device: str, op: str, size: str, kernel: str) -> float:
    report = run_gpuimg(argparse.Namespace(gpuimg=options.gpuimg, op=op, size=size), device)
    result = report.timed(kernel)
    if result is None:
        raise SystemExit(report.table())
    return float(result["median_ms"])


def warm_ms(run: Callable[[], object]) -> float:
    run()
    return median_ms(run)


def gpu_ms(run: Callable[[], object]) -> float:
    import cupy

    return warm_ms(lambda: (run(), cupy.cuda.Device().synchronize()))


def cufft_ms(width: int, height: int) -> tuple[float, float]:
    """For a frame: bare cuFFT plans, without CuPy's copy and scaling, and a copy."""
    import cupy
    from cupyx.scipy.fft import get_fft_plan

    frames, back = cupy.random.random((2, GPU_BATCH, height, width), dtype=cupy.float32)
    spectra = cupy.empty((GPU_BATCH, height, width // 2 + 1), cupy.complex64)
    forward = get_fft_plan(frames, axes=(1, 2), value_type="R2C")
    inverse = get_fft_plan(spectra, (height, width), axes=(1, 2), value_type="C2R")

    def round_trip() -> None:
        forward.fft(frames, spectra, cupy.cuda.cufft.CUFFT_FORWARD)
        inverse.fft(spectra, back, cupy.cuda.cufft.CUFFT_INVERSE)

    ms = gpu_ms(round_trip)
    cupy.testing.assert_allclose(back[-1] / (width * height), frames[-1], atol=1e-4)
    return ms / GPU_BATCH, gpu_ms(lambda: cupy.copyto(back, frames)) / GPU_BATCH


def one_core_ms(width: int, height: int) -> tuple[float, float]:
    """OpenCV's and SciPy's."""
    import cv2

    cv2.setNumThreads(1)
    frame, packed, back = np.random.default_rng(1).random((3, height, width), np.float32)
    flags = cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE
    return (
        warm_ms(lambda: cv2.idft(cv2.dft(frame, packed), back, flags)),
        warm_ms(lambda: fft.irfft2(fft.rfft2(frame), overwrite_x=True)),
    )


def fft_rows(options: argparse.Namespace, device: str) -> Rows:
    rows = []
    for width, height in FFT_SIZES:
        work = f"FFT and inverse, {width} x {height}"
        ours = our_ms(options, device, "fft", f"{width}x{height}", "fft and inverse")
        if device == "cuda":
            cufft, copy = cufft_ms(width, height)
            rows += [row(work, ours, "cuFFT", cufft, 2), row(work, ours, "A copy", copy)]
        else:
            opencv, scipy = one_core_ms(width, height)
            rows += [row(work, ours, "OpenCV", opencv, 1), row(work, ours, "SciPy", scipy)]
    return rows


def cupy_loop(image: Any, psf: Any) -> Any:
    """The quickest plain loop: one transform of the PSF, no padding, and so wrapped borders."""
    import cupy

    spectrum = cupy.fft.rfftn(psf, image.shape, (0, 1, 2))
    flipped, estimate = spectrum.conj(), image.copy()
    for _ in range(ROUNDS):
        ratio = image / cupy.fft.irfftn(cupy.fft.rfftn(estimate) * spectrum)
        estimate *= cupy.fft.irfftn(cupy.fft.rfftn(ratio) * flipped)
    return estimate


def deconvolve_rows(options: argparse.Namespace, device: str) -> Rows:
    side = options.volume_side
    work = f"{ROUNDS} rounds of deconvolution, {side} x {side} x {DEPTH}"
    ours = our_ms(options, device, "deconvolve", f"{side}x{side}", f"deconvolve {DEPTH}")
    rng = np.random.default_rng(1)
    image = 1 + rng.random((DEPTH, side, side), np.float32)
    psf = rng.random((PSF_SIDE,) * 3, np.float32)
    psf /= psf.sum()
    if device == "cpu":
        from skimage.restoration import richardson_lucy

        start = time.perf_counter()
        richardson_lucy(image, psf, options.peer_rounds, clip=False)
        theirs = 1e3 * (time.perf_counter() - start) * ROUNDS / options.peer_rounds
        return [row(work, ours, "scikit-image", theirs, 1 / 3)]

    import cupy
    from cucim.skimage import restoration

    image, psf = cupy.asarray(image), cupy.asarray(psf)
    cucim = gpu_ms(lambda: restoration.richardson_lucy(image, psf, ROUNDS, clip=False))
    return [
        row(work, ours, "cuCIM", cucim, 1),
        row(work, ours, "A CuPy loop", gpu_ms(lambda: cupy_loop(image, psf)), 1),
    ]


def job_rows(options: argparse.Namespace, device: str) -> Rows:
    with work_folder(options) as folder:
        require_room(folder, options.frames * (RAW_BYTES + FLOAT_BYTES))
        make_frames(folder, options.frames)
        kernel = np.random.default_rng(1).random((KERNEL_SIDE,) * 2, np.float32)
        tifffile.imwrite(folder / "kernel.tif", kernel)

        def job_ms(name: str, choice: str) -> float:
            (folder / "job.ini").write_text(JOBS[name] + "[save]\npath = out/{stem}.tif\n")
            command = [options.gpuimg, "run", "job.ini", "-q", "--device", choice]
            return 1e3 * seconds(command, folder, before=lambda: empty_folder(folder / "out"))

        name = frame_name(options.frames - 1)
        raw = tifffile.imread(folder / "raw" / name).astype(np.float64)
        padded = np.pad(raw, KERNEL_SIDE // 2, "edge")
        exact = signal.fftconvolve(padded, kernel.astype(np.float64), "valid")
        plain, rows = job_ms("plain", "auto"), []
        for choice in ("auto", "cpu", "cuda") if device == "cuda" else ("cpu",):
            work = f"convolve {KERNEL_SIDE} on {options.frames} frames, --device {choice}"
            rows.append(row(work, job_ms("fft", choice), "The plain job", plain, 3))
            error = np.abs(tifffile.imread(folder / "out" / name) - exact).max()
            if not error <= 1e-5 * raw.max() * kernel.sum():
                raise SystemExit(f"{work}: the output is {error} from SciPy's")
    return rows


PARTS = {"job": job_rows, "fft": fft_rows, "deconvolve": deconvolve_rows}


def main() -> None:
    parser = job_parser(__doc__)
    add = parser.add_argument
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--parts", type=names_among(PARTS), default=list(PARTS), help=",".join(PARTS))
    add("--frames", type=positive, default=256, help="of the job")
    add("--volume-side", type=positive, default=1024, help="the width and height of the volume")
    add("--peer-rounds", type=positive, default=2, help="scikit-image's time is scaled from these")
    options = parser.parse_args()
    gpu = f"{gpu_name(options.gpuimg)} and " if options.device == "cuda" else ""
    print(f"{gpu}{THREADS} threads of {processor_name()}; median ms.\n")
    cores, rows = os.sched_getaffinity(0), []
    for part in options.parts:
        os.sched_setaffinity(0, cores if part == "job" or gpu else {max(cores)})
        rows += PARTS[part](options, options.device)
    print(markdown(HEADER, rows))


if __name__ == "__main__":
    main()
