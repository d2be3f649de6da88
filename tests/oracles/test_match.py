import cv2
import numpy as np
import pytest

import gst
from frames import MEDIA, Frame, assert_equal, play, random_frame, run, run_with
from reports import read_rows
from test_denoise import SHAPES, frame_of, street


def exact_map(channels, template):
    """In whole numbers up to the division, so that flat windows are known exactly."""
    covariance = variance = own = 0
    for picture, pattern in zip(channels, template, strict=True):
        part = np.int64(pattern)
        windows = np.lib.stride_tricks.sliding_window_view(np.int64(picture), part.shape)
        sums, area = windows.sum((2, 3)), part.size
        covariance += 1.0 * (area * np.einsum("yxij,ij->yx", windows, part) - sums * part.sum())
        variance += 1.0 * (area * np.einsum("yxij,yxij->yx", windows, windows) - sums**2)
        own += 1.0 * (area * (part**2).sum() - part.sum() ** 2)
    return covariance / np.sqrt(np.maximum(variance * own, 1))


def map_of(frame, template):
    result = run_with("cudamatch output=map", frame, template=template)
    assert result.format == "f32x1"
    return result.channels[0]


def matches(settings, frame, template, folder):
    """The rows of the report. The frame must come out untouched."""
    element = f"cudamatch {settings} location={folder}/matches.csv"
    assert_equal(run_with(element, frame, template=template), frame.channels)
    return read_rows(folder / "matches.csv")


def places(rows):
    return [(row["match-x"], row["match-y"]) for row in rows if row["count"]]


