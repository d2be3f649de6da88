import numpy as np
import pytest

import colors
import gst
from frames import VIDEO, Frame, assert_close, assert_equal, random_frame, run

COLORED = [name for name, video in VIDEO.items() if video.family != "gray"]
WITH_ALPHA = [name for name, video in VIDEO.items() if len(video.channels) == 4]
KEPT = [
    *[(255, 219, 172), (224, 172, 105), (141, 85, 36), (70, 45, 35)],  # skin
    *[(0, 0, 0), (2, 6, 2), (128, 128, 128), (255, 255, 255), (255, 255, 0), (230, 210, 40)],
]
SCREENS = {
    "#00ff00": [(0, 255, 0), (0, 177, 64), (70, 160, 80), (110, 190, 120), (100, 170, 50)],
    "#0000ff": [(0, 0, 255), (0, 71, 187), (40, 80, 170), (90, 120, 210)],
}


def green_key(frame, like, similarity=0.7, softness=0.7, spill=1):
    r, g, b, alpha = colors.convert(frame, like)
    black, span = colors.coding(like)[1][0]
    excess = g - np.maximum(r, b)
    purity = excess / np.maximum(np.max([r, g, b], 0) - black, span / 4)
    kept = ((1 - purity / (1 - similarity)) / softness).clip(0, 1)
    return [r, g - spill * excess * (4 - 4 * kept).clip(0, 1), b, alpha * kept]


def row_of(pixels):
    return Frame("RGB", list(np.rint(pixels).T))


@pytest.mark.parametrize("size", [(67, 35), (1, 1), (6, 4)])
@pytest.mark.parametrize("format", COLORED)
def test_formula(format, size):
    frame = random_frame(format, *size)
    result = run("cudachromakey", frame)
    assert result.format in (["RGBA64_LE"] if frame.video.bits > 8 else ["RGBA", "BGRA"])
    assert_close(result, green_key(frame, result))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("format", ["NV12", "I420_10LE"])
def test_settings_and_chroma_sites(format, site):
    frame = random_frame(format, chroma_site=site, colorimetry="bt709")
    result = run("cudachromakey similarity=0.4 softness=1 spill=0.5", frame)
    assert_close(result, green_key(frame, result, 0.4, 1, 0.5))


@pytest.mark.parametrize("format", ["RGB", "BGRx", "RGBP"])
def test_opaque_pixels_are_untouched(format):
    frame = random_frame(format)
    *rgb, alpha = run("cudachromakey", frame).channels
    assert 0.5 < (alpha == 255).mean() < 0.9
    # An alpha of 255 may be rounded up, from a pixel that is at the very start of the edge.
    assert abs(np.array(rgb) - frame.channels)[:, alpha == 255].max() <= 1
    plain = frame.channels[1] <= 1.09 * np.maximum(frame.channels[0], frame.channels[2])
    np.testing.assert_array_equal(np.array(rgb)[:, plain], np.array(frame.channels)[:, plain])


@pytest.mark.parametrize("color", SCREENS)
def test_defaults_key_a_shaded_screen_and_keep_the_subject(color):
    screen = row_of([np.multiply(rgb, light) for rgb in SCREENS[color] for light in (1, 0.6, 0.3)])
    assert not run(f"cudachromakey color={color}", screen).channels[3].any()
    subject = row_of(KEPT)
    assert_equal(run(f"cudachromakey color={color}", subject), [*subject.channels, 255])


@pytest.mark.parametrize("similarity", [0, 0.7, 1])
@pytest.mark.parametrize("color", ["46a050", "a0c0a0", "ff00ff", "102040", "ff8000"])
def test_any_key_vanishes_and_grey_stays(color, similarity):
    frame = row_of([list(bytes.fromhex(color)), (0, 0, 0), (128, 128, 128), (255, 255, 255)])
    result = run(f"cudachromakey color=#{color} similarity={similarity} softness=1", frame)
    assert result.channels[3].tolist() == [[0, 255, 255, 255]]


def test_an_edge_is_soft_and_loses_its_cast():
    edge = row_of(np.linspace((230, 230, 230), (70, 160, 70), 32))
    r, g, _, alpha = run("cudachromakey", edge).channels
    assert (np.diff(alpha) <= 0).all()
    assert len(np.unique(alpha)) > 8
    np.testing.assert_array_equal(g[alpha < 190], r[alpha < 190])
    assert_equal(run("cudachromakey spill=0", edge), [*edge.channels, alpha])


@pytest.mark.parametrize("format", WITH_ALPHA)
@pytest.mark.parametrize("source", ["NV12", "P010_10LE"])
def test_downstream_may_ask_for_any_format_with_alpha(source, format):
    frame = random_frame(source)
    result = run(f"cudachromakey ! video/x-raw,format={format}", frame)
    assert result.format == format
    if VIDEO[format].family == "rgb":
        assert_close(result, green_key(frame, result))
    else:
        keyed = run("cudachromakey ! video/x-raw,format=RGBA", frame)
        assert (
            abs(result.channels[3] / (2**result.video.bits - 1) * 255 - keyed.channels[3]).max()
            <= 1
        )


def test_alpha_is_never_dropped():
    frame = random_frame("NV12")
    assert run("cudachromakey ! video/x-raw,format={{NV12,RGBx,ABGR}}", frame).format == "ABGR"
    with pytest.raises(gst.PipelineError, match="RGBA.*which the next element does not take"):
        run("cudachromakey ! video/x-raw,format=NV12", frame)


def test_fields_are_keyed_apart():
    frame = random_frame("NV12", 16, 16, interlace_mode="interleaved")
    result = run("cudachromakey", frame)
    for parity in (0, 1):
        field = Frame("NV12", [channel[parity::2] for channel in frame.channels])
        assert_equal(run("cudachromakey", field), [c[parity::2] for c in result.channels])


@pytest.mark.parametrize(
    ("settings", "format", "message"),
    [
        ("color=#808482", "RGB", "grey has none"),
        ("", "GRAY8", "GRAY8, since the key goes by hue"),
        ("", "f32x3", "expected RGB or YUV of 8 to 16 bits"),
    ],
)
def test_what_has_no_hue_is_refused(settings, format, message):
    with pytest.raises(gst.PipelineError, match=message):
        run(f"cudachromakey {settings}", random_frame(format))
