"""cudapolar against NumPy."""

import numpy as np
import pytest

import gst
from frames import USUAL, Frame, assert_exact, random_frame, run, run_with


def phase(x, y, degrees):
    angle = np.arctan2(y, x) % (2 * np.pi)
    return np.degrees(angle) if degrees else angle


def to_cartesian(magnitude, angle, degrees):
    angle = np.radians(angle % 360) if degrees else angle
    return [magnitude * np.cos(angle), magnitude * np.sin(angle)]


OPERATIONS = {
    "magnitude": lambda x, y, _: [np.hypot(x, y)],
    "magnitude-squared": lambda x, y, _: [x * x + y * y],
    "phase": lambda x, y, degrees: [phase(x, y, degrees)],
    "cart-to-polar": lambda x, y, degrees: [np.hypot(x, y), phase(x, y, degrees)],
    "polar-to-cart": to_cartesian,
}


@pytest.mark.parametrize("format", [*USUAL, "s16x1"])
@pytest.mark.parametrize("degrees", [False, True])
def test_two_streams(format, degrees):
    x, y = random_frame(format), random_frame(format, seed=1)
    count = 1 if x.is_yuv else len(x.channels) - x.has_alpha
    for name, function in OPERATIONS.items():
        element = f"cudapolar operation={name} degrees={degrees}"
        if count > 1 and "-to-" in name:
            with pytest.raises(gst.PipelineError, match="one channel on each pad"):
                run_with(element, x, operand=y)
            continue
        exact = [r for c in range(count) for r in function(x.channels[c], y.channels[c], degrees)]
        result = run_with(element, x, operand=y)
        assert result.format.startswith("f32")
        assert_exact(result, exact + x.channels[3:])


@pytest.mark.parametrize("format", ["f32x2", "s16x2", "u8x2p"])
def test_two_channels(format):
    frame = random_frame(format)
    for name, function in OPERATIONS.items():
        assert_exact(run(f"cudapolar operation={name}", frame), function(*frame.channels, False))


@pytest.mark.parametrize(("degrees", "turn"), [(False, 2 * np.pi), (True, 360)])
def test_angles_stay_below_a_turn(degrees, turn):
    frame = Frame("f32x2", [[1, -0.0, 1e30], [-1e-20, -0.0, 1e30]])
    magnitudes, angles = run(f"cudapolar operation=cart-to-polar degrees={degrees}", frame).channels
    assert turn * (1 - 1e-6) < angles[0, 0] < turn
    assert angles[0, 1] == 0
    assert magnitudes[0, 2] == pytest.approx(2**0.5 * 1e30)
