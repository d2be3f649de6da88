"""Adding regions to a frame, and reading them."""

import importlib

import numpy as np
import pytest

from cudavision import Pipeline, Region, ops
from pictures import host, noise, through
from programs import needs

BOXES = [[1.5, 2, 11, 12.25], [-4, -4, 100, 3]]
EXPECTED = [Region((1.5, 2, 11, 12.25), "3", 0.5, 0), Region((-4, -4, 100, 3), "17", 0.25, None)]


@pytest.fixture
def frame():
    return through("cudavisionupload", noise((48, 64)))


class OnlyDLPack:
    def __init__(self, values):
        array = np.array(values)
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def add_each_as(convert, frame):
    frame.add_regions(
        convert(BOXES), labels=convert([3, 17]), scores=convert([0.5, 0.25]), ids=convert([0, -1])
    )
    return frame.regions


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        iter,
        np.array,
        lambda values: np.array(values, np.float16),
        lambda values: list(np.array(values, np.float32)),
        OnlyDLPack,
    ],
)
def test_lists_and_tensors_are_taken(frame, convert):
    assert add_each_as(convert, frame) == EXPECTED


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_gpu_tensors_that_need_a_gradient_are_taken(frame):
    needs("torch")
    torch = importlib.import_module("torch")

    def convert(values):
        return torch.tensor(values, dtype=torch.bfloat16, device="cuda", requires_grad=True) * 1

    assert add_each_as(convert, frame) == EXPECTED


@pytest.mark.parametrize("none", [[], (), np.zeros((0, 4)), np.zeros(0)])
def test_there_may_be_no_boxes(frame, none):
    frame.add_regions(none, labels=[], scores=np.zeros(0), ids=3)
    assert frame.regions == []


def test_calls_add_up_and_leave_the_pixels_alone(frame):
    before = host(frame)
    frame.add_regions(BOXES, labels="<b>人</b>, 100%s", scores=0.9)
    frame.add_regions([[5, 5, 5, 5]] * 2, labels=[None, ""], ids=[2**64 - 1, None])
    assert [region[1:] for region in frame.regions] == [
        *[("<b>人</b>, 100%s", 0.9, None)] * 2,
        (None, None, 2**64 - 1),
        ("", None, None),
    ]
    assert (host(frame) == before).all()


def test_operations_see_them_and_geometry_keeps_them(frame):
    frame.add_regions([[0, 0, 8, 4]], labels=["face"], scores=[0.75], ids=[12])
    assert (host(ops.copy(frame, value=0, roi_type="face"))[:4, :8] == 0).all()
    with Pipeline("appsrc name=in ! cudaflip video-direction=180 ! cudaresize width=128") as line:
        line.push("in", frame)
        assert line.pull(timeout=60).regions == [Region((112, 88, 128, 96), "face", 0.75, 12)]


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"boxes": None}, TypeError, "N×4 corners, not NoneType"),
        ({"boxes": "1,2,3,4"}, TypeError, "N×4 corners, not str"),
        ({"boxes": [1, 2, 3, 4]}, ValueError, "item 0: expected the 4 numbers"),
        ({"boxes": np.zeros((2, 6))}, ValueError, "not 6 values"),
        ({"boxes": np.zeros((1, 4, 4))}, TypeError, "a number, not list"),
        ({"boxes": [[0, 0, 1, "1"]]}, TypeError, "a number, not str"),
        ({"boxes": [[0, 0, 1, 1], [0, 0, 1, np.nan]]}, ValueError, "item 1: .* within 1e9"),
        ({"boxes": [[0, 0, 1, 10**400]]}, ValueError, "within 1e9"),
        ({"boxes": [[30, 30, 10, 10]]}, ValueError, "x0 <= x1"),
        ({"labels": ["one"]}, ValueError, "each of the 2 boxes, not 1"),
        ({"labels": [b"a", b"b"]}, TypeError, "not bytes"),
        ({"labels": {0: "a", 1: "b"}}, TypeError, "not dict"),
        ({"labels": ["a", "b\0"]}, ValueError, "item 1: .* NUL"),
        ({"labels": "\udc80"}, ValueError, "surrogate"),
        ({"labels": [0.5, 0.25]}, ValueError, "a whole number"),
        ({"scores": [1, np.inf]}, ValueError, "finite"),
        ({"scores": ["a", "b"]}, TypeError, "a number, not str"),
        ({"ids": [1, -2]}, ValueError, "or -1 for no track"),
        ({"ids": [1, 2**64]}, ValueError, "or -1 for no track"),
        ({"ids": [1, np.nan]}, ValueError, "a whole number"),
    ],
)
@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_a_bad_argument_is_named_and_adds_nothing(frame, arguments, error, text):
    [name] = arguments
    with pytest.raises(error, match=f'argument "{name}": .*{text}'):
        frame.add_regions(**{"boxes": BOXES} | arguments)
    assert frame.regions == []


def test_a_batch_is_refused():
    with pytest.raises(ValueError, match="a batch has no regions"):
        ops.flip(noise((2, 8, 8, 3))).add_regions(BOXES)
