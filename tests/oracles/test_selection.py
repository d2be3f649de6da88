import cv2
import numpy as np
import pytest

from filters import OPERATIONS, blur, element, morph
from frames import (
    BORDERS,
    FORMATS,
    Frame,
    assert_close,
    assert_equal,
    black,
    limits,
    random_frame,
    run,
    run_with,
)
from selections import blobs, masked, mix, on_channel, weights_of


def blur_selected(frame, weights, sigma, border="reflect101"):
    count, radius = len(frame.channels), int(np.ceil(3 * sigma))
    shares = [on_channel(weights, frame, c) / 255 for c in range(count)]

    def blurred(channels, outside):
        return blur(
            Frame(frame.format, channels), (sigma, sigma), (radius, radius), border, outside
        )

    totals = blurred(
        [c * w for c, w in zip(frame.channels, shares, strict=True)],
        [black(frame, c) for c in range(count)],
    )
    sums = blurred(shares, [1] * count)
    return mix(
        frame, [t / np.maximum(s, 1e-300) for t, s in zip(totals, sums, strict=True)], weights
    )


@pytest.mark.parametrize("format", FORMATS)
def test_masked_blur_of_every_format(format):
    frame = random_frame(format)
    mask = blobs(frame, soft=True)
    weights = 255 * (mask.channels[0] > 0)
    result = masked("cudagaussian sigma=2", frame, mask)
    assert_close(result, blur_selected(frame, weights, 2))
    for c, (before, after) in enumerate(zip(frame.channels, result.channels, strict=True)):
        assert (before == after)[on_channel(weights, frame, c) == 0].all()


@pytest.mark.parametrize("format", ["RGBA", "NV12", "P010_10LE", "f32x1"])
@pytest.mark.parametrize("invert", [False, True])
def test_blend(format, invert):
    frame = random_frame(format)
    mask = blobs(frame, soft=True)
    weights = 255 - mask.channels[0] if invert else mask.channels[0]
    settings = f"mask-mode=blend mask-invert={invert}"
    assert_close(
        masked(f"cudagaussian sigma=2 {settings}", frame, mask), blur_selected(frame, weights, 2)
    )
    assert_close(
        masked(f"cudamorph {settings}", frame, mask),
        mix(frame, morph(frame, "dilate", np.ones((3, 3))), weights),
    )


@pytest.mark.parametrize("sigma", [3, 25])
def test_subject_leaves_no_halo(sigma):
    subject = np.zeros((120, 160))
    cv2.circle(subject, (80, 60), 35, 255, -1)
    frame = Frame("RGB", [np.maximum(subject, 40)] * 3)
    result = masked(
        f"cudagaussian sigma={sigma} mask-invert=true", frame, Frame("GRAY8", [subject])
    )
    assert_equal(result, frame.channels)


FEW = [(11, 7, 33, 21), (40, 20, 9, 30), (170, 90, 21, 11), (290, 150, 50, 50), (-5, 140, 12, 9)]
MANY = [(96 * (i % 4) + i // 4 % 2, 17 * (i // 4 % 10), 2 + i // 40, 3) for i in range(100)]


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("format", ["I420", "RGB"])
def test_blur_within_boxes(format, border):
    frame = random_frame(format, 301, 171)
    result = run(f'cudagaussian sigma=3 border={border} roi="{[list(box) for box in FEW]}"', frame)
    assert_close(result, blur_selected(frame, weights_of(frame, FEW), 3, border))


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("format", ["ARGB", "YUY2", "P010_10LE"])
@pytest.mark.parametrize("boxes", [FEW, MANY], ids=["few", "many"])
def test_morph_within_boxes_sees_around_them(format, operation, boxes):
    frame = random_frame(format, 301, 171)
    result = run(
        f'cudamorph operation={operation} shape=cross roi="{[list(box) for box in boxes]}"', frame
    )
    assert_equal(
        result,
        mix(frame, morph(frame, operation, element("cross", 3, 3)), weights_of(frame, boxes)),
    )


def seen_weights(mask, settings, size=(48, 24)):
    """Black stripes on white dilate to white, so what they become is their weight."""
    stripes = np.tile([0, 255], (size[1], size[0] // 2))
    halves = [
        masked(f"cudamorph {settings}", Frame("GRAY8", [s]), mask).channels[0]
        for s in (stripes, 255 - stripes)
    ]
    return np.minimum(*halves)


@pytest.mark.parametrize("format", [*FORMATS, "f16x1", "f64x1"])
def test_mask_of_any_format_is_read_in_full_range(format):
    chosen = np.random.default_rng(2).random((6, 12)) < 0.5
    mask = random_frame(format, 12, 6)
    white = 235 << (mask.video.bits - 8) if mask.is_yuv else limits(format)[1]
    for c in range(1 if mask.is_yuv else len(mask.channels)):
        mask.channels[c] = np.where(chosen, white, black(mask, 0))
    np.testing.assert_array_equal(seen_weights(mask, ""), 255 * np.kron(chosen, np.ones((4, 4))))
    np.testing.assert_array_equal(seen_weights(mask, "mask-mode=blend", (12, 6)), 255 * chosen)


def test_least_value_selects():
    assert seen_weights(Frame("GRAY16_LE", [[1]]), "").all()
    assert seen_weights(Frame("RGB", [[0], [0], [1]]), "").all()


def test_blended_mask_is_stretched_linearly():
    mask = random_frame("BGRA", 7, 5)
    expected = cv2.resize(mask.channels[3], (48, 24), interpolation=cv2.INTER_LINEAR)
    assert np.abs(seen_weights(mask, "mask-mode=blend mask-channel=alpha") - expected).max() <= 0.51


def test_mask_meets_boxes_and_is_then_inverted():
    mask = Frame("GRAY8", [[0, 255]])
    expected = np.full((24, 48), 255)
    expected[2:7, 24:30] = 0
    np.testing.assert_array_equal(seen_weights(mask, "roi=10,2,20,5 mask-invert=true"), expected)


@pytest.mark.parametrize("box", [(5, 3, 40, 21), (-20, -9, 51, 30), (30, 2, 1, 9), (0, 0, 900, 70)])
@pytest.mark.parametrize("margin", [0, 0.25])
@pytest.mark.parametrize("with_mask", [False, True])
def test_ellipse_and_margin(box, margin, with_mask):
    x, y, width, height = box
    left, top = np.floor([x - margin * width, y - margin * height])
    right, bottom = np.ceil([x + (1 + margin) * width, y + (1 + margin) * height])
    rows, columns = np.mgrid[:35, :67] + 0.5
    across = (2 * columns - left - right) / (right - left)
    down = (2 * rows - top - bottom) / (bottom - top)

    element = f"cudacopy value=9 roi={x},{y},{width},{height} roi-shape=ellipse roi-margin={margin}"
    sides = {"mask": Frame("GRAY8", [[[255]]])} if with_mask else {}
    result = run_with(element, Frame("GRAY8", [np.zeros((35, 67))]), **sides)
    assert_equal(result, [9 * (across**2 + down**2 <= 1)])
