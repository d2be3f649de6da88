from dataclasses import dataclass

import cv2
import numpy as np
import pytest

import gst
from colors import assert_bytes, convert
from frames import Frame, assert_close, assert_equal, pad, random_frame, run

# OpenCV's short names are those of the second row's second and third pixel.
PATTERNS = {"rggb": "BG", "bggr": "RG", "grbg": "GB", "gbrg": "GR"}


@dataclass
class Mosaic:
    format: str
    samples: np.ndarray

    def caps(self):
        height, width = self.samples.shape
        return f"video/x-bayer,format={self.format},width={width},height={height},framerate=25/1"

    def pack(self):
        dtype = {"le": "<u2", "be": ">u2"}.get(self.format[-2:], "u1")
        return (
            np.pad(self.samples, ((0, 0), (0, -self.samples.shape[1] % 4))).astype(dtype).tobytes()
        )


def demosaic(samples, pattern):
    """Each colour is the pixel's own sample, or else the mean of its neighbours of that colour."""
    height, width = samples.shape
    y, x = np.mgrid[-1 : height + 1, -1 : width + 1]
    colors = np.array(list(pattern))[y % 2 * 2 + x % 2]

    def around(values):
        return np.lib.stride_tricks.sliding_window_view(values, (3, 3)).sum((2, 3))

    padded = pad(samples, 1, 1, "reflect101")
    return [
        np.where(
            colors[1:-1, 1:-1] == c, samples, around(padded * (colors == c)) / around(colors == c)
        )
        for c in "rgb"
    ]


def random_samples(width=67, height=35, bits=8):
    return np.random.default_rng(1).integers(0, 2**bits, (height, width))


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (3, 5), (66, 34), (68, 7), (133, 35)])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_caps_and_property_agree(pattern, size):
    samples = random_samples(*size)
    result = run("cudacvtcolor", Mosaic(pattern, samples))
    assert result.format == "RGB"
    assert_close(result, demosaic(samples, pattern))
    assert_equal(
        run(f"cudacvtcolor bayer-pattern={pattern}", Frame("GRAY8", [samples])), result.channels
    )


@pytest.mark.parametrize("pattern", PATTERNS)
def test_inside_is_opencvs(pattern):
    samples = random_samples()
    expected = cv2.cvtColor(
        samples.astype(np.uint8), getattr(cv2, f"COLOR_Bayer{PATTERNS[pattern]}2RGB")
    )
    actual = np.dstack(run("cudacvtcolor", Mosaic(pattern, samples)).channels)
    assert abs(actual - expected)[1:-1, 1:-1].max() <= 1


@pytest.mark.parametrize(
    "target",
    ["GRAY8", "ARGB", "RGBP", "RGBA64_LE", "NV12", "I420,chroma-site=mpeg2", "YUY2", "P010_10LE"],
)
@pytest.mark.parametrize(
    ("format", "bits"), [("gbrg", 8), ("grbg10le", 10), ("bggr12be", 12), ("rggb16le", 16)]
)
def test_any_depth_to_any_format(format, bits, target):
    samples = random_samples(69, 35, bits)
    result = run(f"cudacvtcolor ! video/x-raw,format={target}", Mosaic(format, samples))
    rgb = Frame("RGB", demosaic(samples * 255 / (2**bits - 1), format[:4]))
    assert_close(result, convert(rgb, result))


@pytest.mark.parametrize(("format", "target"), [("GRAY16_BE", "RGBA64_LE"), ("f32x1", "f32x3")])
def test_deep_grey_keeps_its_depth(format, target):
    frame = random_frame(format)
    result = run("cudacvtcolor bayer-pattern=grbg", frame)
    assert result.format == target
    assert_close(Frame(target, result.channels[:3]), demosaic(frame.channels[0], "grbg"))


def test_to_a_colour_space():
    samples = random_samples()
    result = run("cudacvtcolor colorspace=hsv", Mosaic("bggr", samples))
    assert_bytes("hsv", result, np.dstack(demosaic(samples, "bggr")) / 255)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_names_are_gstreamers(pattern):
    color = [np.full((6, 10), value) for value in (200, 90, 30)]
    frame = Frame("ARGB", [*color, np.full((6, 10), 255)])
    assert_equal(run(f"rgb2bayer ! video/x-bayer,format={pattern} ! cudacvtcolor", frame), color)


@pytest.mark.parametrize("frame", [random_frame("NV12"), Mosaic("bggr", random_samples())])
def test_pattern_must_suit_the_input(frame):
    with pytest.raises(gst.PipelineError, match='"bayer-pattern": expected none for 67x35'):
        run("cudacvtcolor bayer-pattern=rggb", frame)
