"""cudabackground against OpenCV's BackgroundSubtractorMOG2."""

from functools import cache

import cv2
import numpy as np
import pytest

from cudavision import ops
from frames import KINDS, MEDIA, Frame, play, random_frame, run
from gst import PipelineError
from subjects import as_frame, overlap

STILL, SHADOW, MOVING = 0, 127, 255


@cache
def street():
    """The part of the clip where most people walk, in RGB."""
    clip, pictures = cv2.VideoCapture(str(MEDIA / "street.mp4")), []
    while clip.grab():
        pictures.append(clip.retrieve()[1][160:320, 360:640, ::-1].copy())
    return pictures


def masks_of(settings, frames, before="identity"):
    results = play(f"{{main}} ! {before} ! cudabackground {settings} ! {{sink}}", main=frames)
    assert {result.format for result in results} == {"GRAY8"}
    return np.array([result.channels[0] for result in results])


def frames_of(pictures):
    return [as_frame(each) if each.ndim == 3 else Frame("GRAY8", [each]) for each in pictures]


def by_opencv(pictures, history=500, threshold=16, shadows=False, learning_rate=-1):
    """But for the first frame, in which OpenCV finds everything."""
    subtractor = cv2.createBackgroundSubtractorMOG2(history, threshold, shadows)
    masks = np.array([subtractor.apply(picture, None, learning_rate) for picture in pictures])
    masks[0] = STILL
    return masks


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"shadows": True},
        {"history": 12, "threshold": 6.5, "shadows": True},
        {"learning_rate": 0.3},
        {"learning_rate": 0},
    ],
    ids=str,
)
@pytest.mark.parametrize("grey", [True, False])
def test_the_street_is_as_in_opencv(grey, settings):
    pictures = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) if grey else each for each in street()]
    line = " ".join(f"{name.replace('_', '-')}={value}" for name, value in settings.items())
    masks = masks_of(line, frames_of(pictures))
    np.testing.assert_array_equal(masks, by_opencv(pictures, **settings))
    assert 0.01 < np.mean(masks == MOVING) < 0.5


@pytest.mark.parametrize("size", [(1, 1), (45, 67), (1, 16384)])
def test_hard_frames_are_as_in_opencv(size):
    random = np.random.default_rng(0)
    y, x = np.indices(size)
    spiral = (np.hypot(x - 30, y - 20) + np.arctan2(y - 20, x - 30) * 2 / np.pi) % 4 < 2
    kinds = [
        0 * x,
        0 * x + 1,
        0 * x + 0.4,
        spiral,
        random.integers(0, 2, size),
        random.random(size),
    ]
    pictures = [(255 * kinds[i]).astype(np.uint8) for i in random.integers(0, len(kinds), 40)]
    masks = masks_of("shadows=true", frames_of(pictures))
    np.testing.assert_array_equal(masks, by_opencv(pictures, shadows=True))


@pytest.mark.parametrize("format", ["NV12", "P010_10LE", "YUY2"])
def test_yuv_gives_the_masks_of_its_unrounded_rgb(format):
    def as_rgb(frame):
        (across, down), unit = frame.span(1), 2 ** (frame.video.bits - 8)
        y = (frame.channels[0] / unit - 16) / 219
        u, v = (
            (c.repeat(down, 0).repeat(across, 1) / unit - 128) / 224 for c in frame.channels[1:]
        )
        red, blue = y + 1.402 * v, y + 1.772 * u
        return np.float32(255 * np.dstack([red, (y - 0.299 * red - 0.114 * blue) / 0.587, blue]))

    convert = f"cudacvtcolor ! video/x-raw,format={format},colorimetry=bt601"
    frames = play(f"{{main}} ! {convert} ! {{sink}}", main=frames_of(street()[:50]))
    masks, expected = masks_of("shadows=true", frames), by_opencv(map(as_rgb, frames), shadows=True)
    assert overlap(masks == MOVING, expected == MOVING) > 0.999
    assert overlap(masks == SHADOW, expected == SHADOW) > 0.99


@pytest.mark.parametrize("format", [name for name in KINDS if "GRAY" not in name] + ["f32"])
def test_a_shadow_is_told_from_a_change_of_colour(format):
    lawn = np.full((8, 24, 3), (70.0, 150, 60))
    changed = lawn.copy()
    changed[:, :8] *= 0.7
    changed[:, 16:] = 200, 85, 60  # as bright as the lawn
    convert = f"cudacvtcolor format={format}"
    if format == "f32":
        convert = f"cudaconvertto depth=f32 scale={1 / 255}"
    masks = masks_of("shadows=true", frames_of([lawn] * 8 + [changed]), convert)
    assert not masks[:-1].any()
    assert (masks[-1][:, [2, 12, 21]] == [SHADOW, STILL, MOVING]).all()


def test_chroma_stays_in_its_field():
    still = Frame(
        "I420",
        [np.full((8, 8), 120), *[np.full((4, 4), 128)] * 2],
        {"interlace-mode": "interleaved"},
    )
    tinted = Frame("I420", still.channels, still.fields)
    tinted.channels[1][1::2] = 200
    *_, mask = masks_of("", [still] * 8 + [tinted])
    assert (mask[::2] == STILL).all()
    assert (mask[1::2] == MOVING).all()


def test_a_rate_of_one_compares_with_the_frame_before():
    pictures = [np.full((4, 4), value) for value in (10, 10, 200, 200, 10)]
    masks = masks_of("learning-rate=1", frames_of(pictures))
    assert list(masks[:, 0, 0]) == [STILL, STILL, MOVING, STILL, MOVING]


def test_nan_and_infinity_are_forgotten():
    values = [np.nan, np.inf, -np.inf, 3e38] + [0.5] * 20 + [0.9]
    masks = masks_of("history=10", [Frame("f32x1", [[[value]]]) for value in values])
    assert list(masks[-2:, 0, 0]) == [STILL, MOVING]


def test_an_operation_keeps_its_model_until_it_is_reset():
    dark, light = (np.full((6, 6), value, np.uint8) for value in (20, 200))
    subtract = ops.Operation("background")
    assert [np.asarray(subtract(each)).max() for each in (dark, dark, light)] == [0, 0, MOVING]
    subtract.reset()
    assert not np.asarray(subtract(light)).any()


@pytest.mark.parametrize(
    "frame", [random_frame("s16x1"), random_frame("u8x2"), random_frame("u8x3", colorspace="lab")]
)
def test_what_is_no_picture_is_refused(frame):
    with pytest.raises(PipelineError, match="expected grey, RGB or YUV of u8, u16 or f32"):
        run("cudabackground", frame)


def test_too_many_pixels_are_refused():
    with pytest.raises(PipelineError, match="at most 67108864 pixels, not 16384x4097"):
        run(
            "cudaresize width=16384 height=4097 method=nearest ! cudabackground",
            random_frame("GRAY8"),
        )
