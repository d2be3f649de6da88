"""Times the CPU path of VMAF, CAMBI and MS-SSIM against libvmaf, on one thread at 1080p."""

import itertools
import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import gst
import libvmaf
import pipelines

WIDTH, HEIGHT = pipelines.HD
CLIP = Path(__file__).parents[2] / "media/cockatoo.mp4"
FEW, MANY = 2, 8

# Our settings, and libvmaf's model or feature.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "VMAF v0.6.1": ("metrics=vmaf", {"model": "vmaf_v0.6.1"}),
    "VMAF v1": ("metrics=vmaf vmaf-model=vmaf_v1.0.16_3d0h", {"model": "vmaf_v1.0.16_3d0h"}),
    "CAMBI": ("metrics=cambi", {"features": {"cambi": {}}}),
    "MS-SSIM": ("metrics=ms-ssim", {"features": {"float_ms_ssim": {}}}),
}


def pictures(quality: int) -> list[Any]:
    """The clip's first frames as I420, after JPEG."""
    clip, frames = cv2.VideoCapture(str(CLIP)), []
    for _ in range(MANY):
        picture = cv2.resize(clip.read()[1], pipelines.HD, interpolation=cv2.INTER_CUBIC)
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        decoded: Any = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
        frames.append(cv2.cvtColor(decoded, cv2.COLOR_BGR2YUV_I420))
    return frames


def planes(frame: Any) -> list[Any]:
    return [frame[:HEIGHT], *frame[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)]


def per_frame(score: Callable[[int], object]) -> float:
    """In microseconds, of the difference between a long and a short run."""

    def seconds(frames: int) -> float:
        return timeit.timeit(lambda: score(frames), number=1)

    extra = statistics.median(seconds(MANY) - seconds(FEW) for _ in range(pipelines.RUNS))
    return extra * 1e6 / (MANY - FEW)


def time_row(name: str, clips: dict[Path, list[Any]]) -> dict[str, object]:
    settings, options = ROWS[name]

    def ours(frames: int) -> None:
        distorted, reference = (
            f"filesrc location={path} blocksize={WIDTH * HEIGHT * 3 // 2} num-buffers={frames} ! "
            f"rawvideoparse format=i420 width={WIDTH} height={HEIGHT}"
            for path in clips
        )
        scorer = f"cudaqualityindex name=q {settings} backend=cpu n-threads=1"
        with gst.Pipeline(f"{distorted} ! {scorer} ! fakesink {reference} ! q.reference") as line:
            line.wait()

    def theirs(frames: int) -> None:
        distorted, reference = (itertools.islice(map(planes, c), frames) for c in clips.values())
        libvmaf.log(distorted, reference, **options)

    return {"name": name, "ours": per_frame(ours), "libvmaf": per_frame(theirs)}


def measure() -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as folder:
        clips = {Path(folder, f"{quality}.yuv"): pictures(quality) for quality in (30, 100)}
        for path, frames in clips.items():
            np.stack(frames).tofile(path)
        return [time_row(name, clips) for name in ROWS]
