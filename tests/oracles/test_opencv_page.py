"""Each line in the table of docs/opencv.md gives what the function that it stands for does."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from frames import DEPTHS, Frame, random_frame, run_with
from reports import report
from selections import blobs

PAGE = (Path(__file__).parents[2] / "docs/opencv.md").read_text()
ROWS = re.findall(r"^\| (.+?) \| `(cuda.+?)` \|(.*)\|$", PAGE, re.MULTILINE)

WIDTH, HEIGHT = SIZE = 67, 35
MASK = blobs(random_frame("GRAY8"))
CHOSEN = MASK.channels[0].astype(np.uint8)
MAP = np.float32(np.mgrid[:HEIGHT, :WIDTH][::-1] * 0.75 + 1)
TABLE = np.arange(256, dtype=np.uint8) * 7
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
ELLIPSE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
SHEAR = np.array([[1, 0.25, -3], [0, 1, 2.5]])
TILT = np.array([[1, 0, 0], [0, 1, 0], [0.002, 0, 1]])
U8, RGB, F32 = "GRAY8", "RGB", "f32x1"


def quality_index(a, b):
    (va, covariance), (_, vb) = np.cov(a.ravel(), b.ravel())
    return 4 * covariance * a.mean() * b.mean() / ((va + vb) * (a.mean() ** 2 + b.mean() ** 2))


def against_itself(a, _):
    """Our first frame is its own background. test_background.py has whole clips."""
    subtractor = cv2.createBackgroundSubtractorMOG2()
    subtractor.apply(a)
    return subtractor.apply(a)


def extremes(a, _):
    low, high, at_low, at_high = cv2.minMaxLoc(a)
    names = "min", "max", "min-col", "min-row", "max-col", "max-row"
    return dict(zip(names, (low, high, *at_low, *at_high), strict=True))


def largest_blob(*_):
    _, _, stats, centroids = cv2.connectedComponentsWithStats(CHOSEN)
    index = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    names = "x", "y", "width", "height", "area", "centroid-x", "centroid-y"
    return dict(zip(names, (*stats[index], *centroids[index]), strict=True))


# The input's format, the result or the report's fields, and how far OpenCV is from exact.
FUNCTIONS = {
    "Absdiff": (RGB, cv2.absdiff, 0),
    "Absdiff, scalar": (U8, lambda a, _: cv2.absdiff(a, 100), 0),
    "Add": (RGB, cv2.add, 0),
    "Add, scalar": (RGB, lambda a, _: cv2.add(a, (10, 20, 30, 0)), 0),
    "Subtract": (RGB, cv2.subtract, 0),
    "Subtract, scalar": (U8, lambda a, _: cv2.subtract(a, 100), 0),
    "Multiply": (RGB, lambda a, b: cv2.multiply(a, b, scale=0.125), 0),
    "Multiply, scalar": (U8, lambda a, _: cv2.multiply(a, 1.5), 0),
    "Divide": (RGB, cv2.divide, 0),
    "Divide, scalar": (U8, lambda a, _: cv2.divide(a, 4), 0),
    "BitwiseAnd": (RGB, cv2.bitwise_and, 0),
    "BitwiseOr": (RGB, cv2.bitwise_or, 0),
    "BitwiseXor": (RGB, cv2.bitwise_xor, 0),
    "BitwiseNot": (RGB, lambda a, _: cv2.bitwise_not(a), 0),
    "Compare": (U8, lambda a, b: cv2.compare(a, b, cv2.CMP_GE), 0),
    "Exp": (F32, lambda a, _: cv2.exp(a), 1e-5),
    "Log": (F32, lambda a, _: cv2.log(a), 1e-5),
    "Magnitude": (F32, cv2.magnitude, 1e-5),
    "MagnitudeSqr": (F32, lambda a, b: a * a + b * b, 1e-5),
    "Phase": (F32, cv2.phase, 5e-3),
    "CartToPolar": (F32, lambda a, b: np.dstack(cv2.cartToPolar(a, b)), 5e-3),
    "PolarToCart": (F32, lambda a, b: np.dstack(cv2.polarToCart(a, b)), 1e-5),
    "ConvertTo": (RGB, lambda a, _: a * 0.5 - 64, 0),
    "Copy": (RGB, lambda a, b: cv2.copyTo(b, CHOSEN, a), 0),
    "SetTo": (RGB, lambda a, _: np.where(CHOSEN[..., None], (255, 0, 0), a), 0),
    "Split": (RGB, lambda a, _: cv2.split(a)[1], 0),
    "Merge": (U8, lambda a, b: cv2.merge((a, b, b)), 0),
    "Reshape": (RGB, lambda a, _: a.reshape(HEIGHT, -1), 0),
    "LUT": (RGB, lambda a, _: cv2.LUT(a, TABLE), 0),
    "CvtColor": (RGB, lambda a, _: cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), 1),
    "CvtColor, to HSV": (RGB, lambda a, _: cv2.cvtColor(a, cv2.COLOR_RGB2HSV), 1),
    "EqualizeHist": (U8, lambda a, _: cv2.equalizeHist(a), 0),
    "CLAHE": (U8, lambda a, _: cv2.createCLAHE(40, (4, 4)).apply(a), 0),
    "BackgroundSubtractorMOG2": (RGB, against_itself, 0),
    "Dilate": (RGB, lambda a, _: cv2.dilate(a, ELLIPSE), 0),
    "Erode": (RGB, lambda a, _: cv2.erode(a, None, iterations=2), 0),
    "Filter2D": (RGB, lambda a, _: cv2.filter2D(a, -1, SHARPEN), 0),
    "GaussianBlur": (F32, lambda a, _: cv2.GaussianBlur(a, (9, 9), 2), 1e-5),
    "Blur": (RGB, lambda a, _: cv2.blur(a, (9, 5)), 0),
    "Threshold": (U8, lambda a, _: cv2.threshold(a, 100, 255, cv2.THRESH_BINARY_INV)[1], 0),
    "Threshold, Otsu": (U8, lambda a, _: cv2.threshold(a, 0, 255, cv2.THRESH_OTSU)[1], 0),
    "AdaptiveThreshold": (
        U8,
        lambda a, _: cv2.adaptiveThreshold(
            a, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 7, 5
        ),
        0,
    ),
    "InRange": (RGB, lambda a, _: cv2.inRange(a, (0, 50, 100), (200, 200, 200)), 0),
    "MedianBlur": (RGB, lambda a, _: cv2.medianBlur(a, 5), 0),
    "BilateralFilter": (RGB, lambda a, _: cv2.bilateralFilter(a, 9, 75, 3), 1),
    "Sobel": (U8, lambda a, _: cv2.Sobel(a, cv2.CV_16S, 1, 0), 0),
    "Laplacian": (U8, lambda a, _: cv2.Laplacian(a, cv2.CV_16S), 0),
    "Flip": (RGB, lambda a, _: cv2.flip(a, 1), 0),
    "Resize": (RGB, lambda a, _: cv2.resize(a, (40, 30)), 1),
    "Remap": (RGB, lambda a, _: cv2.remap(a, *MAP, cv2.INTER_LINEAR), 1),
    "WarpAffine": (RGB, lambda a, _: cv2.warpAffine(a, SHEAR, SIZE), 1),
    "WarpPerspective": (F32, lambda a, _: cv2.warpPerspective(a, TILT, SIZE), 1 / 32),
    "CountNonZero": (U8, lambda a, _: {"nonzero": cv2.countNonZero(a)}, 0),
    "MatchTemplate": (RGB, lambda a, b: cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED), 1e-5),
    "MeanStdDev": (U8, lambda a, _: {"mean": a.mean(), "stddev": a.std()}, 1e-6),
    "MinMaxLoc": (F32, extremes, 1e-7),
    "Norm": (U8, lambda a, _: {"norm-l2": cv2.norm(a)}, 1e-6),
    "Norm, of a difference": (U8, lambda a, b: {"norm-l1": cv2.norm(a, b, cv2.NORM_L1)}, 0),
    "HistEven": (U8, lambda a, _: {"histogram-3": np.count_nonzero(a // 16 == 3)}, 0),
    "Integral": (U8, lambda a, _: cv2.integral(a), 0),
    "Canny": (RGB, lambda a, _: cv2.Canny(a, 300, 700), 0),
    "DistanceTransform": (
        U8,
        lambda a, _: cv2.distanceTransform(a, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
        1e-5,
    ),
    "ConnectedComponents": (U8, lambda *_: cv2.connectedComponents(CHOSEN, connectivity=4)[1], 0),
    "ConnectedComponentsWithStats": (U8, largest_blob, 1e-9),
    "GpuMat::upload": (RGB, lambda a, _: a, 0),
    "GpuMat::download": (RGB, lambda a, _: a, 0),
    "nppiAddSquare": (U8, lambda a, _: np.float32(a) ** 2, 0),
    "nppiAddSquare, masked": (U8, lambda a, _: np.float32(a) ** 2 * (CHOSEN > 0), 0),
    "nppiQualityIndex": (U8, lambda a, b: {"q": quality_index(a, b)}, 1e-6),
}


def test_every_function_has_its_row():
    assert [name for name, _, _ in ROWS] == list(FUNCTIONS)


@pytest.mark.parametrize(("name", "element", "pads"), ROWS, ids=[row[0] for row in ROWS])
def test_row(name, element, pads, tmp_path, monkeypatch):
    format, function, tolerance = FUNCTIONS[name]
    frame, other = random_frame(format), random_frame(format, seed=1)
    special = {"mask": MASK, "map": Frame("f32x2", MAP)}
    sides = {pad: special.get(pad, other) for pad in re.findall(r"`(\w+)`", pads)}
    dtype = DEPTHS["f32" if format == F32 else "u8"]
    expected = function(*(np.dstack(f.channels).astype(dtype).squeeze() for f in (frame, other)))
    monkeypatch.chdir(tmp_path)
    np.savetxt("table.txt", TABLE, "%d")

    if isinstance(expected, dict):
        row = report(element, frame, **sides)
        assert {key: row[key] for key in expected} == pytest.approx(expected, abs=tolerance)
    else:
        actual = np.dstack(run_with(element, frame, **sides).channels).squeeze()
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
