import tempfile

import cv2
import numpy as np
import pytest

import gst
from frames import FORMATS, Frame, assert_equal, play, random_frame
from masks import MASKS, as_grey, as_limited, noise, spiral
from reports import read_rows

FIELDS = "x", "y", "width", "height", "area", "centroid-x", "centroid-y", "number"


def components(settings, frame, mask=None):
    """What comes out, and the rows of the report."""
    link, sides = ("{mask} ! it.mask", {"mask": [mask]}) if mask else ("", {})
    with tempfile.NamedTemporaryFile() as file:
        element = f"cudacomponents name=it {settings} location={file.name}"
        [result] = play(f"{{main}} ! {element} ! {{sink}} {link}", main=[frame], **sides)
        return result, read_rows(file.name)


def opencv(mask, connectivity=8):
    """Its labels, renumbered by first pixel, and FIELDS for each blob, the largest first."""
    _, labels, stats, centroids = cv2.connectedComponentsWithStats(
        np.uint8(mask), connectivity=connectivity
    )
    names, firsts = np.unique(labels[mask], return_index=True)
    names = names[np.argsort(firsts)]
    numbers = np.zeros(len(stats))
    numbers[names] = 1 + np.arange(len(names))
    blobs = np.column_stack([stats, centroids, numbers])[names]
    return numbers[labels], blobs[np.argsort(-blobs[:, 4], kind="stable")]


def assert_lists(rows, blobs, limit=1024):
    listed = blobs[:limit]
    assert len(rows) == max(len(listed), 1)
    assert {(row["count"], row["omitted"]) for row in rows} == {
        (len(listed), len(blobs) - len(listed))
    }
    fields = FIELDS if "number" in rows[0] else FIELDS[:-1]
    actual = [[row[field] for field in fields] for row in rows]
    expected = listed[:, : len(fields)] if len(listed) else [[np.nan] * len(fields)]
    np.testing.assert_allclose(actual, expected, rtol=1e-14)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("name", MASKS)
def test_labels_and_measures(name, connectivity):
    mask = MASKS[name]()
    labels, blobs = opencv(mask, connectivity)
    result, rows = components(f"output=labels connectivity={connectivity}", as_grey(mask))
    assert result.format == "s32x1"
    assert "number" in rows[0]
    assert_equal(result, [labels])
    assert_lists(rows, blobs)


def test_a_spiral_is_one_blob():
    mask = spiral(1080, 1920)
    _, [row] = components("connectivity=4", as_grey(mask))
    assert (row["area"], row["width"], row["height"]) == (mask.sum(), 1920, 1080)


@pytest.mark.parametrize(("least", "limit"), [(1, 1), (1, 700), (3, 50), (9, 65536), (10**6, 5)])
def test_the_largest_are_kept_and_the_earliest_win_a_tie(least, limit):
    mask = noise(0.3, (300, 523))
    _, blobs = opencv(mask, 4)
    _, rows = components(f"connectivity=4 min-area={least} max-regions={limit}", as_grey(mask))
    assert_lists(rows, blobs[blobs[:, 4] >= least], limit)


@pytest.mark.parametrize("format", FORMATS)
def test_frames_pass_untouched(format):
    frame, mask = random_frame(format), noise(0.2, (35, 67))
    result, rows = components("", frame, as_grey(mask))
    assert_equal(result, frame.channels)
    assert_lists(rows, opencv(mask)[1])


@pytest.mark.parametrize("on_pad", [False, True])
def test_black_is_not_set_in_any_format(on_pad):
    mask = noise(0.2, (35, 67))
    for frame in (
        as_limited(mask),
        as_limited(mask, "P010_10LE"),
        Frame("Y444", [mask, ~mask, ~mask], {"colorimetry": "1:4:0:0"}),
        Frame("BGRA", [0 * mask, 0 * mask, mask, ~mask]),
        Frame("s32x1", [mask * -70000]),
        Frame("f32x1", [mask / 1000]),
    ):
        inputs = (random_frame("NV12"), frame) if on_pad else (frame,)
        result, rows = components("output=labels", *inputs)
        assert_equal(result, [opencv(mask)[0]])
        assert_lists(rows, opencv(mask)[1])


@pytest.mark.parametrize("shape", [(12, 20), (35, 30), (90, 200)])
def test_a_mask_of_another_size_is_stretched_over_the_frame(shape):
    mask = noise(0.2, shape)
    nearest = [
        (2 * np.arange(to) + 1) * own // (2 * to) for own, to in zip(shape, (35, 67), strict=True)
    ]
    labels, blobs = opencv(mask[np.ix_(*nearest)])
    result, rows = components("output=labels", random_frame("NV12"), as_grey(mask))
    assert_equal(result, [labels])
    assert_lists(rows, blobs)


@pytest.mark.parametrize("on_pad", [False, True])
def test_boxes_bound_the_search(on_pad):
    mask = noise(0.4, (35, 67))
    inside = np.zeros_like(mask)
    inside[7:28, 11:44] = True
    inputs = (random_frame("RGB"), as_grey(mask)) if on_pad else (as_grey(mask),)
    assert_lists(components("roi=11,7,33,21", *inputs)[1], opencv(mask & inside)[1])


def test_other_connectivities_are_refused():
    with pytest.raises(gst.PipelineError, match="expected 4 or 8, not 6"):
        components("connectivity=6", random_frame("GRAY8"))