@pytest.mark.parametrize("size", [(12, 9), (32, 32), (33, 65), (130, 20), (256, 200)])
@pytest.mark.parametrize("colored", [False, True])
def test_map_of_a_photograph_is_opencvs(colored, size):
    picture = np.ascontiguousarray(street()[..., slice(3) if colored else 1])
    template = picture[-size[1] :, 60 : 60 + size[0]].copy()
    expected = cv2.matchTemplate(picture, template, cv2.TM_CCOEFF_NORMED)
    actual = map_of(frame_of(picture), frame_of(template))
    # OpenCV sums in floats, which is far from exact where a window has little contrast.
    assert np.median(np.abs(actual - expected)) < 1e-4
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.02)
    assert actual[-1, 60] == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_hard_shapes(shape):
    picture = SHAPES[shape]
    template = SHAPES["spiral"][: min(len(picture), 9), : min(picture.shape[1], 14)]
    actual = map_of(frame_of(picture), frame_of(template))
    np.testing.assert_allclose(actual, exact_map([picture], [template]), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("format", "other", "channels"),
    [
        ("GRAY8", "GRAY16_BE", 1),
        ("GRAY16_LE", "GRAY16_LE", 1),
        ("NV12", "P010_10LE", 1),
        ("P010_10LE", "YUY2", 1),
        ("v210", "GRAY8", 1),
        ("BGRx", "ARGB", 3),
        ("RGBA64_LE", "RGBP", 3),
        ("u8x5p", "u8x5p", 5),
        ("u8x2", "u16x2", 2),
    ],
)
def test_integers_are_exact(format, other, channels):
    frame, template = random_frame(format), random_frame(other, 11, 6, seed=1)
    expected = exact_map(frame.channels[:channels], template.channels[:channels])
    np.testing.assert_allclose(map_of(frame, template), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("format", ["f32x1", "f32x2", "f32x3", "f32x4", "s16x1", "s32x1"])
def test_other_depths_are_stretched(format):
    frame, template = random_frame(format), random_frame(format, 11, 6, seed=1)
    picture, part = (np.dstack(f.channels[:3]).astype("f4") for f in (frame, template))
    expected = cv2.matchTemplate(picture, part, cv2.TM_CCOEFF_NORMED)
    np.testing.assert_allclose(map_of(frame, template), expected, rtol=0, atol=2e-5)


def test_largest_sums_do_not_overflow():
    picture = np.random.default_rng(0).choice([0, 65535], (258, 259), p=[0.01, 0.99])
    template = picture[1:257, 2:258]
    actual = map_of(Frame("GRAY16_LE", [picture]), Frame("GRAY16_LE", [template]))
    expected = [
        np.corrcoef(picture[y : y + 256, x : x + 256].ravel(), template.ravel())[0, 1]
        for y, x in np.ndindex(3, 4)
    ]
    np.testing.assert_allclose(actual.ravel(), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("other", ["GRAY8", "RGBA", "I420", "RGBA64_LE"])
@pytest.mark.parametrize("format", ["GRAY8", "RGB", "NV12", "P010_10LE"])
def test_any_picture_is_found_in_any_other(format, other, tmp_path):
    frame = run(f"cudacvtcolor format={format}", frame_of(street()))
    template = run(f"cudacvtcolor format={other}", frame_of(street()[40:80, 100:150]))
    [row] = matches("threshold=0.97", frame, template, tmp_path)
    assert (row["x"], row["y"], row["count"], row["omitted"]) == (100, 40, 1, 0)


def separate_peaks(scores, threshold, across, down):
    order = np.argsort(-scores.ravel(), kind="stable")
    ranks = np.argsort(order).reshape(scores.shape).astype("f4")
    is_best = ranks == cv2.erode(ranks, np.ones((2 * down + 1, 2 * across + 1)))
    chosen = (is_best & (scores > threshold)).ravel()
    return [divmod(place, scores.shape[1])[::-1] for place in order if chosen[place]]


@pytest.mark.parametrize(("overlap", "reach"), [(0.5, (6, 4)), (0, (13, 8)), (1, (1, 1))])
@pytest.mark.parametrize("shape", ["spiral", "noise"])
def test_matches_are_the_separate_peaks(shape, overlap, reach, tmp_path):
    frame, template = frame_of(SHAPES[shape]), frame_of(SHAPES[shape][:9, :14])
    expected = separate_peaks(map_of(frame, template), 0.125, *reach)
    settings = f"threshold=0.125 overlap={overlap}"
    assert places(matches(settings, frame, template, tmp_path)) == expected

    rows = matches(f"{settings} max-regions=3", frame, template, tmp_path)
    assert places(rows) == expected[:3]
    assert rows[0]["omitted"] == len(expected) - 3 > 0


def test_each_copy_gets_one_region(tmp_path):
    part = cv2.GaussianBlur(SHAPES["noise"][:20, :24], (0, 0), 2)
    picture, painted = np.full((2, 90, 120), 100, np.uint8)
    corners = [(0, 0), (24, 0), (50, 33), (96, 70)]
    for x, y in corners:
        picture[y : y + 20, x : x + 24], painted[y : y + 20, x : x + 24] = part, 7
    frame, template = frame_of(picture), frame_of(part)
    assert places(matches("", frame, template, tmp_path)) == corners

    line = "{main} ! cudamatch name=m label=nut ! cudacopy roi-type=nut value=7 ! {sink}"
    [result] = play(line + " {side} ! m.template", main=[frame], side=[template])
    assert_equal(result, [painted])


@pytest.mark.parametrize("flat", ["frame", "template"])
def test_what_is_flat_scores_nothing(flat, tmp_path):
    frame = frame_of(SHAPES["flat" if flat == "frame" else "noise"])
    template = frame_of(SHAPES["flat" if flat == "template" else "noise"][:8, :8])
    [row] = matches("threshold=0", frame, template, tmp_path)
    assert (row["x"], row["y"], row["score"], row["count"]) == (0, 0, 0, 0)


def test_a_still_picture_finds_the_corners_of_a_chessboard(tmp_path):
    board = cv2.imread(str(MEDIA / "left01.jpg"), cv2.IMREAD_GRAYSCALE)
    corners = cv2.findChessboardCorners(board, (9, 6))[1].reshape(-1, 2)
    x, y = np.rint(corners[22]).astype(int) - 12
    cv2.imwrite(str(tmp_path / "corner.png"), cv2.merge([board[y : y + 25, x : x + 25]] * 3))
    play(
        f"{{main}} ! cudamatch name=m location={tmp_path}/m.csv ! fakesink "
        f"filesrc location={tmp_path}/corner.png ! pngdec ! m.template",
        main=[frame_of(board)] * 2,
    )
    rows = read_rows(tmp_path / "m.csv")
    first, second = (places(row for row in rows if row["frame"] == n) for n in (0, 1))
    distances = np.linalg.norm(np.add(first, 12)[:, None] - corners, axis=2)
    assert first == second
    assert (distances < 2).sum(0).tolist() == [1 - n % 9 % 2 ^ n // 9 % 2 for n in range(54)]


def test_a_new_template_is_followed(tmp_path):
    picture, corners = SHAPES["noise"], [(3, 5), (90, 40), (17, 60)]
    play(
        f"{{main}} ! cudamatch name=m location={tmp_path}/m.csv ! fakesink {{side}} ! m.template",
        main=[frame_of(picture)] * 3,
        side=[frame_of(picture[y : y + 9, x : x + 9]) for x, y in corners],
    )
    assert places(read_rows(tmp_path / "m.csv")) == corners


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (("GRAY8", 257, 5), "of at most 256x256"),
        (("GRAY8", 5, 41), "that fits within the frame"),
        (("u8x2", 5, 5), "with the frame's channels"),
        (("f64x1", 5, 5), "f32"),
    ],
)
@pytest.mark.parametrize("output", ["frame", "map"])
def test_refusals(output, template, message):
    with pytest.raises(gst.PipelineError, match=message):
        run_with(
            f"cudamatch output={output}",
            random_frame("GRAY8", 300, 40),
            template=random_frame(*template),
        )
