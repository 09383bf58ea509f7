"""NPP, CuPy, JAX and PyTorch behind one interface. Each imports its library only when it is made.

A peer has a method for each operation, which takes the case's parameters and returns a function
that queues the work and gives the result's array.
"""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

Launch = Callable[[], Any]
LARGE_MEDIAN = 15  # from which `gpuimg bench` takes a frame of a quarter the side


def as_stack(frame: Any) -> Any:
    """The same pixels as 64 frames of an eighth the side."""
    return frame.reshape(64, frame.shape[0] // 8, frame.shape[1] // 8)


class CuPy:
    def __init__(self, width: int, height: int) -> None:
        import cupy
        from cupyx.scipy import ndimage

        self.cupy, self.ndimage = cupy, ndimage
        self.version = str(cupy.__version__)
        cupy.random.seed(1)
        self.a, self.b = (cupy.random.random((height, width), dtype=cupy.float32) for _ in "ab")
        self.out = cupy.empty_like(self.a)

    def wait(self, _result: Any) -> None:
        self.cupy.cuda.Device().synchronize()

    def to_host(self, array: Any) -> Any:
        return self.cupy.asnumpy(array)

    def copy(self) -> Launch:
        def launch() -> Any:
            self.out.data.copy_from_device_async(self.a.data, self.a.nbytes)
            return self.out

        return launch

    def add(self) -> Launch:
        return lambda: self.cupy.add(self.a, self.b, out=self.out)

    def boxcar(self, size: int) -> Launch:
        return lambda: self.ndimage.uniform_filter(self.a, size, output=self.out, mode="nearest")

    def gaussian(self, sigma: int, border: str = "clamp") -> Launch:
        mode = {"clamp": "nearest", "symmetric": "reflect"}[border]
        return lambda: self.ndimage.gaussian_filter(self.a, sigma, output=self.out, mode=mode)

    def minimum(self, size: int) -> Launch:
        return lambda: self.ndimage.minimum_filter(self.a, size, output=self.out, mode="nearest")

    def median(self, size: int) -> Launch:
        height, width = self.a.shape
        source = self.a[: height // 4, : width // 4].copy() if size >= LARGE_MEDIAN else self.a
        out = self.cupy.empty_like(source)
        return lambda: self.ndimage.median_filter(source, size, output=out, mode="nearest")


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_: ClassVar = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class StreamContext(ctypes.Structure):
    """NppStreamContext."""

    _fields_: ClassVar = [
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    ]


def load_npp(name: str) -> ctypes.CDLL:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    found = sorted(toolkit.glob(f"lib64/lib{name}.so*"))
    return ctypes.CDLL(str(found[0]) if found else f"lib{name}.so", ctypes.RTLD_GLOBAL)


class Npp:
    """NPP's functions on CuPy's arrays, in the default stream."""

    BORDER_REPLICATE = 2

    def __init__(self, width: int, height: int) -> None:
        arrays = CuPy(width, height)
        self.a, self.b, self.out = arrays.a, arrays.b, arrays.out
        self.wait, self.to_host, self.cupy = arrays.wait, arrays.to_host, arrays.cupy
        self.size = Pair(width, height)

        get_version = load_npp("nppc").nppGetLibVersion
        get_version.restype = ctypes.POINTER(ctypes.c_int * 3)
        self.version = ".".join(map(str, get_version().contents))

        device = arrays.cupy.cuda.Device()
        limits = device.attributes
        self.context = StreamContext(
            None,
            device.id,
            limits["MultiProcessorCount"],
            limits["MaxThreadsPerMultiProcessor"],
            limits["MaxThreadsPerBlock"],
            limits["MaxSharedMemoryPerBlock"],
            *divmod(int(device.compute_capability), 10),
        )

    @staticmethod
    def image(array: Any) -> tuple[ctypes.c_void_p, int]:
        return ctypes.c_void_p(array.data.ptr), array.strides[0]

    def bind(self, library: str, name: str, *arguments: object) -> Launch:
        function = getattr(load_npp(library), f"nppi{name}_32f_C1R_Ctx")

        def launch() -> Any:
            if (status := function(*arguments, self.context)) != 0:
                raise RuntimeError(f"{name} gave NppStatus {status}")
            return self.out

        return launch

    def add(self) -> Launch:
        images = (*self.image(self.a), *self.image(self.b), *self.image(self.out))
        return self.bind("nppial", "Add", *images, self.size)

    def boxcar(self, size: int) -> Launch:
        source = (*self.image(self.a), self.size, Pair(0, 0))
        target = (*self.image(self.out), self.size)
        window = (Pair(size, size), Pair(size // 2, size // 2), self.BORDER_REPLICATE)
        return self.bind("nppif", "FilterBoxBorder", *source, *target, *window)

    def median(self, size: int) -> Launch:
        """This has no borders, so it leaves out the frame's rim."""
        reach = size // 2
        inner = Pair(self.size.x - 2 * reach, self.size.y - 2 * reach)
        window, needed = Pair(size, size), ctypes.c_uint32()
        self.bind("nppif", "FilterMedianGetBufferSize", inner, window, ctypes.byref(needed))()
        self.buffer = self.cupy.empty(max(needed.value, 1), "uint8")
        images = (*self.image(self.a[reach:, reach:]), *self.image(self.out[reach:, reach:]))
        scratch = self.image(self.buffer)[0]
        anchor = Pair(reach, reach)
        return self.bind("nppif", "FilterMedian", *images, inner, window, anchor, scratch)


class Jax:
    def __init__(self, width: int, height: int) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        if jax.default_backend() != "gpu":
            raise RuntimeError("JAX sees no GPU")
        self.jax = jax
        self.version = str(jax.__version__)
        self.a, self.b = (jax.random.uniform(jax.random.key(n), (height, width)) for n in (1, 2))

    def wait(self, result: Any) -> None:
        result.block_until_ready()

    def to_host(self, array: Any) -> Any:
        return self.jax.device_get(array)

    def add(self) -> Launch:
        compiled = self.jax.jit(self.jax.numpy.add)
        return lambda: compiled(self.a, self.b)

    def boxcar(self, size: int) -> Launch:
        lax = self.jax.lax

        def mean(frame: Any) -> Any:
            sums = self.jax.numpy.pad(frame, size // 2, mode="edge")
            for window in ((size, 1), (1, size)):
                sums = lax.reduce_window(sums, 0.0, lax.add, window, (1, 1), "VALID")
            return sums / (size * size)

        compiled = self.jax.jit(mean)
        return lambda: compiled(self.a)


class PyTorch:
    def __init__(self, width: int, height: int) -> None:
        import torch

        self.torch = torch
        self.version = str(torch.__version__)
        self.a = self.b = torch.rand(height, width, device="cuda")

    def wait(self, _result: Any) -> None:
        self.torch.cuda.synchronize()

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def stack(self, _method: str, _depth: int) -> Launch:
        return lambda: as_stack(self.a).median(dim=0).values


PEERS: dict[str, Callable[[int, int], Any]] = {
    "NPP": Npp,
    "CuPy": CuPy,
    "JAX": Jax,
    "PyTorch": PyTorch,
}
