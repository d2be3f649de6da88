"""ops.tensor: the element's result as a batch, and the way back to the frame."""

import numpy as np
import pytest
from PIL import Image

from cudavision import Pipeline, ops
from pictures import noise
from test_ops import SOURCE, frames_of, place  # noqa: F401

SMALL = {"width": 32, "height": 24}


def by_pillow(picture, size=(32, 24)):
    channels = [Image.fromarray(one.astype("f4")) for one in picture.transpose(2, 0, 1)]
    return np.stack([one.resize(size, Image.BILINEAR) for one in channels]) / 255


def test_a_frame_gives_what_the_element_gives():
    (frame,) = frames_of()
    batch = ops.tensor(frame, **SMALL, fit="letterbox", fill=114, depth="f16")
    settings = "width=32 height=24 fit=letterbox fill=114 depth=f16"
    with Pipeline(f"{SOURCE.format(1, 'NV12')} ! cudatensor {settings}") as pipeline:
        expected = pipeline.pull()
    np.testing.assert_array_equal(np.asarray(batch), np.asarray(expected)[None], strict=True)
    assert (len(batch), batch.timestamp) == (1, frame.timestamp)
    assert batch.__dlpack_device__() == frame.__dlpack_device__()


def test_a_list_of_any_sizes_and_kinds(place):  # noqa: F811
    pictures = [noise((50, 70, 3)), noise((9, 200, 3)), *noise((2, 64, 64, 3))]
    given = [place(pictures[0]), pictures[1].transpose(2, 0, 1), place(np.stack(pictures[2:]))]
    batch = ops.tensor([*given, *frames_of()], **SMALL)
    assert np.asarray(batch).shape == (5, 3, 24, 32)
    np.testing.assert_allclose(np.asarray(batch)[:4], [*map(by_pillow, pictures)], atol=0.004)
    np.testing.assert_allclose(batch.to_frame([[0, 0, 32, 24]], item=1), [[0, 0, 200, 9]])


def test_boxes_regions_and_roi_agree():
    (frame,) = frames_of()
    corners = [[4, 6, 40, 30], [30, 10, 90, 45]]
    frame.add_regions([*corners, [0, 0, 9, 9]], labels=["cat", "cat", "dog"])
    batch = ops.tensor(frame, **SMALL, boxes=np.array(corners))
    for other in {"roi_type": "cat"}, {"roi": [[4, 6, 36, 24], [30, 10, 60, 35]]}:
        np.testing.assert_array_equal(ops.tensor(frame, **SMALL, **other), batch)
    np.testing.assert_allclose([batch.to_frame([[0, 0, 32, 24]], i)[0] for i in (0, 1)], corners)
    for none in {"roi_type": "bird"}, {"boxes": []}:
        assert np.asarray(ops.tensor(frame, **SMALL, **none)).shape == (0, 3, 24, 32)


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
def test_a_box_found_in_an_item_maps_back(place, fit):  # noqa: F811
    picture = np.zeros((300, 500, 3), "u1")
    picture[100:180, 200:320] = 255
    batch = ops.tensor(place(picture), width=200, height=200, fit=fit)
    rows, columns = np.nonzero(np.asarray(batch)[0, 0] > 0.5)
    found = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(batch.to_frame([found]), [[200, 100, 320, 180]], atol=1.3)


def test_bad_arguments(place):  # noqa: F811
    picture = place(noise((20, 20, 3)))
    for kind, message, call in [
        (ValueError, '"frame"', lambda: ops.tensor([], **SMALL)),
        (TypeError, r'"frame\[1\]"', lambda: ops.tensor([picture, None], **SMALL)),
        (ValueError, r'"frame\[1\]"', lambda: ops.tensor([picture, picture[..., :2]], **SMALL)),
        (ValueError, "boxes", lambda: ops.tensor(picture, boxes=[[1, 2, 3]], **SMALL)),
        (ValueError, '"boxes".*one frame', lambda: ops.tensor([picture] * 2, boxes=[], **SMALL)),
        (ValueError, '"std"', lambda: ops.tensor(picture, std=0, **SMALL)),
        (TypeError, '"batch"', lambda: ops.tensor(picture, batch=2, **SMALL)),
        (ValueError, "4 GiB", lambda: ops.tensor([picture] * 9, width=8000, height=8000)),
        (IndexError, '"item"', lambda: ops.tensor(picture, **SMALL).to_frame([], item=1)),
    ]:
        with pytest.raises(kind, match=message):
            call()
        assert len(ops.tensor(picture, **SMALL)) == 1
