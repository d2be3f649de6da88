import cv2
import numpy as np
import pytest

import gst
from frames import Frame, assert_close, assert_equal, limits, play, random_frame, run, run_with
from patterns import HEIGHT, PICTURES, WIDTH
from subjects import as_frame, blob, box_around, real_frames


def guided(guide, channel, radius, epsilon):
    """The paper's equations. `guide` is a list of channels from 0 to 1."""

    def mean(array):
        flat = np.ascontiguousarray(array).reshape(*channel.shape, -1)
        side = 2 * radius + 1
        return cv2.blur(flat, (side, side), borderType=cv2.BORDER_REFLECT).reshape(array.shape)

    colours, values = np.dstack(guide)[..., None], np.float64(channel)[..., None, None]
    centre = mean(colours)
    spread = mean(colours @ colours.swapaxes(2, 3)) - centre @ centre.swapaxes(2, 3)
    link = mean(colours * values) - centre * mean(values)
    slopes = np.linalg.solve(spread + epsilon * np.eye(len(guide)), link)
    offsets = mean(values) - slopes.swapaxes(2, 3) @ centre
    return (mean(slopes).swapaxes(2, 3) @ colours + mean(offsets))[..., 0, 0]


def from_0_to_1(frame):
    return [channel / limits(frame.format)[1] for channel in frame.channels[:3]]


def bird():
    return real_frames("cockatoo.mp4", WIDTH, HEIGHT)[0]


def disc():
    return blob(np.random.default_rng(0), WIDTH, HEIGHT)


def scaled(format, channels):
    """A frame of `channels` that run from 0 to 255."""
    exact = [channel / 255 * limits(format)[1] for channel in channels]
    return Frame(format, list(map(np.float32 if format[0] == "f" else np.rint, exact)))


@pytest.mark.parametrize(("radius", "epsilon"), [(1, 1e-2), (8, 1e-8), (127, 1e-4)])
@pytest.mark.parametrize("name", PICTURES)
def test_a_grey_picture_guides_itself(name, radius, epsilon):
    frame = Frame("GRAY8", [PICTURES[name]])
    expected = guided(from_0_to_1(frame), frame.channels[0], radius, epsilon)
    assert_close(run(f"cudaguided radius={radius} epsilon={epsilon}", frame), [expected])


@pytest.mark.parametrize(("radius", "epsilon"), [(2, 1e-8), (8, 1e-3), (60, 1e-6), (5, 1e9)])
@pytest.mark.parametrize("guide", ["grey", "colour", "grey as RGB", "noise as RGB"])
def test_a_mask_by_a_picture(guide, radius, epsilon):
    mask = Frame("GRAY8", [255 * disc()])
    guide = {
        "grey": Frame("GRAY8", [PICTURES["street"]]),
        "colour": as_frame(bird()),
        "grey as RGB": Frame("BGRx", [PICTURES["street"]] * 3),
        "noise as RGB": Frame("RGBP", [PICTURES["noise"]] * 3),
    }[guide]
    result = run_with(f"cudaguided radius={radius} epsilon={epsilon}", mask, guide=guide)
    assert_close(result, [guided(from_0_to_1(guide), mask.channels[0], radius, epsilon)])


@pytest.mark.parametrize("format", ["GRAY8", "GRAY16_LE", "f32x1"])
@pytest.mark.parametrize(
    ("guide_format", "channels"),
    [("GRAY8", 1), ("GRAY16_BE", 1), ("f32x1", 1), ("u8x2", 2), ("u16x3", 3), ("f32x3p", 3)],
)
def test_depths(format, guide_format, channels):
    frame = scaled(format, [PICTURES["street"]])
    guide = scaled(guide_format, bird().transpose(2, 0, 1)[:channels])
    result = run_with("cudaguided radius=4 epsilon=1e-4", frame, guide=guide)
    assert_close(result, [guided(from_0_to_1(guide), frame.channels[0], 4, 1e-4)])


def test_floats_past_one():
    frame = Frame("f32x1", [PICTURES["street"] - 100.0])
    [actual] = run("cudaguided radius=4 epsilon=100", frame).channels
    expected = guided(frame.channels, frame.channels[0], 4, 100)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=255e-5)


