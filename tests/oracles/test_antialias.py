"""cudaresize with method=lanczos or antialias=true, against float64 and against Pillow."""

import av
import numpy as np
import pytest
from PIL import Image

from frames import FORMATS, MEDIA, Frame, assert_close, assert_equal, limits, random_frame, run
from resampling import windows

PILLOW = {
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
}


def ours(frame, width, height, method, more=""):
    antialias = method != "lanczos"
    settings = f"width={width} height={height} method={method} antialias={antialias} {more}"
    return run(f"cudaresize {settings}", frame)


def along(method, channel, span, site, start, length, count, bar):
    """Resamples the first axis, from `length` pixels at `start` to `count` at `bar`."""
    part = channel[start // span : -(-(start + length) // span)]
    pixels = np.arange(bar // span, -(-(bar + count) // span)) * span + site - bar
    centres = (start + (pixels + 0.5) * length / count - 0.5 - site) / span - start // span
    return windows(method, len(part), centres, length / count) @ part


def exact(frame, width, height, method, crop=None, corner=(0, 0)):
    x, y, w, h = crop or (0, 0, frame.width, frame.height)
    result = []
    for c, channel in enumerate(frame.channels):
        (across, down), (left, top) = frame.span(c), frame.site(c)
        rows = along(method, channel, down, top, y, h, height, corner[1])
        result.append(along(method, rows.T, across, left, x, w, width, corner[0]).T)
    return result


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("method", PILLOW)
def test_every_format(format, method):
    frame = random_frame(format)
    for size in (101, 47), (29, 14), (4, 90):
        assert_close(ours(frame, *size, method), exact(frame, *size, method))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("size", [(40, 60), (333, 211)])
def test_chroma_site(site, size):
    frame = random_frame("NV12", 120, 90, chroma_site=site)
    assert_close(ours(frame, *size, "lanczos"), exact(frame, *size, "lanczos"))


@pytest.mark.parametrize("format", ["GRAY8", "P010_10LE", "I420_10LE"])
@pytest.mark.parametrize("size", [(128, 96), (171, 128), (511, 383)])
def test_the_hardest_edges(format, size):
    frame = random_frame(format, 256, 192)
    frame.channels = [channel % 2 * limits(format)[1] for channel in frame.channels]
    assert_close(ours(frame, *size, "lanczos"), exact(frame, *size, "lanczos"))


@pytest.mark.parametrize("method", PILLOW)
@pytest.mark.parametrize("size", [(23, 13), (151, 81), (67, 9), (1, 1), (200, 3)])
def test_is_pillows_in_floats(method, size):
    frame = random_frame("f32x1")
    expected = Image.fromarray(frame.channels[0].astype(np.float32)).resize(size, PILLOW[method])
    np.testing.assert_allclose(ours(frame, *size, method).channels[0], expected, atol=2e-6)


@pytest.mark.parametrize("method", PILLOW)
@pytest.mark.parametrize("size", [(224, 224), (97, 55), (500, 400)])
def test_is_pillows_on_a_photograph(method, size):
    """Pillow rounds and clamps between its passes. Only the clamping can cost more than 1."""
    picture = Image.open(MEDIA / "left01.jpg").convert("L")
    unclamped = picture.convert("F").resize((size[0], picture.height), PILLOW[method])
    clamped = np.abs(np.asarray(unclamped) - 127.5) > 127.5
    reach = windows(
        method,
        picture.height,
        (np.arange(size[1]) + 0.5) * picture.height / size[1] - 0.5,
        picture.height / size[1],
    )
    comparable = np.abs(reach) @ clamped == 0
    result = ours(Frame("GRAY8", [np.asarray(picture)]), *size, method).channels[0]
    error = np.abs(result - np.asarray(picture.resize(size, PILLOW[method])))
    assert comparable.mean() > 0.9
    assert error[comparable].max() <= 1
    assert error.mean() < 0.25


@pytest.mark.parametrize("format", ["GRAY8", "RGBA", "P010_10LE", "GRAY16_LE", "f32x1"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((16384, 1), (1, 16384)),
        ((1, 16384), (16384, 1)),
        ((16383, 2), (3, 2)),
        ((2, 2), (16383, 3)),
    ],
)
def test_extreme_ratios(format, before, after):
    frame = random_frame(format, *before)
    result = ours(frame, *after, "lanczos")
    if before[1] == 1:  # The reference filters down first, so it gets the frame turned.
        frame, result = (Frame(format, [c.T for c in f.channels]) for f in (frame, result))
    assert_close(result, exact(frame, result.width, result.height, "lanczos"))


@pytest.mark.parametrize("format", ["RGB", "RGBA", "NV12", "I420_10LE", "f32x2"])
@pytest.mark.parametrize("crop", [(6, 4, 30, 20), (19, 3, 41, 31)])
@pytest.mark.parametrize("size", [(75, 50), (13, 9), (2, 1)])
def test_windows_are_cut_at_the_crop(format, crop, size):
    frame = random_frame(format)
    result = ours(frame, *size, "lanczos", "crop={},{},{},{}".format(*crop))
    assert_close(result, exact(frame, *size, "lanczos", crop))


@pytest.mark.parametrize("format", ["RGB", "RGBA", "NV12", "P010_10LE", "s32x1"])
@pytest.mark.parametrize(("width", "height"), [(40, 42), (78, 20)])
def test_letterbox(format, width, height):
    frame = random_frame(format, 64, 32, chroma_site="jpeg")
    result = ours(frame, width, height, "lanczos", "add-borders=true border-value=9")
    x, y = corner = (width - 40) // 2, (height - 20) // 2
    expected = [np.full_like(channel, 9) for channel in result.channels]
    for c, picture in enumerate(exact(frame, 40, 20, "lanczos", corner=corner)):
        across, down = frame.span(c)
        expected[c][y // down :, x // across :][: picture.shape[0], : picture.shape[1]] = picture
    assert_close(result, expected)


@pytest.mark.parametrize("format", ["GRAY8", "P010_10LE", "GRAY16_LE"])
def test_white_stays_white(format):
    for before, after in (66, 200), (66, 32), (1024, 1):
        frame = random_frame(format, before, before)
        frame.channels = [np.full_like(c, limits(format)[1]) for c in frame.channels]
        for channel in ours(frame, after, after, "lanczos").channels:
            np.testing.assert_array_equal(channel, limits(format)[1])


@pytest.mark.parametrize("method", ["nearest", "area", "lanczos"])
def test_antialias_leaves_other_methods_alone(method):
    frame, chain = random_frame("NV12"), f"cudaresize width=20 method={method}"
    assert_equal(run(f"{chain} antialias=true", frame), run(chain, frame).channels)


@pytest.mark.parametrize("size", [(1280, 960), (900, 700), (320, 240)])
def test_a_sharpness_gives_ffmpegs_bicubic(size):
    """FFmpeg replicates the edges. It also clamps between its passes, so nothing here is white."""
    picture = np.asarray(Image.open(MEDIA / "left01.jpg").convert("L")) // 4 * 3 + 32
    theirs = av.VideoFrame.from_ndarray(picture, "gray").reformat(*size, interpolation="BICUBIC")

    def error(sharpness):
        frame = ours(Frame("GRAY8", [picture]), *size, "bicubic", f"sharpness={sharpness}")
        return np.abs(frame.channels[0] - theirs.to_ndarray().astype(float))[4:-4, 4:-4]

    assert error(0.6).max() <= 1
    assert error(0.5).max() > 1
