import cv2
import numpy as np
import pytest

import gst
from frames import VIDEO, Frame, assert_close, assert_equal, random_frame, run
from test_cvtcolor import convert

CODES = {"hsv": "HSV", "hls": "HLS", "lab": "Lab", "luv": "Luv", "xyz": "XYZ", "ycrcb": "YCrCb"}
XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
WHITE = np.array([0.950456, 1, 1.088754])
LUMA = np.array([0.299, 0.587, 0.114])

# The scale and offset from floats to bytes, and the range of each float.
BYTES = {
    "hsv": ([0.5, 255, 255], 0),
    "hls": ([0.5, 255, 255], 0),
    "lab": ([2.55, 1, 1], [0, 128, 128]),
    "luv": ([2.55, 255 / 354, 255 / 262], [0, 134 * 255 / 354, 140 * 255 / 262]),
    "xyz": ([255] * 3, 0),
    "ycrcb": ([255] * 3, [0, 0.5, 0.5]),
}
RANGES = {"hsv": [360, 1, 1], "hls": [360, 1, 1], "lab": [100, 255, 255], "luv": [100, 354, 262]}


def hues(space, rgb):
    r, g, b = np.moveaxis(rgb, 2, 0)
    high, low = rgb.max(2), rgb.min(2)
    grey = high - low < 1e-9
    chroma = np.where(grey, 1, high - low)
    sixths = np.select(
        [high == r, high == g], [(g - b) / chroma, 2 + (b - r) / chroma], 4 + (r - g) / chroma
    )
    hue = np.where(grey, 0, 60 * sixths % 360)
    most = high if space == "hsv" else 1 - abs(high + low - 1)
    saturation = np.where(grey, 0, chroma / np.maximum(most, 1e-300))
    return [hue, saturation, high] if space == "hsv" else [hue, (high + low) / 2, saturation]


def cie(space, rgb):
    xyz = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) @ XYZ.T
    t = xyz / WHITE
    x, y, z = np.moveaxis(np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16 / 116), 2, 0)
    lightness = 116 * y - 16
    if space == "lab":
        return [lightness, 500 * (x - y), 200 * (y - z)]

    def chromaticity(color):
        return color[..., :2] * [4, 9] / np.maximum(color @ [1, 15, 3], 1e-300)[..., None]

    return [lightness, *np.moveaxis(chromaticity(xyz) - chromaticity(WHITE), 2, 0) * 13 * lightness]


def encode(space, rgb):
    """OpenCV's formulas for floats, of RGB from 0 to 1."""
    if space == "xyz":
        return rgb @ XYZ.T
    if space == "ycrcb":
        y = rgb @ LUMA
        return np.dstack([y, 0.713 * (rgb[..., 0] - y) + 0.5, 0.564 * (rgb[..., 2] - y) + 0.5])
    return np.dstack((hues if space[0] == "h" else cie)(space, rgb.clip(0, 1)))


def error_of(space, actual, expected, turn):
    error = np.dstack(actual.channels) - expected
    if space[0] == "h":
        error[..., 0] = (error[..., 0] + turn / 2) % turn - turn / 2
    return error


def assert_bytes(space, actual, rgb):
    scale, offset = BYTES[space]
    expected = (encode(space, rgb) * scale + offset).clip(0, 255)
    error = error_of(space, actual, expected, 180)
    assert actual.format == "u8x3"
    assert abs(error).max() <= 1
    # The mean means something only over many different values.
    assert abs(error.mean((0, 1)))[expected.std((0, 1)) > 2].max() <= 0.15
    assert space[0] != "h" or actual.channels[0].max() < 180


def rgb_of(frame):
    return np.dstack(convert(frame, Frame("RGB", [0] * 3))) / 255


def matrix(format, pixels, space):
    return Frame(format, np.moveaxis(pixels, 2, 0), {"colorspace": space})


def opencv(code, pixels):
    return cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{code}"))


@pytest.mark.parametrize("format", ["RGB", "ABGR", "RGBP", "GRAY8", "NV12", "YUY2", "P010_10LE"])
@pytest.mark.parametrize("space", CODES)
def test_video_gives_bytes(space, format):
    frame = random_frame(format)
    assert_bytes(space, run(f"cudacvtcolor colorspace={space}", frame), rgb_of(frame))


@pytest.mark.parametrize("space", CODES)
def test_bytes_are_scaled_as_opencvs(space):
    """Its 8-bit Lab and Luv come from coarse tables."""
    frame = random_frame("RGB")
    expected = opencv(f"RGB2{CODES[space]}", np.dstack(frame.channels).astype(np.uint8))
    error = error_of(space, run(f"cudacvtcolor colorspace={space}", frame), expected, 180)
    assert abs(error).max() <= (2 if space[0] == "l" else 1)


