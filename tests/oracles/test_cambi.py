import json

import numpy as np
import pytest

import gst
import libvmaf
from encodes import decode, encode, our_scores
from frames import VIDEO, Frame, random_frame

# Only rounding, and the one bin of the histogram where the worst pixels end, set the two apart.
TOLERANCE = 5e-5

DARK, BRIGHT = (18, 24), (110, 30)
DITHER = "mod(43758*sin(13*X+78*Y+N),1)"
NEEDS_LIBAV = pytest.mark.skipif(
    not gst.has_element("avdec_h264"), reason="NVDEC cannot decode H.264 of 10 bits"
)


def encoded_gradient(codec, crf, bits, shades, dithered):
    darkest, span = (shade << bits - 8 for shade in shades)
    luma = f"{darkest}+{span}*hypot(X-9*N,Y)/W+{DITHER if dithered else 0}"
    filters = f"scale=480:270,geq='{luma}':{128 << bits - 8}"
    return decode(encode("street.mp4", codec, crf, bits, filters, frames=2), bits)


def banded(format, width, height, step=4, darkest=40, brightest=620):
    """Rings of shades, in steps of 10 bits, which get narrower outwards. One corner is noise."""
    frame = random_frame(format, width, height)
    y, x = np.ogrid[:height, :width]
    shades = darkest + (brightest - darkest) * ((x / width) ** 2 + (y / height) ** 2) ** 2 / 4
    luma = np.floor(shades // step * step * 2.0 ** (VIDEO[format].bits - 10))
    noisy = (x > 0.8 * width) & (y < 0.3 * height)
    frame.channels[0] = np.where(noisy, frame.channels[0], luma)
    return frame


def encode_options(width=0, height=0, depth=0):
    """The element's properties, and libvmaf's options."""
    options = {"enc_width": width, "enc_height": height, "enc_bitdepth": depth}
    settings = f"encode-width={width} encode-height={height} encode-depth={depth}"
    return settings, {name: value for name, value in options.items() if value}


def compare(frames, model=None, **encoded):
    """Returns the first frame's score, as a metric of its own or as the model's feature."""
    settings, options = encode_options(**encoded)
    luma, bits = [frame.channels[:1] for frame in frames], frames[0].video.bits
    if model:
        rows = our_scores(f"metrics=vmaf vmaf-model={model} {settings}", frames, frames)
        options |= libvmaf_options(model)
    else:
        rows = our_scores(f"metrics=cambi {settings}", frames)
    theirs = libvmaf.scores(luma, luma, bits, features={"cambi": options})
    expected = [score for metrics in theirs for score in metrics.values()]
    ours = [row["vmaf-cambi" if model else "cambi"] for row in rows]
    assert ours == pytest.approx(expected, abs=TOLERANCE)
    return expected[0]


def libvmaf_options(model):
    inputs = json.loads((libvmaf.MODELS / f"{model}.json").read_text())["model_dict"]
    return inputs["feature_opts_dicts"][inputs["feature_names"].index("Cambi_feature_cambi_score")]


@pytest.mark.parametrize(
    ("codec", "crf", "bits", "shades", "dithered"),
    [
        ("libx264", 30, 8, DARK, True),
        ("libx264", 18, 8, BRIGHT, False),
        pytest.param("libx264", 24, 10, BRIGHT, True, marks=NEEDS_LIBAV),
        ("libx265", 20, 8, BRIGHT, True),
        ("libx265", 34, 8, DARK, False),
        ("libx265", 28, 10, DARK, True),
        ("libx265", 12, 10, DARK, False),
    ],
)
def test_encoded_gradients(codec, crf, bits, shades, dithered):
    frames = encoded_gradient(codec, crf, bits, shades, dithered)
    assert compare(frames) > 0.01
    compare(frames, "vmaf_v1.0.16_3d0h")


def test_a_poor_encode_of_a_real_scene():
    assert compare(decode(encode("street.mp4", "libx264", 45))[:2]) > 0.01


@pytest.mark.parametrize(
    "format", ["NV12", "YUY2", "GRAY8", "I420_10LE", "P010_10LE", "P012_LE", "GRAY16_BE"]
)
def test_formats(format):
    assert compare([banded(format, 326, 243, step) for step in (4, 1, 2, 3, 5)]) > 1


def test_deep_samples_are_rounded():
    frame = banded("GRAY16_LE", 320, 240)
    jitter = np.random.default_rng(0).integers(-32, 34, frame.channels[0].shape)
    assert compare([Frame(frame.format, [np.clip(frame.channels[0] + jitter, 0, 65535)])]) > 1


@pytest.mark.parametrize("size", [(216, 40), (41, 216), (217, 217), (641, 359), (1283, 717)])
def test_sizes(size):
    assert compare([banded("GRAY8", *size, brightest=300)]) > 1


@pytest.mark.parametrize(
    ("format", "encoded"),
    [
        ("I420", {"width": 320, "height": 180}),
        ("I420", {"width": 427, "height": 239, "depth": 10}),
        ("I420", {"width": 640, "height": 151}),
        ("I420", {"width": 1920, "height": 1080}),
        ("I420", {"width": 480, "height": 480}),
        ("P010_10LE", {"depth": 8}),
        ("P016_LE", {"width": 533, "height": 301, "depth": 9}),
    ],
)
def test_the_size_and_depth_of_the_encode(format, encoded):
    frames = [banded(format, 640, 360)]
    assert compare(frames, **encoded) > 1
    assert compare(frames, "vmaf_v1.0.16_3d0h", **encoded) > 1


@pytest.mark.parametrize("encoded", [{}, {"width": 1918, "height": 1080}])
def test_a_model_halves_pictures_from_1080p_on(encoded):
    assert 1 < compare([banded("I420", 1920, 1080, 2)], "vmaf_v1.0.16_3d0h", **encoded) < 17


def test_a_model_limits_the_score():
    frames = [banded("I420_10LE", 480, 270, darkest=100, brightest=300)]
    frames[0].channels[0][:] = (
        200 + np.arange(480) // 16 % 2 * 4 + np.arange(270)[:, None] // 16 % 2 * 4
    )
    assert compare(frames) > 17
    assert compare(frames, "vmaf_v1.0.16_3d0h") == 17


def test_flat_bright_and_noisy_pictures_have_none():
    flat = [Frame("GRAY8", [np.full((200, 300), value)]) for value in (0, 16, 255)]
    bright = Frame("GRAY8", [np.tile(141 + np.arange(300) // 10, (200, 1))])
    for frame in [*flat, bright, random_frame("GRAY8", 300, 200)]:
        assert compare([frame]) == 0


@pytest.mark.parametrize(
    ("size", "encoded"), [((215, 215), {}), ((640, 360), {"width": 200, "height": 150})]
)
def test_small_pictures_are_refused(size, encoded):
    with pytest.raises(gst.PipelineError, match="at least 216"):
        our_scores(f"metrics=cambi {encode_options(**encoded)[0]}", [banded("GRAY8", *size)])
