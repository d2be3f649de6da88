"""Runs the main line in many pipelines at once, and for long enough to watch the GPU's memory."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import gst
import pipelines

PIPELINES = 64
FRAMES = 100_000
SIZE = 1280, 720
ELEMENTS = pipelines.MAIN_CHAIN.count("!") + 1


class Gpu:
    """The first one, whose primary context the elements use too."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise RuntimeError(f"{name} returned {status}")

    def used(self) -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self._call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        return total.value - free.value


def watch_memory() -> dict[str, float]:
    line = pipelines.resident(pipelines.MAIN_CHAIN, size=SIZE)
    gpu = Gpu()
    pipelines.seconds(line, 1)  # loads the kernels
    idle, samples = gpu.used(), []
    with gst.Pipeline(line.format(frames=FRAMES)) as pipeline, ThreadPoolExecutor() as pool:
        playing = pool.submit(pipeline.wait)
        while not playing.done():
            time.sleep(0.05)
            samples.append(gpu.used() - idle)
        playing.result()
    return {
        "frames": FRAMES,
        "frames_an_element": max(samples) / (SIZE[0] * SIZE[1] * 4) / ELEMENTS,
        "growth": max(samples) - samples[len(samples) // 10],
    }


def measure() -> dict[str, float]:
    line = pipelines.resident(pipelines.MAIN_CHAIN, size=pipelines.HD)
    return {
        "pipelines": PIPELINES,
        "alone": pipelines.per_frame(line),
        "together": pipelines.per_frame(line, PIPELINES),
        **watch_memory(),
    }
