"""Times the CPU path at 1080p, against OpenCV on one thread and GStreamer's own elements."""

import functools
import platform
import re
import statistics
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
RUNS = 7
VERSION = cv2.__version__


def listed(matrix: Any) -> str:
    return ";".join(",".join(map(str, row)) for row in np.atleast_2d(matrix))


def square(side: int) -> Any:
    return np.ones((side, side), np.uint8)


# The name, whose second word is the input's format, our element, and OpenCV's way.
ROWS: list[tuple[str, str, Callable[[Any], object]]] = [
    ("Gaussian RGBA, 5 taps", "cudagaussian", lambda a: cv2.GaussianBlur(a, (5, 5), 1.1)),
    (
        "Gaussian RGBA, 15 taps",
        "cudagaussian kernel-size=15",
        lambda a: cv2.GaussianBlur(a, (15, 15), 2.6),
    ),
    ("Dilate RGBA, 3x3", "cudamorph", lambda a: cv2.dilate(a, square(3))),
    ("Dilate GRAY8, 31x31", "cudamorph kernel-size=31", lambda a: cv2.dilate(a, square(31))),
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
]
# gaussianblur takes AYUV alone, which has as many samples as RGBA.
GSTREAMER = {
    "Gaussian RGBA, 15 taps": ("AYUV", "gaussianblur sigma=2.6"),
    "Convert NV12 to RGB": ("NV12", "videoconvert ! video/x-raw,format=RGB"),
    "Convert RGBA to GRAY8": ("RGBA", "videoconvert ! video/x-raw,format=GRAY8"),
    "Warp RGBA, perspective": ("RGBA", "perspective"),
}


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def through(format: str, chain: str) -> float | None:
    if not gst.has_element(chain.split()[0]):
        return None
    source = f"{pipelines.still(SIZE, format)} ! {pipelines.REPEAT}"
    return pipelines.per_frame(f"{source} ! {chain} ! fakesink", short_run=1)


def measure() -> list[dict[str, object]]:
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    rows: list[dict[str, object]] = []
    for name, element, function in ROWS:
        format = name.split()[1].rstrip(",")
        frame = random.integers(0, 256, SHAPES[format], np.uint8)
        opencv = timeit.repeat(functools.partial(function, frame), number=1, repeat=RUNS)
        rows.append(
            {
                "name": name,
                "ours": through(format, f"{element} backend=cpu"),
                "opencv": statistics.median(opencv) * 1e6,
                "gstreamer": through(*GSTREAMER[name]) if name in GSTREAMER else None,
            }
        )
    return rows