@pytest.mark.parametrize("format", ["f32x3", "f32x3p", "f32x4"])
@pytest.mark.parametrize("space", CODES)
def test_floats_there_and_back(space, format):
    frame = random_frame(format)
    rgb, ranges = np.dstack(frame.channels[:3]), RANGES.get(space, 1)
    result = run(f"cudacvtcolor colorspace={space}", frame)
    assert result.format == format.replace("4", "3")
    assert abs(error_of(space, result, encode(space, rgb), 360) / ranges).max() <= 1e-5

    # OpenCV interpolates Lab in a table, even for floats.
    theirs = opencv(f"RGB2{CODES[space]}", rgb.astype(np.float32))
    assert abs(error_of(space, result, theirs, 360) / ranges).max() <= (
        3e-3 if space == "lab" else 1e-4
    )

    result.fields["colorspace"] = space
    back = np.dstack(run("cudacvtcolor", result).channels)
    expected = opencv(f"{CODES[space]}2RGB", np.dstack(result.channels).astype(np.float32))
    assert abs(back - expected).max() <= (1e-4 if space[0] == "l" else 1e-5)


@pytest.mark.parametrize("format", ["RGB", "BGRA", "GRAY8", "NV12", "Y42B", "P010_10LE"])
@pytest.mark.parametrize("space", CODES)
def test_bytes_convert_back(space, format):
    pixels = opencv(f"RGB2{CODES[space]}", np.dstack(random_frame("RGB").channels).astype(np.uint8))
    scale, offset = BYTES[space]
    rgb = opencv(f"{CODES[space]}2RGB", ((pixels - np.array(offset)) / scale).astype(np.float32))
    result = run(f"cudacvtcolor format={format} ! video/x-raw", matrix("u8x3", pixels, space))
    assert_close(result, convert(Frame("RGB", np.moveaxis(rgb * 255, 2, 0)), result))


def test_one_space_to_another():
    pixels = np.dstack(random_frame("RGB").channels)
    rgb = opencv("HSV2RGB", (pixels / BYTES["hsv"][0] % 360).astype(np.float32))
    result = run("cudacvtcolor colorspace=lab", matrix("u8x3", pixels, "hsv"))
    assert_bytes("lab", result, rgb.astype(np.float64))


@pytest.mark.parametrize("space", ["hsv", "hls"])
@pytest.mark.parametrize("format", ["I420", "I420_10LE"])
def test_grey_has_no_hue(space, format):
    top = 2 ** VIDEO[format].bits
    frame = Frame(format, [np.arange(top), *[np.full(top // 2, top // 2)] * 2])
    result = run(f"cudacvtcolor colorspace={space}", frame)
    assert not result.channels[0].any()
    assert not result.channels[1 if space == "hsv" else 2].any()


@pytest.mark.parametrize("format", ["BGRA", "NV12", "GRAY16_LE"])
def test_grey_and_rgb_matrices(format):
    frame = random_frame(format)
    rgb = rgb_of(frame) * 255
    assert_close(run("cudacvtcolor colorspace=rgb", frame), list(np.moveaxis(rgb, 2, 0)))
    assert_close(run("cudacvtcolor colorspace=gray", frame), [rgb @ LUMA])


def test_downstream_caps_can_name_the_space():
    frame = random_frame("RGB")
    result = run("cudacvtcolor ! cudagaussian sigma=0 ! video/x-mat,colorspace=hsv", frame)
    assert_equal(result, run("cudacvtcolor colorspace=hsv", frame).channels)


@pytest.mark.parametrize(
    ("chain", "format", "space", "message"),
    [
        ("format=RGB colorspace=hsv", "u8x3", "rgb", '"colorspace": expected either'),
        ("format=RGB ! video/x-mat,colorspace=hsv", "u8x3", "rgb", "next element does not take"),
        ("", "u8x3", "cmyk", "expected grey, RGB.*in cmyk"),
        ("", "u8x4", "hsv", "expected grey, RGB.*of 4 u8 in hsv"),
        ("", "u16x3", "lab", "expected grey, RGB.*u16 in lab"),
        ("", "u8x3", "gray", "expected grey, RGB.*in gray"),
        ("colorspace=hsv", "s32x1", "gray", "expected grey, RGB.*s32"),
        ("colorspace=hsv", "f32x2", "rgb", "expected grey, RGB.*2 f32"),
    ],
)
def test_refusals(chain, format, space, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(f"cudacvtcolor {chain}", random_frame(format, colorspace=space))
