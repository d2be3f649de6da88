import cv2
import numpy as np
import pytest

import gst
from colors import coding, resampling
from colors import convert as convert_colors
from frames import VIDEO, Frame, assert_close, assert_equal, play, random_frame, run, run_with

LARGEST_SIDE = 16384


def top_of(frame):
    return 2**frame.video.bits - 1


def as_layer(overlay, main):
    """The overlay's colours at full size in the code values of `main`, and its alpha."""
    rgb = np.array(convert_colors(overlay, Frame("RGB", [[0]] * 3))) / 255
    matrix, codes = coding(main)
    signals = np.tensordot(matrix, rgb if main.is_yuv else rgb.clip(0, 1), 1)
    alpha = overlay.channels[3] / top_of(overlay) if overlay.has_alpha else np.ones_like(rgb[0])
    return [zero + span * s for s, (zero, span) in zip(signals, codes, strict=True)], alpha


def placed(channel, main, x, y):
    result = np.zeros((main.height, main.width))
    rows, columns = np.indices(channel.shape) + np.array([y, x])[:, None, None]
    within = (rows >= 0) & (rows < main.height) & (columns >= 0) & (columns < main.width)
    result[rows[within], columns[within]] = channel[within]
    return result


def subsampled(pixels, main, c):
    across, down = (
        resampling(size, (1, 0), (main.span(c)[a], main.site(c)[a]), False)
        for a, size in enumerate((main.width, main.height))
    )
    return down @ pixels @ across.T


def over(main, colors, alpha, x, y):
    alpha = placed(alpha, main, x, y)
    showing = (1 - alpha) * (main.channels[3] / top_of(main) if main.has_alpha else 1)
    result = []
    for c, color in enumerate(colors):
        top, share, total = (
            subsampled(pixels, main, c)
            for pixels in (placed(color, main, x, y) * alpha, showing, alpha + showing)
        )
        mixed = (top + share * main.channels[c]) / np.maximum(total, 1e-30)
        result.append(np.where(total > 0, mixed, main.channels[c]))
    return result + [(alpha + showing) * top_of(main)] * main.has_alpha


def check(main, overlay, x, y, opacity=1):
    colors, alpha = as_layer(overlay, main)
    result = run_with(f"cudaoverlay shift-x={x} shift-y={y} alpha={opacity}", main, overlay=overlay)
    assert_close(result, over(main, colors, alpha * opacity, x, y))


def flat(format, values, width, height, **fields):
    frame = random_frame(format, width, height, **fields)
    for channel, value in zip(frame.channels, values, strict=True):
        channel[...] = value
    return frame


@pytest.mark.parametrize("place", [(8, 4), (-5, -3), (45, 21)])
@pytest.mark.parametrize("format", VIDEO)
def test_rgba_is_blended_onto_any_format(format, place):
    check(random_frame(format), random_frame("BGRA", 30, 17, 1), *place, 0.9)


@pytest.mark.parametrize("main", ["NV12", "RGBA", "P010_10LE"])
@pytest.mark.parametrize("format", VIDEO)
def test_any_format_is_converted(format, main):
    fields = {"colorimetry": "1:3:5:1"} if main != "RGBA" else {}
    check(random_frame(main, **fields), random_frame(format, 31, 18, 1), 7, 3, 0.7)


@pytest.mark.parametrize("settings", ["x=7 y=3", "width=40"])
@pytest.mark.parametrize(
    ("format", "scale"), [("u8x4", 1), ("u8x4p", 1), ("u16x4", 257), ("f32x4", 1 / 255)]
)
def test_the_fourth_channel_of_a_matrix_is_alpha(format, scale, settings):
    main, overlay = random_frame("RGB"), random_frame("RGBA", 30, 17, 1)
    matrix = Frame(format, [channel * scale for channel in overlay.channels])
    result, expected = (
        run_with(f"cudaoverlay {settings}", main, overlay=side) for side in (matrix, overlay)
    )
    assert_close(result, expected.channels)


@pytest.mark.parametrize("format", ["u8x4", "u8x4p"])
def test_the_fourth_channel_of_the_main_matrix_is_alpha(format):
    main, overlay = random_frame("RGBA"), random_frame("RGBA", 30, 17, 1)
    result, expected = (
        run_with("cudaoverlay x=7 y=3", frame, overlay=overlay)
        for frame in (Frame(format, main.channels), main)
    )
    assert_close(result, expected.channels)


@pytest.mark.parametrize("place", [(0, 0), (3, 5), (4, 6)])
@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
def test_chroma_is_blended_at_its_site(site, place):
    main = random_frame("NV12", 601, 23, colorimetry="bt709", chroma_site=site)
    check(main, random_frame("RGBA", 598, 12, 1), *place)


