"""What cudacomponents finds reaches Python, from a pipeline and from its function."""

import numpy as np

from cudavision import Pipeline, ops
from programs import load

MASK = np.zeros((20, 40), "u1")
MASK[1:3, 2:4] = MASK[10:15, 20:30] = 255
BOXES = [(20, 10, 30, 15), (2, 1, 4, 3)]
REPORT = {
    "count": 2,
    "omitted": 0,
    "area": [50, 4],
    "x": [20, 2],
    "y": [10, 1],
    "width": [10, 2],
    "height": [5, 2],
    "centroid-x": [24.5, 2.5],
    "centroid-y": [12, 1.5],
}


def placed(array, backend):
    return load("torch").from_numpy(array).cuda() if backend == "cuda" else array


def test_a_pipeline_gives_reports_and_regions():
    line = """videotestsrc num-buffers=2 pattern=black ! video/x-raw,format=NV12,width=40,height=20
        ! cudacopy color=#ffffff roi="2,1,2,2;20,10,10,5" ! cudacomponents name=c label=part"""
    with Pipeline(line) as pipeline:
        frames = list(pipeline)
    assert len(frames) == 2
    for frame in frames:
        assert frame.reports["c"].items() >= REPORT.items()
        assert frame.regions == [(box, "part", None, None) for box in BOXES]

    again = ops.components(frames[0], max_regions=1)
    assert (again.format, again.timestamp) == ("NV12", frames[0].timestamp)
    assert [region.label for region in again.regions].count("blob") == 1
    assert (len(again.regions), len(frames[0].regions)) == (3, 2)
    assert (again.reports["components"]["omitted"], again.reports["c"]["omitted"]) == (1, 0)


def test_a_tensor(backend):
    picture = np.random.default_rng(0).integers(0, 256, (20, 40, 3), "u1")
    result = ops.components(placed(picture, backend), mask=placed(MASK > 0, backend))
    np.testing.assert_array_equal(np.asarray(result), picture)
    assert result.reports == {"components": REPORT}
    assert [(region.box, region.label) for region in result.regions] == [(b, "blob") for b in BOXES]

    labels = ops.components(placed(MASK, backend), output="labels")
    assert labels.reports["components"] == REPORT | {"number": [2, 1]}
    assert np.bincount(np.asarray(labels).ravel()).tolist() == [746, 4, 50]


def test_a_batch_has_a_list_for_each_item(backend):
    batch = np.stack([MASK, 0 * MASK, MASK[::-1]])[:, None]
    for output in "frame", "labels":
        result = ops.components(placed(batch, backend), output=output)
        report = result.reports["components"]
        assert (report["count"], report["y"]) == ([2, 0, 2], [[10, 1], [], [5, 17]])
        np.testing.assert_array_equal(np.asarray(result) > 0, batch > 0)
        assert result.regions == []


def test_edges_and_distances(backend):
    assert np.asarray(ops.distance(placed(MASK, backend))).max() == 3
    edges = np.asarray(ops.canny(placed(MASK, backend), low=100, high=200))
    assert (edges[9, 21:29] == 255).all()
    assert not edges[11:14, 21:29].any()
