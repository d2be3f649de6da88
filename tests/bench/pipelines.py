"""Times whole pipelines, in microseconds a frame."""

import contextlib
import statistics
import time
from typing import Any

import gst

CUDA = "video/x-raw(memory:CUDAMemory)"
REPEAT = "imagefreeze num-buffers={frames}"
MAIN_CHAIN = (
    "cudacvtcolor format=RGBA ! cudagaussian sigma=3 ! cudamorph operation=close ! cudawarp angle=5"
)
# Each is one launch.
SIX = [
    "cudacvtcolor format=RGBA",
    "cudagaussian",
    "cudamorph",
    "cudaarith value=1",
    "cudawarp angle=5",
    "cudacvtcolor format=NV12",
]
UHD, HD, TINY = (3840, 2160), (1920, 1080), (64, 64)
FRAMES_OF_A_COPY = 600
RUN_SECONDS = 0.25
RUNS = 3


def seconds(line: str, frames: int, copies: int = 1) -> float:
    """From the first pipeline's start to the last one's end."""
    pipelines = [gst.Pipeline(line.format(frames=frames)) for _ in range(copies)]
    with contextlib.ExitStack() as stack:
        start = time.perf_counter()
        for pipeline in pipelines:
            stack.enter_context(pipeline)
        for pipeline in pipelines:
            pipeline.wait()
        return time.perf_counter() - start


def per_frame(line: str, copies: int = 1, short_run: int = 20) -> float:
    """The difference between a long and a short run, so that start-up drops out."""

    def extra(frames: int) -> float:
        return seconds(line, short_run + frames, copies) - seconds(line, short_run, copies)

    frames = short_run if copies == 1 else FRAMES_OF_A_COPY
    seconds(line, short_run, copies)
    while copies == 1 and (taken := extra(frames)) < RUN_SECONDS:
        frames *= 3 if taken > RUN_SECONDS / 10 else 10
    return statistics.median(extra(frames) for _ in range(RUNS)) * 1e6 / (frames * copies)


def still(size: tuple[int, int], format: str = "NV12") -> str:
    caps = f"video/x-raw,format={format},width={size[0]},height={size[1]}"
    return f"videotestsrc pattern=snow num-buffers=1 ! {caps}"


def resident(
    chain: str,
    format: str = "RGBA",
    size: tuple[int, int] = UHD,
    uploader: str = "cudavisionupload",
) -> str:
    source = f"{still(size)} ! {uploader} ! {CUDA} ! {REPEAT}"
    return f"{source} ! {chain} ! {CUDA},format={format} ! fakesink"


def blur_within(box: str) -> float:
    return per_frame(resident(f"cudagaussian sigma=25 roi={box}", "NV12"))


def round_trip(chain: str) -> str:
    return f"{still(UHD)} ! {REPEAT} ! {chain} ! video/x-raw,format=RGBA ! fakesink"


def each_of_six() -> float:
    chain, none = (per_frame(resident(c, "NV12", TINY)) for c in (" ! ".join(SIX), "identity"))
    return (chain - none) / len(SIX)


def nvcodec(line: str) -> float | None:
    """nvcodec has cudaconvert only where it finds NVIDIA's run-time compiler."""
    return per_frame(line) if gst.has_element("cudaconvert") else None


def measure(machine: dict[str, Any]) -> list[dict[str, object]]:
    rows = {
        "Main line on resident NV12": (per_frame(resident(MAIN_CHAIN)), machine["npp_main_line"]),
        "Resident NV12 to RGBA": (
            per_frame(resident("cudacvtcolor")),
            nvcodec(resident("cudaconvert", uploader="cudaupload")),
        ),
        "Host NV12 to host RGBA": (
            per_frame(round_trip("cudacvtcolor")),
            nvcodec(round_trip(f"cudaupload ! cudaconvert ! {CUDA},format=RGBA ! cudadownload")),
        ),
        "Sigma 25 within a 400x400 box of resident NV12": (
            blur_within("800,300,400,400"),
            blur_within("0,0,3840,2160"),
        ),
        "`cudastats` on resident 1080p NV12": (per_frame(resident("cudastats", "NV12", HD)), None),
        "An element in a chain of six on 64x64 frames": (each_of_six(), machine["launch"]),
    }
    return [{"name": name, "ours": ours, "baseline": base} for name, (ours, base) in rows.items()]
