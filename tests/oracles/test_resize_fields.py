"""cudaresize keeps the fields of interlaced frames apart, each at its own height."""

import subprocess

import numpy as np
import pytest

from frames import Frame, assert_equal, random_frame, run

TOP_FIRST = {"interlace-mode": "interleaved", "field-order": "top-field-first"}
SMOOTH = ["bilinear", "lanczos", "bilinear antialias=true", "bicubic antialias=true"]
METHODS = [*SMOOTH, "nearest", "bicubic", "area"]


def stripes(format, width, height, first=200, second=40):
    shapes = [channel.shape for channel in random_frame(format, width, height).channels]
    rows = [np.where(np.indices(shape)[0] % 2, second, first) for shape in shapes]
    return Frame(format, rows, TOP_FIRST)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("format", ["GRAY8", "RGBA"])
@pytest.mark.parametrize(("before", "after"), [(16, 8), (16, 2), (9, 10), (6, 37), (15, 15)])
def test_fields_stay_apart(method, format, before, after):
    result = run(f"cudaresize width=8 height={after} method={method}", stripes(format, 8, before))
    assert_equal(result, stripes(format, 8, after).channels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("before", "after"), [(16, 8), (16, 3), (9, 10), (6, 37)])
@pytest.mark.parametrize("top", [0, 1, 2, 3])
def test_subsampled_chroma_stays_in_its_field(method, before, after, top):
    resize = f"cudaresize crop=0,{top},8,{before - top} width=8 height={after} method={method}"
    chain = f"cudacvtcolor format=NV12 ! {resize} ! cudacvtcolor format=Y444"
    colours = (40, 200) if top % 2 else (200, 40)
    assert_equal(
        run(chain, stripes("Y444", 8, before)), stripes("Y444", 8, after, *colours).channels
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("top", "rows", "height"), [(0, 240, 60), (3, 201, 67), (6, 99, 198)])
def test_each_field_keeps_its_phase(method, top, rows, height):
    """A ramp stays one ramp, where fields that were scaled as pictures would make it a zigzag."""
    frame = Frame("GRAY16_LE", [np.indices((240, 4))[0] * 256], TOP_FIRST)
    settings = f"crop=0,{top},4,{rows} width=4 height={height} method={method}"
    result = run(f"cudaresize {settings}", frame).channels[0][:, 0] / 256
    places = top + (np.arange(height) + 0.5) * rows / height - 0.5
    error = (result - places)[14:-14]
    coarse = {"nearest": 1, "area": 0.5 if height > rows else 0.01, "bicubic": 0.1}
    assert np.abs(error).max() <= coarse.get(method, 0.05)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("top", "rows"), [(0, 7), (3, 8), (5, 9), (4, 2), (1, 2)])
def test_crop_is_exact(method, top, rows):
    frame = random_frame("RGB", 12, 16, **TOP_FIRST)
    result = run(f"cudaresize crop=0,{top},12,{rows} method={method}", frame)
    assert_equal(result, [channel[top : top + rows] for channel in frame.channels])


@pytest.mark.parametrize(("top", "order"), [(0, "top"), (2, "top"), (3, "bottom")])
def test_field_order_stays_true(top, order):
    caps = "video/x-raw,format=NV12,interlace-mode=interleaved,field-order={}-field-first"
    line = (
        f"gst-launch-1.0 videotestsrc num-buffers=1 ! {caps.format('top')} ! "
        f"cudaresize crop=0,{top},64,48 width=32 ! {caps.format(order)} ! fakesink"
    )
    output = subprocess.run(line.split(), capture_output=True, text=True, check=True, timeout=60)
    assert "interlaced" not in output.stdout + output.stderr


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("width", "height", "bar", "rows"), [(8, 14, 2, 8), (1, 8, 2, 2)])
def test_bars_are_on_even_rows(method, width, height, bar, rows):
    settings = f"width={width} height={height} add-borders=true method={method}"
    result = run(f"cudaresize {settings}", stripes("GRAY8", 16, 16))
    picture = stripes("GRAY8", width, rows).channels[0]
    assert_equal(result, [np.pad(picture, ((bar, height - bar - rows), (0, 0)))])
