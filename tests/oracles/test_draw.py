import os
import subprocess

import numpy as np
import pytest

import gst
from colors import coding, convert, resampling
from frames import VIDEO, Frame, assert_close, assert_equal, play, random_frame, run

# Across each edge, odd and even, too small for a hole, and over one another.
BOXES = [(-9, -1, 20, 12), (13, 3, 30, 20), (20, 8, 5, 5), (30, 14, 90, 21), (2, 22, 9, 40)]
COLOR = (250, 40, 120)


def flat(format, value, width, height, **fields):
    frame = random_frame(format, width, height, **fields)
    for channel in frame.channels:
        channel[...] = value
    return frame


def outline(box, thickness, height, width):
    x, y, w, h = box
    rows, columns = np.indices((height, width))
    depth = np.minimum.reduce([columns - x, x + w - 1 - columns, rows - y, y + h - 1 - rows])
    return (depth >= 0) & (depth < thickness)


def subsampled(pixels, frame, c):
    across, down = (
        resampling(size, (1, 0), (frame.span(c)[a], frame.site(c)[a]), False)
        for a, size in enumerate((frame.width, frame.height))
    )
    return down @ pixels @ across.T


def codes(rgb, frame):
    """Rounded, as paint is. `rgb` is three numbers or three pictures."""
    matrix, ranges = coding(frame)
    signals = np.tensordot(matrix, np.array(rgb) / 255, 1)
    result = [np.rint(zero + span * s) for s, (zero, span) in zip(signals, ranges, strict=True)]
    return result + [2**frame.video.bits - 1] * frame.has_alpha


def painted(frame, masks):
    channels = frame.channels
    for mask in masks:
        shares = [subsampled(mask * 1.0, frame, c) for c in range(len(channels))]
        channels = [
            np.floor(share * code + (1 - share) * old + 0.5)
            for share, code, old in zip(shares, codes(COLOR, frame), channels, strict=True)
        ]
    return channels


def draw(frame, boxes, thickness):
    color = "#{:02x}{:02x}{:02x}".format(*COLOR)
    line = f"{{main}} ! cudadraw thickness={thickness} color={color} labels=false ! {{sink}}"
    [result] = play(line, boxes, main=[frame])
    return result


def check(frame, boxes=BOXES, thickness=3):
    masks = (outline(box, thickness, frame.height, frame.width) for box in boxes)
    assert_equal(draw(frame, boxes, thickness), painted(frame, masks))


@pytest.mark.parametrize("format", VIDEO)
def test_outlines_on_any_format(format):
    check(random_frame(format))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (66, 34), (131, 67)])
@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
def test_chroma_is_at_its_site(site, size):
    boxes = [*BOXES, (0, 0, *size), (31, 31, 1, 1), (5, 2, 27, 30)]
    check(random_frame("I420", *size, chroma_site=site), boxes, 1)


@pytest.mark.parametrize("colorimetry", ["bt709", "bt601", "1:3:5:1", "1:4:5:1"])
def test_colours_follow_the_matrix_and_range(colorimetry):
    check(random_frame("P010_10LE", colorimetry=colorimetry))


def test_each_field_gets_its_own_chroma():
    frame = random_frame("NV12", 66, 36, interlace_mode="interleaved")
    result = draw(frame, BOXES, 3)
    for first in range(2):
        before, after = (Frame("NV12", [c[first::2] for c in f.channels]) for f in (frame, result))
        assert_equal(after, painted(before, (outline(box, 3, 36, 66)[first::2] for box in BOXES)))


def test_thousands_of_boxes():
    random = np.random.default_rng(0)
    boxes = random.integers([-3, -3, 1, 1], [130, 65, 4, 4], (5000, 4))
    frame, boxes = random_frame("RGB", 130, 65), boxes.tolist()
    mask = np.any([outline(box, 1, 65, 130) for box in boxes], 0)
    assert_equal(draw(frame, boxes, 1), painted(frame, [mask]))


def test_fractional_boxes_take_the_pixels_that_they_touch():
    result = run("cudadraw roi=3.9,4.5,10.2,7.5 color=#ffffff", flat("GRAY8", 0, 30, 20))
    assert_equal(result, [255 * outline((3, 4, 12, 8), 2, 20, 30)])


@pytest.mark.parametrize(("size", "thickness"), [((640, 480), 2), ((1920, 1080), 3)])
def test_the_thickness_follows_the_frame(size, thickness):
    result = run("cudadraw roi=10,10,50,50 color=#ffffff", flat("GRAY8", 0, *size))
    assert result.channels[0][30, :30].sum() == 255 * thickness


