"""cudaarith, cudabitwise, cudacompare, cudamath and cudacopy against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

import gst
from frames import (
    USUAL,
    Frame,
    assert_close,
    assert_equal,
    assert_exact,
    is_float,
    limits,
    play,
    random_frame,
    run,
    run_with,
)
from selections import blobs, on_channel

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ARITH = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "absdiff": lambda a, b: np.abs(a - b),
    "min": np.minimum,
    "max": np.maximum,
}
COMPARE = {
    "gt": np.greater,
    "ge": np.greater_equal,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
BITWISE = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": lambda a, _: ~a,
}
MATH = {
    "exp": np.exp,
    "log": lambda a: np.log(np.abs(a)),
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "abs": np.abs,
}


def expected(frame, function, operands, chroma=False):
    """Of YUV, luma is worked on and chroma is kept or dropped. Alpha is kept."""
    worked = 1 if frame.is_yuv else len(frame.channels) - frame.has_alpha
    kept = [] if frame.is_yuv and not chroma else frame.channels[worked:]
    return [function(frame.channels[c], operands[c]) for c in range(worked)] + kept


@pytest.mark.parametrize("format", [*USUAL, "s16x1", "BGRx", "u8x5p"])
def test_arith(format):
    frame, other = random_frame(format), random_frame(format, seed=1)
    other.channels[0][0, :5] = 0
    values = [3.5, -2, 0, 7, 100][: len(frame.channels)]
    for name, exact in ARITH.items():

        def function(a, b, name=name, exact=exact):
            by_zero = name == "divide" and not is_float(format)
            return np.where(by_zero & (np.asarray(b) == 0), 0, exact(a, b))

        element, chroma = f"cudaarith operation={name}", name != "absdiff"
        result = run_with(element, frame, operand=other)
        assert result.format == format or not chroma
        assert_exact(result, expected(frame, function, other.channels, chroma))
        result = run(f"{element} values={','.join(map(str, values))}", frame)
        assert_exact(result, expected(frame, function, values, chroma))


@pytest.mark.parametrize("format", ["GRAY8", "RGB", "P010_10LE", "f32x2"])
@pytest.mark.parametrize("depth", ["u8", "u16", "s16", "s32", "f32"])
def test_scale_and_depth(format, depth):
    frame, other = random_frame(format), random_frame(format, seed=1)
    result = run_with(f"cudaarith operation=subtract scale=2.5 depth={depth}", frame, operand=other)
    exact = expected(frame, lambda a, b: (a - b) * 2.5, other.channels, depth == "u16")
    assert_exact(result, exact)


@pytest.mark.parametrize("formats", [("P010_10LE", "I420_10LE"), ("I420_10LE", "P010_10LE")])
def test_operand_whose_bits_lie_elsewhere(formats):
    frame, other = random_frame(formats[0]), random_frame(formats[1], seed=1)
    result = run_with("cudaarith operation=max", frame, operand=other)
    assert_exact(result, expected(frame, np.maximum, other.channels, True))


def test_scalars_are_not_rounded_first():
    frame = random_frame("RGB")
    assert_close(
        run("cudaarith operation=multiply value=0.3", frame), [c * 0.3 for c in frame.channels]
    )
    assert_equal(run("cudaarith value=0.5", Frame("GRAY8", [[0, 1, 2, 3]])), [[[0, 2, 2, 4]]])
    tenth = Frame("f32x1", [[np.float32(0.1)]])
    assert_equal(run("cudacompare operation=gt value=0.1", tenth), [[[255]]])
    assert_equal(run("cudacompare operation=eq value=0.1", tenth), [[[0]]])


def test_agrees_with_opencv():
    frame, other = random_frame("GRAY8"), random_frame("GRAY8", seed=1)
    a, b = (f.channels[0].astype(np.uint8) for f in (frame, other))
    for name in ARITH:
        result = run_with(f"cudaarith operation={name}", frame, operand=other)
        assert_equal(result, [getattr(cv2, name)(a, b)])


def test_results_saturate():
    white = Frame("GRAY16_LE", [[65535]])
    assert_equal(run_with("cudaarith operation=multiply", white, operand=white), [[[65535]]])
    assert_equal(run("cudaarith value=100", Frame("GRAY8", [[200]])), [[[255]]])
    assert_equal(run("cudaarith operation=subtract value=200", Frame("GRAY8", [[100]])), [[[0]]])


def test_alpha_is_processed_on_request():
    frame = random_frame("ARGB")
    result = run("cudaarith values=1,2,3,4 process-alpha=true", frame)
    assert_exact(result, [channel + c + 1 for c, channel in enumerate(frame.channels)])


@pytest.mark.parametrize(("format", "other"), [("NV12", "I420"), ("RGB", "BGRx"), ("RGBP", "BGR")])
def test_operand_may_have_another_layout(format, other):
    frame, operand = random_frame(format), random_frame(other, seed=1)
    result = run_with("cudaarith operation=max", frame, operand=operand)
    assert_equal(result, expected(frame, np.maximum, operand.channels, chroma=True))


@pytest.mark.parametrize(("source", "earlier"), [("previous", [0, 0, 1, 2]), ("first", [0] * 4)])
def test_earlier_frame_as_operand(source, earlier):
    frames = [random_frame("NV12", seed=seed) for seed in range(4)]
    line = f"{{main}} ! cudaarith operation=absdiff operand-source={source} ! {{sink}}"
    for result, frame, n in zip(play(line, main=frames), frames, earlier, strict=True):
        assert result.format == "GRAY8"
        assert_equal(result, [np.abs(frame.channels[0] - frames[n].channels[0])])


@pytest.mark.parametrize("format", USUAL)
def test_compare(format):
    frame, other = random_frame(format), random_frame(format, seed=1)
    other.channels[0][::2] = frame.channels[0][::2]
    value = float(frame.channels[0][3, 3])
    for name, holds in COMPARE.items():

        def function(a, b, holds=holds):
            return 255 * holds(a, b)

        result = run_with(f"cudacompare operation={name}", frame, operand=other)
        assert limits(result.format) == (0, 255)
        assert_equal(result, expected(frame, function, other.channels))
        for scalar in (value, value + 0.25):
            result = run(f"cudacompare operation={name} value={scalar!r}", frame)
            assert_equal(result, expected(frame, function, [scalar] * 4))


@pytest.mark.parametrize("format", [*USUAL, "I420_10LE", "s16x1"])
def test_bitwise(format):
    frame, other = random_frame(format), random_frame(format, seed=1)
    low, high = limits(format)
    for name, combine in BITWISE.items():

        def function(a, b, combine=combine):
            if is_float(format):
                return combine(*(np.float32(x).view(np.int32) for x in (a, b))).view(np.float32)
            return (combine(np.int64(a), np.int64(b)) - low) % (high - low + 1) + low

        result = run_with(f"cudabitwise operation={name}", frame, operand=other)
        assert_equal(result, expected(frame, function, other.channels, chroma=True))
        for value in (90, -16):
            result = run(f"cudabitwise operation={name} value={value}", frame)
            assert_equal(result, expected(frame, function, [value] * 4, chroma=True))


@pytest.mark.parametrize("format", USUAL)
def test_math(format):
    frame = random_frame(format)
    frame.channels[0][0, :3] = 0, 1, 2
    for name, function in MATH.items():
        exact = expected(frame, lambda a, _, function=function: function(a), frame.channels)
        result = run(f"cudamath operation={name}", frame)
        assert is_float(result.format)
        for actual, channel in zip(result.channels, exact, strict=True):
            np.testing.assert_allclose(actual, np.float32(channel), rtol=1e-5, atol=1e-6)
        result = run(f"cudamath operation={name} depth=u8", frame)
        for actual, channel in zip(result.channels, exact, strict=True):
            assert np.abs(actual - np.clip(channel, 0, 255)).max() <= 0.501


@pytest.mark.parametrize("format", USUAL)
def test_masked_copy_and_fill(format):
    frame, other = random_frame(format), random_frame(format, seed=1)
    mask = blobs(frame)
    values = [10, 20, 30, 40][: len(frame.channels)]

    def mixed(chosen):
        return [
            np.where(on_channel(mask.channels[0], frame, c), chosen[c], channel)
            for c, channel in enumerate(frame.channels)
        ]

    assert_equal(run_with("cudacopy", frame, operand=other), other.channels)
    assert_equal(run_with("cudacopy", frame, operand=other, mask=mask), mixed(other.channels))
    fill = f"cudacopy values={','.join(map(str, values))}"
    assert_equal(run_with(fill, frame, mask=mask), mixed(values))


@pytest.mark.parametrize("format", ["RGBA", "NV12"])
@pytest.mark.parametrize("depth", ["same", "s16"])
def test_unselected_pixels_keep_the_input(format, depth):
    frame, other = random_frame(format, 200, 90), random_frame(format, 200, 90, seed=1)
    inside = np.zeros((90, 200), bool)
    inside[7:28, 111:144] = True
    element = f"cudaarith operation=subtract depth={depth} roi=111,7,33,21"
    exact = expected(
        frame, lambda a, b: np.where(inside, a - b, a), other.channels, depth == "same"
    )
    assert_exact(run_with(element, frame, operand=other), exact)


@pytest.mark.parametrize(
    ("element", "message"),
    [
        ("cudaarith values=1,2", "values"),
        ("cudacopy values=1/0", "values"),
        ("cudabitwise value=2.5", "value.*whole number from -128 to 255"),
        ("cudabitwise values=256", "values.*whole number from -128 to 255"),
    ],
)
def test_bad_settings(element, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(element, random_frame("RGB"))


@pytest.mark.parametrize(
    ("other", "remedy"),
    [(("RGB", 5, 5), "cudaresize"), (("NV12",), "cudacvtcolor"), (("f32x3",), "cudaconvertto")],
)
def test_unlike_operand_names_the_remedy(other, remedy):
    with pytest.raises(gst.PipelineError, match=remedy):
        run_with("cudaarith", random_frame("RGB"), operand=random_frame(*other))
