"""Times the CPU path at 1080p, against OpenCV, GStreamer's own elements and FFmpeg."""

import functools
import os
import platform
import re
import shutil
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import gst
import pipelines

WIDTH, HEIGHT = SIZE = pipelines.HD
SHAPES = {"GRAY8": (HEIGHT, WIDTH), "RGBA": (HEIGHT, WIDTH, 4), "NV12": (HEIGHT * 3 // 2, WIDTH)}
TURN = cv2.getRotationMatrix2D(((WIDTH - 1) / 2, (HEIGHT - 1) / 2), 5, 1)
TILT = np.array([[1, 0.05, 0], [0.02, 1, 0], [2e-5, 1e-5, 1]])
KERNEL = np.arange(49).reshape(7, 7) / 1176
TABLE = np.arange(256, dtype=np.uint8)[::-1].copy()
SUMS = np.zeros(SHAPES["GRAY8"], np.float32)
MAP = np.meshgrid(*(np.arange(side, dtype=np.float32) * 0.9 for side in SIZE))
RUNS = 7
TOGETHER = 16
FRAMES_TOGETHER = 20
FFMPEG_FRAMES = 500
VERSION = cv2.__version__


def listed(matrix: Any) -> str:
    return ";".join(",".join(map(str, row)) for row in np.atleast_2d(matrix))


def square(side: int) -> Any:
    return np.ones((side, side), np.uint8)


def scored(metric: str) -> str:
    branches = "tee name=t ! queue ! q.reference t. ! queue"
    return f"{branches} ! cudaqualityindex name=q metrics={metric} post-messages=false"


def ssim(frame: Any) -> float:
    """OpenCV's main modules have no SSIM, so this is made of their blur."""
    a, b = frame.astype(np.float32), frame.astype(np.float32)
    mean_a, mean_b, aa, bb, ab = (
        cv2.GaussianBlur(moment, (11, 11), 1.5) for moment in (a, b, a * a, b * b, a * b)
    )
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    above = (2 * product + c1) * (2 * (ab - product) + c2)
    return float((above / ((squares + c1) * (aa + bb - squares + c2))).mean())


def guided(frame: Any) -> Any:
    """Nor have they the guided filter. This one is for a guide that is not the input itself."""
    a, b = frame.astype(np.float32), frame.astype(np.float32)
    mean_a, mean_b, aa, ab = (cv2.blur(moment, (17, 17)) for moment in (a, b, a * a, a * b))
    slope = (ab - mean_a * mean_b) / (aa - mean_a * mean_a + 65)
    offset = mean_b - slope * mean_a
    return cv2.convertScaleAbs(cv2.blur(slope, (17, 17)) * a + cv2.blur(offset, (17, 17)))


def adaptive(method: int, size: int) -> Callable[[Any], object]:
    return lambda a: cv2.adaptiveThreshold(a, 255, method, cv2.THRESH_BINARY, size, 2)


# The name, whose second word is the input's format, our element, and OpenCV's way.
ROWS: list[tuple[str, str, Callable[[Any], object]]] = [
    ("Gaussian RGBA, 5 taps", "cudagaussian", lambda a: cv2.GaussianBlur(a, (5, 5), 1.1)),
    (
        "Gaussian RGBA, 15 taps",
        "cudagaussian kernel-size=15",
        lambda a: cv2.GaussianBlur(a, (15, 15), 2.6),
    ),
    ("Box GRAY8, 15", "cudabox kernel-size=15", lambda a: cv2.blur(a, (15, 15))),
    ("Box RGBA, 51", "cudabox kernel-size=51", lambda a: cv2.blur(a, (51, 51))),
    ("Guided GRAY8", "cudaguided", guided),
    ("Threshold GRAY8", "cudathreshold", lambda a: cv2.threshold(a, 127, 255, cv2.THRESH_BINARY)),
    (
        "Threshold GRAY8, Otsu",
        "cudathreshold method=otsu",
        lambda a: cv2.threshold(a, 0, 255, cv2.THRESH_OTSU),
    ),
    (
        "Threshold GRAY8, mean of 51",
        "cudathreshold method=mean kernel-size=51",
        adaptive(cv2.ADAPTIVE_THRESH_MEAN_C, 51),
    ),
    (
        "Threshold GRAY8, Gaussian of 15",
        "cudathreshold method=gaussian kernel-size=15",
        adaptive(cv2.ADAPTIVE_THRESH_GAUSSIAN_C, 15),
    ),
    (
        "Range RGBA",
        "cudathreshold method=range lower=20 upper=200",
        lambda a: cv2.inRange(a, np.full(4, 20), np.full(4, 200)),
    ),
    ("Dilate RGBA, 3x3", "cudamorph", lambda a: cv2.dilate(a, square(3))),
    ("Dilate GRAY8, 31x31", "cudamorph kernel-size=31", lambda a: cv2.dilate(a, square(31))),
    ("Median GRAY8, 3x3", "cudamedian", lambda a: cv2.medianBlur(a, 3)),
    ("Median GRAY8, 5x5", "cudamedian kernel-size=5", lambda a: cv2.medianBlur(a, 5)),
    ("Median GRAY8, 63x63", "cudamedian kernel-size=63", lambda a: cv2.medianBlur(a, 63)),
    ("Bilateral GRAY8, 9x9", "cudabilateral", lambda a: cv2.bilateralFilter(a, 9, 25.5, 3)),
    (
        "Match GRAY8, 32x32",
        "tee name=t ! cudaresize crop=0,0,32,32 backend=cpu n-threads=1 ! m.template "
        "t. ! cudamatch name=m post-messages=false",
        lambda a: cv2.minMaxLoc(cv2.matchTemplate(a, a[:32, :32], cv2.TM_CCOEFF_NORMED)),
    ),
    (
        "Convert NV12 to RGB",
        "cudacvtcolor format=RGB chroma=nearest",
        lambda a: cv2.cvtColor(a, cv2.COLOR_YUV2RGB_NV12),
    ),
    (
        "Convert RGBA to GRAY8",
        "cudacvtcolor format=GRAY8",
        lambda a: cv2.cvtColor(a, cv2.COLOR_RGBA2GRAY),
    ),
    ("Warp RGBA, affine", "cudawarp angle=5", lambda a: cv2.warpAffine(a, TURN, SIZE)),
    (
        "Warp RGBA, perspective",
        f"cudawarp matrix={listed(TILT.ravel())}",
        lambda a: cv2.warpPerspective(a, TILT, SIZE),
    ),
    (
        "Remap RGBA",
        "cudaremap map-location={map}",
        lambda a: cv2.remap(a, MAP[0], MAP[1], cv2.INTER_LINEAR),
    ),
    ("Resize RGBA to 2/3", "cudaresize width=1280", lambda a: cv2.resize(a, (1280, 720))),
    ("Flip RGBA", "cudaflip video-direction=horiz", lambda a: cv2.flip(a, 1)),
    (
        "Filter RGBA, 7x7",
        f'cudafilter2d kernel="{listed(KERNEL)}"',
        lambda a: cv2.filter2D(a, -1, KERNEL),
    ),
    ("Sobel GRAY8 to s16", "cudasobel dx=1 depth=s16", lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0)),
    (
        "Absdiff RGBA",
        "cudaarith operation=absdiff operand-source=first",
        lambda a: cv2.absdiff(a, a),
    ),
    ("Convert GRAY8 to f32", "cudaconvertto depth=f32", lambda a: a.astype(np.float32)),
    ("Table GRAY8", f"cudalut table={listed(TABLE)}", lambda a: cv2.LUT(a, TABLE)),
    (
        "Accumulate GRAY8, squares",
        "cudaaccumulate operation=sum-squares emit=last",
        lambda a: cv2.accumulateSquare(a, SUMS),
    ),
    ("CLAHE GRAY8", "cudaequalize", cv2.createCLAHE(2).apply),
    ("Equalise GRAY8", "cudaequalize method=global", cv2.equalizeHist),
    (
        "Background GRAY8",
        "cudabackground",
        cv2.createBackgroundSubtractorMOG2(500, 16, False).apply,
    ),
    ("Integral GRAY8 to s32", "cudaintegral depth=s32", cv2.integral),
    (
        "Histogram GRAY8",
        "cudahistogram post-messages=false",
        lambda a: cv2.calcHist([a], [0], None, [256], [0, 256]),
    ),
    (
        "Statistics GRAY8",
        "cudastats post-messages=false",
        lambda a: (cv2.meanStdDev(a), cv2.minMaxLoc(a), cv2.countNonZero(a)),
    ),
    ("Canny GRAY8", "cudacanny", lambda a: cv2.Canny(a, 50, 150)),
    (
        "Components GRAY8, of a threshold",
        "cudacompare value=127 backend=cpu n-threads=1 ! cudacomponents post-messages=false",
        lambda a: cv2.connectedComponentsWithStats(
            cv2.threshold(a, 127, 255, cv2.THRESH_BINARY)[1]
        ),
    ),
    (
        "Distance GRAY8",
        "cudadistance",
        lambda a: cv2.distanceTransform(a, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
    ),
    ("PSNR GRAY8", scored("psnr"), lambda a: cv2.PSNR(a, a)),
    ("SSIM GRAY8", scored("ssim"), ssim),
]
# gaussianblur takes AYUV alone, which has as many samples as RGBA.
GSTREAMER = {
    "Gaussian RGBA, 15 taps": ("AYUV", "gaussianblur sigma=2.6"),
    "Convert NV12 to RGB": ("NV12", "videoconvert ! video/x-raw,format=RGB"),
    "Convert RGBA to GRAY8": ("RGBA", "videoconvert ! video/x-raw,format=GRAY8"),
    "Warp RGBA, perspective": ("RGBA", "perspective"),
}
FFMPEG = {"PSNR GRAY8": "psnr", "SSIM GRAY8": "ssim"}


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def through(format: str, chain: str) -> float | None:
    if not gst.has_element(chain.split()[0]):
        return None
    source = f"{pipelines.still(SIZE, format)} ! {pipelines.REPEAT}"
    return pipelines.per_frame(f"{source} ! {chain} ! fakesink", short_run=1)


def through_ffmpeg(filter: str) -> float | None:
    def seconds(frames: int) -> float:
        still = f"color=s={WIDTH}x{HEIGHT},noise=alls=99,format=gray,loop={frames}:1"
        graph = f"{still},trim=end_frame={frames},split,{filter}"
        command = [
            "ffmpeg",
            "-v",
            "error",
            "-filter_complex_threads",
            "1",
            "-filter_complex",
            graph,
            "-f",
            "null",
            "-",
        ]
        return min(timeit.repeat(lambda: subprocess.run(command, check=True), number=1, repeat=3))

    if not shutil.which("ffmpeg"):
        return None
    return (seconds(1 + FFMPEG_FRAMES) - seconds(1)) * 1e6 / FFMPEG_FRAMES


def time_row(name: str, element: str, function: Callable[[Any], object]) -> dict[str, object]:
    format = name.split()[1].rstrip(",")
    frame = np.random.default_rng(0).integers(0, 256, SHAPES[format], np.uint8)
    opencv = timeit.repeat(functools.partial(function, frame), number=1, repeat=RUNS)
    return {
        "name": name,
        "ours": through(format, f"{element} backend=cpu n-threads=1"),
        "opencv": statistics.median(opencv) * 1e6,
        "gstreamer": through(*GSTREAMER[name]) if name in GSTREAMER else None,
        "ffmpeg": through_ffmpeg(FFMPEG[name]) if name in FFMPEG else None,
    }


def main_line(threads: int) -> str:
    """The README's line on the CPU. With 0 threads, each element may use every core."""
    elements = pipelines.MAIN_CHAIN.split(" ! ")
    chain = " ! ".join(f"{element} backend=cpu n-threads={threads}" for element in elements)
    return f"{pipelines.still(SIZE)} ! {pipelines.REPEAT} ! {chain} ! fakesink"


def together(threads: int) -> float:
    """Microseconds for each frame of any pipeline. A short run takes out the start-up."""
    line = main_line(threads)

    def extra() -> float:
        short = pipelines.seconds(line, 2, TOGETHER)
        return pipelines.seconds(line, 2 + FRAMES_TOGETHER, TOGETHER) - short

    pipelines.seconds(line, 1, TOGETHER)
    seconds = statistics.median(extra() for _ in range(pipelines.RUNS))
    return seconds * 1e6 / (FRAMES_TOGETHER * TOGETHER)


def time_threads() -> list[dict[str, object]]:
    cores = len(os.sched_getaffinity(0))
    alone = [pipelines.per_frame(main_line(threads), short_run=3) for threads in (1, 0)]
    rows = {"Main line": alone, f"{TOGETHER} main lines together": [together(1), together(0)]}
    return [
        {"name": name, "cores": cores, "one_thread": one, "automatic": automatic}
        for name, (one, automatic) in rows.items()
    ]


def measure() -> list[dict[str, object]]:
    cv2.setNumThreads(1)
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, np.dstack(MAP))
        rows = [time_row(name, line.format(map=file.name), way) for name, line, way in ROWS]
    return rows + time_threads()