def test_alpha_is_written_and_floats_reach_one():
    line, mask = "cudadraw roi=2,2,9,9 color=#ff330080", outline((2, 2, 9, 9), 2, 35, 67)
    for format, paint in ("RGBA", [255, 51, 0, 128]), ("f32x3p", [1, 0.2, 0]):
        frame = random_frame(format)
        expected = [
            np.where(mask, new, old) for new, old in zip(paint, frame.channels, strict=True)
        ]
        assert_close(run(line, frame), expected)


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("format", ["NV12", "I422_10LE", "AYUV", "BGRx"])
def test_text_is_that_of_rgb_converted(format, site):
    line = "cudadraw roi=41,47,1,1 roi-labels=Wagon color=#2040c0 font=30px"
    black = flat("RGB", 0, 190, 70)
    like = random_frame(format, 190, 70, chroma_site=site)
    result = run(line, Frame(format, convert(black, like), like.fields))
    rgb = run(line, black)
    assert (np.array(rgb.channels) == 255).all(0).sum() > 100
    # The RGB was rounded to 8 bits, and the dot's outline meets the tag.
    for actual, exact in zip(result.channels, convert(rgb, like), strict=True):
        rows = 45 * len(actual) // 70
        assert np.abs(actual - exact)[:rows].max() <= 1.5 * 2 ** (like.video.bits - 8)


# BT.2408 gives 58% and 75% for white.
@pytest.mark.parametrize(("colorimetry", "white"), [("bt2100-pq", 0.5807), ("bt2100-hlg", 0.7499)])
def test_text_on_hdr_is_no_brighter_than_paper(colorimetry, white):
    frame = flat("P010_10LE", 64, 120, 60, colorimetry=colorimetry)
    result = run("cudadraw roi=5,50,1,1 roi-labels=HI color=#000000 font=40px", frame)
    assert abs(result.channels[0].max() - (64 + 876 * white)) <= 1


def luminance(frame):
    signals = np.array(frame.channels) / 255
    light = np.where(signals > 0.04045, ((signals + 0.055) / 1.055) ** 2.4, signals / 12.92)
    return np.tensordot([0.2126, 0.7152, 0.0722] if len(light) == 3 else [1], light, 1)


def tags(format, labels, settings=""):
    """A frame with a row of 50 pixels for each label, which starts with its tag."""
    boxes = ";".join(f"0,{50 * i + 40},1,1" for i in range(len(labels)))
    line = f'cudadraw roi="{boxes}" roi-labels="{";".join(labels)}" font=30px {settings}'
    return run(line, flat(format, 0, 240, 50 * len(labels)))


def contrast(frame, row):
    """As WCAG has it, between the tag's paint and its ink."""
    light = luminance(frame)[50 * row + 10 : 50 * row + 30, :36]
    return (light.max() + 0.05) / (light.min() + 0.05)


@pytest.mark.parametrize("format", ["RGB", "GRAY8"])
def test_text_is_legible_on_every_colour(format):
    frame = tags(format, [f"H{letter}" for letter in "abcdefghijklmnopqr"])
    assert min(contrast(frame, row) for row in range(18)) >= 3.5
    for color in "#ff0000", "#00ee00", "#0000ff", "#808080", "#909090", "#ffffff":
        assert contrast(tags(format, ["HH"], f"color={color}"), 0) >= 3.5


def test_each_label_has_its_colour():
    usual = ["person", "face", "car", "truck", "bus", "bicycle", "motorcycle", "dog", "cat", "bird"]

    def colors(labels):
        return list(map(tuple, np.dstack(tags("RGB", labels).channels)[20::50, 0]))

    assert len(set(colors(usual))) == len(usual)
    assert colors(usual[::-1]) == colors(usual)[::-1]


def test_without_fonts_there_are_outlines_and_a_warning(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    line = (
        "videotestsrc num-buffers=2 pattern=solid-color foreground-color=0xff000000 ! "
        "video/x-raw,format=RGB,width=64,height=48 ! "
        f"cudadraw roi=5,20,30,20 roi-labels=door color=#ffffff ! filesink location={tmp_path}/out"
    )
    result = subprocess.run(
        ["gst-launch-1.0", *line.split()],
        env=os.environ
        | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "G_DEBUG": "fatal-warnings"},
        check=True,
        capture_output=True,
        text=True,
    )
    assert "no font is installed" in result.stdout + result.stderr
    frames = np.fromfile(tmp_path / "out", np.uint8).reshape(2, 48, 64, 3)
    np.testing.assert_equal(frames[1, ..., 0], 255 * outline((5, 20, 30, 20), 2, 48, 64))


def test_what_cannot_be_drawn_on_is_refused():
    with pytest.raises(gst.PipelineError, match="expected grey, RGB or RGBA"):
        run("cudadraw", random_frame("s32x1"))
    with pytest.raises(gst.PipelineError, match="to draw on, not hsv"):
        run("cudacvtcolor colorspace=hsv ! cudadraw", random_frame("RGB"))