@pytest.mark.parametrize("format", ["NV12", "NV21", "I420", "P010_10LE"])
def test_a_picture_on_the_chroma_grid_keeps_its_samples(format):
    main, overlay = random_frame(format), random_frame("I420", 20, 12, 1)
    expected = [channel.copy() for channel in main.channels]
    for c, channel in enumerate(overlay.channels):
        s = main.span(c)[0]
        expected[c][6 // s : 18 // s, 10 // s : 30 // s] = channel * 2 ** (main.video.bits - 8)
    assert_equal(run_with("cudaoverlay x=10 y=6", main, overlay=overlay), expected)


@pytest.mark.parametrize("y", [0, 3, -1])
def test_each_field_gets_its_own_chroma(y):
    main = random_frame("NV12", 40, 24, interlace_mode="interleaved")
    overlay = random_frame("RGBA", 21, 13, 1)
    colors, alpha = as_layer(overlay, main)
    result = run_with(f"cudaoverlay x=3 shift-y={y}", main, overlay=overlay)
    for first in range(2):
        rows = [placed(channel, main, 3, y)[first::2] for channel in (*colors, alpha)]
        before, after = (Frame("NV12", [c[first::2] for c in f.channels]) for f in (main, result))
        assert_close(after, over(before, rows[:3], rows[3], 0, 0))


@pytest.mark.parametrize(
    ("settings", "box"),
    [
        ("x=-4 y=-3", (43, 22, 20, 10)),
        ("x=-1 shift-x=1 width=30", (37, 0, 30, 15)),
        ("y=2 height=4", (0, 2, 8, 4)),
        ("x=1 width=5 height=30", (1, 0, 5, 30)),
    ],
)
@pytest.mark.parametrize("format", ["RGBA", "GRAY8"])
def test_place_and_size(format, settings, box):
    white = flat(format, [255] * len(VIDEO[format].channels), 20, 10)
    result = run_with(f"cudaoverlay {settings}", flat("GRAY8", [0], 67, 35), overlay=white)
    expected = placed(np.full(box[:1:-1], 255), result, *box[:2])
    assert_equal(result, [expected])


@pytest.mark.parametrize("format", ["NV12", "RGBA"])
def test_scaling_is_of_premultiplied_colours(format):
    main, overlay = random_frame(format), random_frame("RGBA", 14, 8, 1)
    colors, alpha = as_layer(overlay, main)
    larger = cv2.resize(alpha, (56, 32))
    colors = [cv2.resize(c * alpha, (56, 32)) / np.maximum(larger, 1e-30) for c in colors]
    result = run_with("cudaoverlay x=3 y=1 width=56", main, overlay=overlay)
    assert_close(result, over(main, colors, larger, 3, 1))


@pytest.mark.parametrize("width", [13, 50])
def test_transparent_pixels_leave_no_fringe(width):
    shown = np.random.default_rng(0).integers(0, 2, (20, 30)) * 255
    overlay = Frame("RGBA", [shown, 255 - shown, 0 * shown, shown])
    result = run_with(f"cudaoverlay width={width}", flat("RGB", [0] * 3, 67, 35), overlay=overlay)
    assert result.channels[0].max() > 100
    assert result.channels[1].max() == 0


# BT.2408 gives 58% and 75% for white, and the others are BT.709's red by its equations.
@pytest.mark.parametrize(
    ("colorimetry", "color", "signal"),
    [
        ("bt2100-pq", (255, 255, 255), (0.5807,) * 3),
        ("bt2100-hlg", (255, 255, 255), (0.7499,) * 3),
        ("bt2100-pq", (255, 0, 0), (0.5325, 0.3270, 0.2201)),
        ("bt2020", (255, 0, 0), np.array([0.6274, 0.0691, 0.0164]) ** (1 / 2.4)),
    ],
)
def test_sdr_keeps_its_look_on_wide_and_hdr_video(colorimetry, color, signal):
    main = random_frame("P010_10LE", 16, 8, colorimetry=colorimetry)
    result = run_with("cudaoverlay", main, overlay=flat("RGBA", [*color, 255], 16, 8))
    matrix, codes = coding(random_frame("P010_10LE", colorimetry="bt2020"))
    for channel, value, (zero, span) in zip(result.channels, matrix @ signal, codes, strict=True):
        assert np.abs(channel - zero - span * value).max() <= 1


def test_a_stream_is_followed_frame_by_frame():
    main = [random_frame("GRAY8")] * 4
    overlays = [flat("GRAY8", [value], 5, 5) for value in (10, 20, 30, 40)]
    line = "{main} ! cudaoverlay name=it width=9 ! {sink} {overlay} ! it.overlay"
    results = play(line, main=main, overlay=overlays)
    assert [result.channels[0][8, 8] for result in results] == [10, 20, 30, 40]


def test_float_matrices_are_drawn_on():
    main, overlay = random_frame("f32x3p"), random_frame("RGBA", seed=1)
    alpha = overlay.channels[3] / 255
    expected = [
        alpha * top / 255 + (1 - alpha) * below
        for top, below in zip(overlay.channels[:3], main.channels, strict=True)
    ]
    assert_close(run_with("cudaoverlay", main, overlay=overlay), expected)


def test_what_cannot_be_drawn_is_refused():
    main = random_frame("NV12")
    with pytest.raises(gst.PipelineError, match="expected grey, RGB or RGBA"):
        run("cudaoverlay", random_frame("s32x1"))
    with pytest.raises(gst.PipelineError, match='on the "overlay" pad, expected grey'):
        run_with("cudaoverlay", main, overlay=random_frame("u8x2"))
    with pytest.raises(gst.PipelineError, match="not 16384x32768"):
        run_with(f"cudaoverlay width={LARGEST_SIDE}", main, overlay=random_frame("RGBA", 4, 8))
