"""border-color and color, and side pictures of another colorimetry."""

import numpy as np
import pytest

import gst
from frames import VIDEO, Frame, assert_close, assert_equal, random_frame, run, run_with

WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "1:4:0:0": (0.299, 0.114)}
FILLS = [
    "cudacopy color={}",
    "cudawarp matrix=1,0,500,0,1,0 border-color={}",
    "cudaresize crop=0,0,1,35 width=400 height=36 add-borders=true border-color={}",
]


def codes(frame, rgba):
    r, g, b, a = np.array(rgba) / 255
    bits = frame.video.bits
    colorimetry = frame.fields.get("colorimetry", "bt601")
    kr, kb = WEIGHTS[colorimetry]
    y = kr * r + (1 - kr - kb) * g + kb * b
    if not frame.is_yuv:
        return np.array([y] if frame.video.family == "gray" else [r, g, b, a]) * (2**bits - 1)
    u, v, unit = (b - y) / (2 - 2 * kb), (r - y) / (2 - 2 * kr), 2 ** (bits - 8)
    if colorimetry == "1:4:0:0":
        return np.array([y, u, v]) * (2**bits - 1) + [0, 128 * unit, 128 * unit]
    return np.array([16 + 219 * y, 128 + 224 * u, 128 + 224 * v]) * unit


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize(
    ("format", "colorimetry"),
    [
        *((name, None) for name in ("GRAY8", "BGRx", "ARGB", "RGBA64_LE")),
        *((name, colorimetry) for name in ("NV12", "P010_10LE") for colorimetry in WEIGHTS),
    ],
)
def test_color_is_converted(fill, format, colorimetry):
    frame = random_frame(format, **({"colorimetry": colorimetry} if colorimetry else {}))
    result = run(fill.format("#E0a01f80"), frame)
    corner = [channel[0, 0] for channel in result.channels]
    expected = codes(frame, (0xE0, 0xA0, 0x1F, 0x80))[: len(VIDEO[format].channels)]
    np.testing.assert_allclose(corner, expected, atol=0.51)


def test_white_is_one_in_floats():
    assert_close(run("cudacopy color=#ffffff", random_frame("f32x3")), np.ones((3, 35, 67)))


@pytest.mark.parametrize(
    ("chain", "format", "message"),
    [
        ("cudacopy color=red", "RGB", '"color": expected #rrggbb or #rrggbbaa, not "red"'),
        ("cudacopy color=#12345", "RGB", "expected #rrggbb"),
        ("cudacopy color=#123456z", "RGB", "expected #rrggbb"),
        ("cudacopy color=#123456 values=1,2,3", "RGB", "not both"),
        ("cudawarp border-color=#123456 border-value=1", "RGB", "not both"),
        ("cudawarp border-color=#123456", "s32x1", '"border-color": expected video'),
    ],
)
def test_bad_color(chain, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(chain, random_frame(format))


@pytest.mark.parametrize("format", ["NV12", "I420_10LE", "YUY2"])
@pytest.mark.parametrize("colorimetry", ["bt601", "1:4:0:0"])
def test_copied_operand_keeps_its_color(format, colorimetry):
    main = random_frame(format, colorimetry="bt709")
    side = random_frame(format, colorimetry=colorimetry)
    color = 30, 220, 60, 255

    def flat(frame):
        values = zip(frame.channels, codes(frame, color), strict=True)
        return [np.full_like(channel, round(code)) for channel, code in values]

    result = run_with("cudacopy", main, operand=Frame(format, flat(side), side.fields))
    assert_close(result, flat(main))


def test_letterbox_into_wide_pixels():
    square = Frame("GRAY8", [np.full((50, 50), 200)])
    caps = "video/x-raw,width=72,height=64,pixel-aspect-ratio=16/15"
    expected = np.zeros((64, 72))
    expected[:, 6:66] = 200
    for size in "", "width=72 height=64":
        assert_equal(run(f"cudaresize add-borders=true {size} ! {caps}", square), [expected])
