import cv2
import numpy as np
import pytest

from colors import (
    convert,
)
from frames import KINDS, VIDEO, Frame, assert_close, assert_equal, random_frame, run


@pytest.mark.parametrize("source", VIDEO)
def test_every_pair(source):
    frame = random_frame(source, 45, 27)
    for target in KINDS if source in KINDS else ["NV12", "RGBA", *list(VIDEO)[len(KINDS) :]]:
        result = run(f"cudacvtcolor format={target}", frame)
        assert result.format == target
        assert_close(result, convert(frame, result))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("chroma", ["bilinear", "nearest"])
@pytest.mark.parametrize("colorimetry", ["bt709", "bt2020", "1:4:0:0"])
@pytest.mark.parametrize("format", ["NV12", "YUY2", "P010_10LE"])
def test_caps_decide_both_ways(format, colorimetry, chroma, site):
    coded = f"video/x-raw,format={format},colorimetry={colorimetry},chroma-site={site}"
    frame = random_frame(format, 46, 28, colorimetry=colorimetry, chroma_site=site)
    result = run(f"cudacvtcolor format=BGRA chroma={chroma}", frame)
    assert_close(result, convert(frame, result, chroma == "nearest"))

    for source in (
        random_frame("RGB"),
        random_frame("I420", colorimetry="bt601", chroma_site="mpeg2"),
    ):
        result = run(f"cudacvtcolor chroma={chroma} ! {coded}", source)
        assert result.fields == frame.fields
        assert_close(result, convert(source, result, chroma == "nearest"))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("NV12", "YV12"),
        ("I420", "NV21"),
        ("UYVY", "Y42B"),
        ("ARGB", "BGRA"),
        ("P010_10LE", "I420_10LE"),
    ],
)
def test_repacking_is_exact(source, target):
    frame = random_frame(source)
    assert_equal(run(f"cudacvtcolor format={target}", frame), frame.channels)


def test_full_range_depths_scale_end_to_end():
    frame = Frame("GRAY8", [np.arange(256)])
    assert_equal(run("cudacvtcolor format=GRAY16_LE", frame), [frame.channels[0] * 257])


def test_grey_is_opencvs():
    frame = random_frame("BGRx")
    expected = cv2.cvtColor(np.dstack(frame.channels).astype(np.float32), cv2.COLOR_RGB2GRAY)
    assert_close(run("cudacvtcolor format=GRAY8", frame), [expected])


@pytest.mark.parametrize(
    ("format", "white"), [("u8x3", 255), ("u16x4p", 65535), ("f32x4", 1), ("f32x1", 1)]
)
def test_matrices_are_grey_or_rgb(format, white):
    frame = random_frame(format)
    channels = [channel * 255 / white for channel in frame.channels]
    expected = channels * 3 if len(channels) == 1 else channels
    assert_close(
        run("cudacvtcolor format=BGRA", frame), [*expected, np.full_like(channels[0], 255)][:4]
    )


@pytest.mark.parametrize(
    ("colorimetry", "rgb"),
    [("bt601", (188, 98, 65)), ("bt709", (196, 105, 62)), ("1:4:0:0", (179, 100, 70))],
)
@pytest.mark.parametrize("format", ["NV12", "Y444", "YUY2"])
def test_each_element_that_reads_colours_follows_the_caps(tmp_path, format, colorimetry, rgb):
    shapes = random_frame(format, 16, 8).channels
    yuv = [0 * channel + code for channel, code in zip(shapes, (120, 100, 170), strict=True)]
    frame = Frame(format, yuv, {"colorimetry": colorimetry})

    def colour(chain):
        return [channel[-1, -1] for channel in run(chain, frame).channels[:3]]

    for chain in (
        "cudacvtcolor format=RGB",
        "cudacvtcolor colorspace=rgb",
        "cudagraphcut output=alpha",
        "cudaresize width=1280 height=720 ! cudacvtcolor format=RGB",
        "cudawarp height=720 border=replicate ! cudacvtcolor format=RGB",
    ):
        assert colour(chain) == list(rgb)

    # This cube gives the grey of its input's red.
    (tmp_path / "red").write_text("LUT_3D_SIZE 2\n" + "0 0 0\n1 1 1\n" * 4)
    graded = colour(f"cudalut location={tmp_path}/red ! cudacvtcolor format=RGB")
    assert graded == pytest.approx([rgb[0]] * 3, abs=1)


def test_range_counts_without_a_matrix():
    channels = [np.full((4, 4), 10), *[np.full((2, 2), 128)] * 2]
    frame = Frame("I420", channels, {"colorimetry": "1:0:0:0"})

    assert_equal(run("cudacvtcolor format=RGB", frame), [np.full((4, 4), 10)] * 3)
