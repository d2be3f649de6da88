"""cudaaccumulate against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

from frames import USUAL, Frame, assert_close, assert_equal, assert_exact, play, random_frame
from selections import blobs


def weighted(stack, axis):
    mean = stack[0]
    for frame in stack[1:]:
        mean = 0.7 * mean + 0.3 * frame
    return mean


OPERATIONS = {
    "mean": np.mean,
    "sum": np.sum,
    "sum-squares": lambda stack, axis: np.sum(stack**2, axis),
    "weighted": weighted,
    "variance": np.var,
    "stddev": np.std,
    "min": np.min,
    "max": np.max,
}


def stream(format, count):
    return [random_frame(format, seed=seed) for seed in range(count)]


def accumulate(settings, frames):
    return play(f"{{main}} ! cudaaccumulate {settings} ! {{sink}}", main=frames)


def over(frames, function, channels):
    return [function(np.array([f.channels[c] for f in frames]), 0) for c in range(channels)]


@pytest.mark.parametrize("format", [*USUAL, "GRAY16_LE", "s16x1"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_each_result(format, name):
    frames = stream(format, 4)
    results = accumulate(f"operation={name} weight=0.3", frames)
    keeps_type = name in ("mean", "weighted", "min", "max")
    count = 1 if frames[0].is_yuv and not keeps_type else len(frames[0].channels)
    assert len(results) == len(frames)
    for n, result in enumerate(results):
        assert result.format == format if keeps_type else result.format.startswith("f32")
        exact = over(frames[: n + 1], OPERATIONS[name], min(count, 3)) + frames[n].channels[3:]
        (assert_close if name == "weighted" else assert_exact)(result, exact)


@pytest.mark.parametrize(
    ("format", "dtype"), [("GRAY8", "u1"), ("GRAY16_LE", "u2"), ("f32x1", "f4")]
)
@pytest.mark.parametrize("masked", [False, True])
def test_add_square(format, dtype, masked):
    frames, total = stream(format, 5), np.zeros((35, 67))
    mask = blobs(frames[0])
    for frame in frames:
        chosen = mask.channels[0].astype(np.uint8) if masked else None
        cv2.accumulateSquare(frame.channels[0].astype(dtype), total, chosen)
    line = "{main} ! cudaaccumulate name=it operation=sum-squares emit=last ! {sink}"
    sides = {"mask": [mask]} if masked else {}
    [result] = play(line + " {mask} ! it.mask" * masked, main=frames, **sides)
    assert_exact(result, [total])


def test_each_pixel_has_its_own_count():
    frames = [Frame("GRAY8", [[value] * 3]) for value in (10, 20, 60)]
    masks = [Frame("GRAY8", [row]) for row in ([1, 0, 0], [1, 1, 0], [0, 1, 0])]
    line = "{main} ! cudaaccumulate name=it ! {sink} {mask} ! it.mask"
    rows = [r.channels[0][0].tolist() for r in play(line, main=frames, mask=masks)]
    assert rows == [[10, 0, 0], [15, 20, 0], [15, 40, 0]]


@pytest.mark.parametrize(("emit", "sums"), [("each", [1, 3, 6, 4, 9, 15, 7]), ("last", [6, 15, 7])])
def test_restarts(emit, sums):
    frames = [Frame("GRAY8", [[value]]) for value in range(1, 8)]
    results = accumulate(f"operation=sum frames=3 emit={emit}", frames)
    assert [result.channels[0].item() for result in results] == sums


@pytest.mark.parametrize(
    ("format", "value", "depth"), [("GRAY8", 255, "same"), ("GRAY16_LE", 65535, "f64")]
)
def test_sums_do_not_drift(format, value, depth):
    frames = [Frame(format, [[value] * 5])] * 300
    [result] = accumulate(f"operation=sum-squares emit=last depth={depth}", frames)
    assert_equal(result, [[[300 * value**2] * 5]])


@pytest.mark.parametrize(("format", "base"), [("GRAY16_LE", 65000), ("s32x1", 2e9), ("f32x1", 1e6)])
def test_small_spread_of_large_numbers(format, base):
    frames = [Frame(format, [[base + n % 3, base]]) for n in range(200)]
    [result] = accumulate("operation=stddev emit=last", frames)
    assert_exact(result, over(frames, np.std, 1))