def test_floats_that_are_not_finite_count_as_zero():
    frame = random_frame("f32x1")
    frame.channels[0][5, 5:8] = 0
    expected = run("cudaguided", frame)
    frame.channels[0][5, 5:8] = np.nan, np.inf, -np.inf
    assert_equal(run("cudaguided", frame), expected.channels)


def upsampled(frame, c):
    """Linearly, to whole code values."""
    channel = frame.channels[c]
    for axis, size, span, site in zip(
        (1, 0), (frame.width, frame.height), frame.span(c), frame.site(c), strict=True
    ):
        places, known = (np.arange(size) - site) / span, np.arange(channel.shape[axis])
        channel = np.apply_along_axis(lambda row: np.interp(places, known, row), axis, channel)  # noqa: B023
    return np.floor(channel + 0.5)


@pytest.mark.parametrize("site", ["jpeg", "mpeg2"])
@pytest.mark.parametrize("format", ["NV12", "YV12", "YUY2", "AYUV", "P010_10LE"])
def test_a_yuv_guide_acts_as_its_rgb(format, site):
    caps = f"video/x-raw,format={format},colorimetry=bt709"
    caps += "" if format == "AYUV" else f",chroma-site={site}"
    guide, mask = run(f"cudacvtcolor ! {caps}", as_frame(bird())), Frame("GRAY8", [255 * disc()])
    y, u, v = (upsampled(guide, c) / 2 ** (guide.video.bits - 8) for c in range(3))
    y, u, v = (y - 16) / 219, (u - 128) / 224, (v - 128) / 224
    red, blue = y + 1.5748 * v, y + 1.8556 * u
    rgb = [red, (y - 0.2126 * red - 0.0722 * blue) / 0.7152, blue]
    result = run_with("cudaguided epsilon=1e-4", mask, guide=guide)
    assert_close(result, [guided(rgb, mask.channels[0], 8, 1e-4)])


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("format", ["BGR", "xRGB", "ARGB", "RGBA64_LE", "NV12", "A420", "v210"])
def test_which_channels_are_filtered(format, alpha):
    frame = random_frame(format)
    guide, expected = from_0_to_1(frame), list(frame.channels)
    if frame.is_yuv:
        guide = [frame.channels[0] / (219 << frame.video.bits - 8)]
    for c in [*range(len(guide)), *[3] * (alpha and frame.has_alpha)]:
        expected[c] = guided(guide, frame.channels[c], 3, 0.1)
    result = run(f"cudaguided radius=3 epsilon=0.1 process-alpha={alpha}", frame)
    assert result.format == format
    assert_close(result, expected)


@pytest.mark.parametrize("format", ["NV12", "RGB"])
def test_a_cut_becomes_a_matte(format):
    """A subject with a blurred outline, whose true cover is known."""
    cover = cv2.GaussianBlur(np.float64(disc()), (0, 0), 2)
    behind = 0.4 * real_frames("street.mp4", WIDTH, HEIGHT)[0]
    picture = np.rint(cover[..., None] * [230, 170, 60] + (1 - cover[..., None]) * behind)
    roi = ",".join(map(str, box_around(disc(), 10)))
    start = f"{{main}} ! cudacvtcolor format={format} ! tee name=t ! queue ! cudagraphcut roi={roi}"
    [hard] = play(f"{start} ! {{sink}}", main=[as_frame(picture)])
    [soft] = play(
        f"{start} ! cudaguided name=it ! {{sink}} t. ! queue ! it.guide", main=[as_frame(picture)]
    )
    assert soft.format == "GRAY8"
    before, after = (np.square(mask.channels[0] / 255 - cover).mean() for mask in (hard, soft))
    assert after < before / 2


@pytest.mark.parametrize(
    ("frame", "guide", "message"),
    [
        (random_frame("GRAY8"), random_frame("NV12", 66, 35), "insert cudaresize"),
        (random_frame("GRAY8"), random_frame("s16x1"), 'u8, u16 or f32 on the "guide" pad'),
        (random_frame("s32x1"), random_frame("GRAY8"), 'u8, u16 or f32 on the "sink" pad'),
        (random_frame("GRAY8"), random_frame("u8x5p"), "at most 4 channels"),
    ],
)
def test_refusals(frame, guide, message):
    with pytest.raises(gst.PipelineError, match=message):
        run_with("cudaguided", frame, guide=guide)
