"""Interlaced frames keep their fields apart, or the element warns."""

import subprocess

import numpy as np
import pytest

from frames import Frame, assert_close, assert_equal, random_frame, run

TOP_FIRST = {"interlace-mode": "interleaved", "field-order": "top-field-first"}


def field(frame, parity):
    fields = {name: value for name, value in frame.fields.items() if name not in TOP_FIRST}
    return Frame(frame.format, [channel[parity::2] for channel in frame.channels], fields)


def interlaced(format, width, height):
    return random_frame(format, width, height, colorimetry="bt709", **TOP_FIRST)


def launch(line):
    command = ["gst-launch-1.0", "-v", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)


@pytest.mark.parametrize(
    ("source", "target"), [("NV12", "Y444"), ("UYVY", "NV12"), ("I420", "Y42B"), ("Y444", "I420")]
)
def test_each_field_is_converted_alone(source, target):
    frame = interlaced(source, 34, 24)
    chain = f"cudacvtcolor format={target}"
    result = run(chain, frame)
    for parity in 0, 1:
        assert_equal(field(result, parity), run(chain, field(frame, parity)).channels)


@pytest.mark.parametrize("height", [2, 3, 5, 6, 486])
@pytest.mark.parametrize("format", ["NV12", "I420"])
def test_fields_of_two_colours_outlast_subsampling(format, height):
    """Also for a reader that takes GStreamer's spare row of chroma."""
    rows = np.where(np.arange(height) % 2, 40, 200)[:, None] * np.ones(16)
    frame = Frame("Y444", [rows, rows, 240 - rows], {"colorimetry": "bt601", **TOP_FIRST})
    chain = f"cudacvtcolor format={format} ! video/x-raw ! videoconvert chroma-mode=none"
    result = run(f"{chain} ! video/x-raw,format=Y444", frame)
    # Two rows share one row of chroma, which is the top field's.
    expected = frame.channels if height > 2 else [rows, rows[[0, 0]], 240 - rows[[0, 0]]]
    assert_equal(result, expected)


@pytest.mark.parametrize("height", [8, 10, 11])
def test_flip_keeps_each_fields_chroma(height):
    rows = np.where(np.arange(height) % 2, 40, 200)[:, None] * np.ones(16)
    frame = Frame("Y444", [rows] * 3, {"colorimetry": "bt601", **TOP_FIRST})
    chain = "cudacvtcolor format=NV12 ! cudaflip video-direction=vert ! cudacvtcolor format=Y444"
    assert_close(run(chain, frame), [rows[::-1]] * 3)


@pytest.mark.parametrize(
    ("direction", "height", "order"),
    [("vert", 8, "bottom"), ("180", 8, "bottom"), ("vert", 9, "top"), ("horiz", 8, "top")],
)
def test_flip_keeps_the_field_order_true(direction, height, order):
    caps = f"video/x-raw,format=GRAY8,height={height},interlace-mode=interleaved"
    output = launch(
        f"videotestsrc num-buffers=1 ! {caps},field-order=top-field-first ! "
        f"cudaflip video-direction={direction} ! {caps},field-order={order}-field-first ! fakesink"
    )
    assert "interlaced" not in output.stdout + output.stderr


@pytest.mark.parametrize(
    ("element", "warnings"),
    [
        ("cudagaussian", 1),
        ("cudawarp angle=3", 1),
        ("cudaflip video-direction=90r", 1),
        ("cudasobel", 1),
        ("cudaarith value=1", 0),
        ("cudacvtcolor format=RGB", 0),
        ("cudastats", 0),
    ],
)
def test_mixing_rows_warns_once(element, warnings):
    source = "videotestsrc num-buffers=3 ! video/x-raw,format=NV12,interlace-mode="
    output = launch(f"{source}interleaved ! {element} ! fakesink")
    assert (output.stdout + output.stderr).count("insert cudadeinterlace") == warnings
