import subprocess

import numpy as np
import pytest

import colors
import gst
from frames import VIDEO, Frame, assert_close, assert_equal, limits, random_frame, run

NEUTRAL = {"brightness": 0, "contrast": 1, "hue": 0, "saturation": 1, "gamma": 1, "fade": 0}
SETTINGS = [
    {"brightness": 0.13, "contrast": 0.71},
    {"hue": -0.37, "saturation": 1.63},
    {"gamma": 2.2},
    {"brightness": -0.21, "contrast": 1.83, "hue": 0.9, "gamma": 0.6, "fade": 0.31},
]
BT601 = colors.coding(Frame("Y444", [0, 0, 0]))[0]


def words(settings):
    return " ".join(f"{name}={value}" for name, value in settings.items())


def adjust(channels, black, grey, top, settings):
    luma = black + (channels[0] - black) * settings["contrast"] + settings["brightness"] * top
    luma = top * (luma.clip(0, top) / top) ** (1 / settings["gamma"])
    if len(channels) == 1:
        return [luma]
    chroma = channels[1] - grey + 1j * (channels[2] - grey)
    chroma *= settings["saturation"] * np.exp(-1j * np.pi * settings["hue"])
    return [luma, (grey + chroma.real).clip(0, top), (grey + chroma.imag).clip(0, top)]


def balance(frame, settings):
    settings = NEUTRAL | settings
    top, channels = limits(frame.format)[1], frame.channels[:3]
    codes = colors.coding(frame)[1] if frame.video else [(0, top)] * len(channels)
    black, span = codes[0]
    if frame.is_yuv or len(channels) == 1:
        result = adjust(channels, black, codes[-1][0], top, settings)
    else:
        zeros, spans = np.array([16, 128, 128]), np.array([219, 224, 224])
        yuv = zeros + spans * ((np.dstack(channels) - black) / span @ BT601.T)
        yuv = np.dstack(adjust(np.moveaxis(yuv, 2, 0), 16, 128, 255, settings))
        rgb = black + span * ((yuv - zeros) / spans @ np.linalg.inv(BT601).T)
        result = np.moveaxis(rgb.clip(0, top), 2, 0)
    faded = [c + settings["fade"] * (zero - c) for c, (zero, _) in zip(result, codes, strict=True)]
    return faded + frame.channels[3:]


@pytest.mark.parametrize("settings", SETTINGS, ids=words)
@pytest.mark.parametrize("format", [*VIDEO, "f32x1", "f32x3", "f32x4p", "u16x3"])
def test_formula(format, settings):
    frame = random_frame(format, 531, 7)
    result = run(f"cudabalance {words(settings)}", frame)
    assert_close(result, balance(frame, settings))
    np.testing.assert_array_equal(result.channels[3:], frame.channels[3:])


@pytest.mark.parametrize("gamma", [0.01, 10])
@pytest.mark.parametrize("format", ["GRAY8", "P010_10LE"])
def test_gamma_at_its_limits(format, gamma):
    frame = random_frame(format)
    assert_close(run(f"cudabalance gamma={gamma}", frame), balance(frame, {"gamma": gamma}))


@pytest.mark.parametrize(
    ("format", "colorimetry", "black"),
    [
        ("NV12", "bt709", [16, 128, 128]),
        ("NV12", "1:4:0:0", [0, 128, 128]),
        ("P010_10LE", "bt709", [64, 512, 512]),
        ("RGBA", "sRGB", [0, 0, 0]),
        ("RGB", "2:1:0:0", [16, 16, 16]),
    ],
)
def test_black_is_that_of_the_range(format, colorimetry, black):
    frame = random_frame(format, colorimetry=colorimetry)
    assert_equal(run("cudabalance fade=1 brightness=0.5", frame), black + frame.channels[3:])
    assert_close(run(f"cudabalance {words(SETTINGS[3])}", frame), balance(frame, SETTINGS[3]))


@pytest.mark.parametrize(
    ("element", "settings"),
    [("videobalance", SETTINGS[0]), ("videobalance", SETTINGS[1]), ("gamma", SETTINGS[2])],
)
@pytest.mark.parametrize("format", ["I420", "NV12", "NV21", "Y444", "YUY2"])
def test_gstreamer_agrees(format, element, settings):
    if not gst.has_element(element):
        pytest.skip(f"needs {element}")
    frame = random_frame(format, 64, 48)
    ours, theirs = (run(f"{name} {words(settings)}", frame) for name in ("cudabalance", element))
    for actual, expected in zip(ours.channels, theirs.channels, strict=True):
        assert abs(actual - expected).max() <= 1
        assert (actual != expected).mean() < 0.02


def test_a_box_alone_changes():
    frame = random_frame("GRAY8")
    expected = frame.channels[0].copy()
    expected[5:15, 20:50] = 0
    assert_equal(run("cudabalance fade=1 roi=20,5,30,10", frame), [expected])


@pytest.mark.parametrize("format", ["s16x1", "f32x2"])
def test_numbers_that_are_no_picture_are_refused(format):
    with pytest.raises(gst.PipelineError, match="expected grey, RGB or YUV"):
        run("cudabalance contrast=2", random_frame(format))


@pytest.mark.parametrize(
    ("format", "element", "warnings"),
    [
        ("NV12", "cudaarith values=0,10,-10", 1),
        ("NV12", "cudaarith operation=multiply values=1,0,0", 1),
        ("Y444", "cudaarith operation=min values=255,255,128", 1),
        ("P010_10LE", "cudabitwise operation=and values=1023,255,255", 1),
        ("I420", "cudabitwise operation=xor values=0,255,0", 1),
        ("NV12", "cudacompare values=100,128,128", 1),
        ("RGB", "cudaarith values=0,10,-10", 0),
        ("NV12", "cudaarith values=10", 0),
        ("NV12", "cudaarith values=10,0,0", 0),
        ("NV12", "cudaarith operation=multiply values=2,1,1", 0),
        ("NV12", "cudaarith operand-source=previous values=0,10,-10", 0),
        ("NV12", "cudabitwise operation=and values=240,255,-1", 0),
        ("NV12", "cudacopy values=16,128,128", 0),
    ],
)
def test_values_for_chroma_that_is_not_processed_point_here(format, element, warnings):
    line = f"videotestsrc num-buffers=3 ! video/x-raw,format={format} ! {element} ! fakesink"
    command = ["gst-launch-1.0", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    said = (done.stdout + done.stderr).splitlines()
    assert sum(text.startswith("WARNING") and "cudabalance" in text for text in said) == warnings
