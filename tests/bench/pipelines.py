"""Times whole pipelines, in microseconds a frame."""

import statistics
import time

import gst

CUDA = "video/x-raw(memory:CUDAMemory)"
FRAME = "videotestsrc pattern=snow num-buffers=1 ! video/x-raw,format=NV12,width=3840,height=2160"
REPEAT = "imagefreeze num-buffers={frames}"
MAIN_CHAIN = (
    "cudacvtcolor format=RGBA ! cudagaussian sigma=3 ! cudamorph operation=close ! cudawarp angle=5"
)
SHORT_RUN = 20
RUN_SECONDS = 0.5
RUNS = 3


def seconds(line: str, frames: int) -> float:
    start = time.perf_counter()
    with gst.Pipeline(line.format(frames=frames)) as pipeline:
        pipeline.wait()
    return time.perf_counter() - start


def per_frame(line: str) -> float:
    """The difference between a long and a short run, so that start-up drops out."""
    seconds(line, SHORT_RUN)
    frames = 50
    while seconds(line, SHORT_RUN + frames) - seconds(line, SHORT_RUN) < RUN_SECONDS / 2:
        frames *= 3
    return statistics.median(
        (seconds(line, SHORT_RUN + frames) - seconds(line, SHORT_RUN)) * 1e6 / frames
        for _ in range(RUNS)
    )


def resident(uploader: str, chain: str, format: str = "RGBA") -> str:
    return f"{FRAME} ! {uploader} ! {CUDA} ! {REPEAT} ! {chain} ! {CUDA},format={format} ! fakesink"


def blur_within(box: str) -> float:
    return per_frame(resident("cudavisionupload", f"cudagaussian sigma=25 roi={box}", "NV12"))


def round_trip(chain: str) -> str:
    return f"{FRAME} ! {REPEAT} ! {chain} ! video/x-raw,format=RGBA ! fakesink"


def measure(npp_main_line: float) -> list[dict[str, object]]:
    """nvcodec has cudaconvert only where it finds NVIDIA's run-time compiler."""

    def nvcodec(line: str) -> float | None:
        return per_frame(line) if gst.has_element("cudaconvert") else None

    return [
        {
            "name": "Main line on resident NV12",
            "ours": per_frame(resident("cudavisionupload", MAIN_CHAIN)),
            "baseline": npp_main_line,
        },
        {
            "name": "Resident NV12 to RGBA",
            "ours": per_frame(resident("cudavisionupload", "cudacvtcolor")),
            "baseline": nvcodec(resident("cudaupload", "cudaconvert")),
        },
        {
            "name": "Host NV12 to host RGBA",
            "ours": per_frame(round_trip("cudacvtcolor")),
            "baseline": nvcodec(
                round_trip(f"cudaupload ! cudaconvert ! {CUDA},format=RGBA ! cudadownload")
            ),
        },
        {
            "name": "Sigma 25 within a 400x400 box of resident NV12",
            "ours": blur_within("800,300,400,400"),
            "baseline": blur_within("0,0,3840,2160"),
        },
    ]
