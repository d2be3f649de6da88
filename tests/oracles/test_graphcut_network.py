"""cudagraphcut mode=network against SciPy's maximum flow."""

from functools import cache

import numpy as np
import pytest

from frames import Frame, random_frame
from gst import PipelineError
from networks import MAX_ARC, cost_of, minimum_cut, random_network, snake
from subjects import cut

SHAPES, GRAPHS_EACH = 50, 20


def cut_networks(networks, depth="s32", settings=""):
    frames = [Frame(f"{depth}x{len(planes)}p", planes) for planes in networks]
    return cut(f"mode=network {settings}", frames)


def check(networks, expected, depth="s32"):
    masks, reports = cut_networks(networks, depth)
    for mask, report, (flow, labels) in zip(masks, reports, expected, strict=True):
        assert mask.format == "GRAY8"
        np.testing.assert_array_equal(mask.channels[0], labels)
        assert (report["flow"], report["converged"]) == (flow, 1)
        assert report["foreground-fraction"] == np.mean(labels > 0)


@cache
def solved_networks(seed):
    random = np.random.default_rng(seed)
    edges = (1, 1), (41, 1), (1, 67), (2, 2), (32, 32), (33, 31), (65, 35)
    width, height = edges[seed // 2] if seed // 2 < len(edges) else random.integers(2, (40, 24))
    networks = [random_network(random, width, height, 4 + seed % 2 * 4) for _ in range(GRAPHS_EACH)]
    return networks, [minimum_cut(planes) for planes in networks]


def test_a_thousand_random_graphs():
    for seed in range(SHAPES):
        check(*solved_networks(seed))
    assert sum(flow > 2**32 for seed in range(SHAPES) for flow, _ in solved_networks(seed)[1]) > 20


def test_one_winding_path():
    planes = snake(100, 67)
    check([planes], [(5, np.zeros((67, 100)))])
    planes[2, 40, 50] = 3
    check([planes], [minimum_cut(planes)])


@pytest.mark.parametrize("magnitude", [1e-20, 1, 1e20])
def test_floats_are_rounded_to_the_documented_step(magnitude):
    planes = np.random.default_rng(1).random((9, 37, 45)) ** 8
    planes[0] = np.random.default_rng(2).normal(0, 0.3, (37, 45))
    planes = (planes * magnitude).astype(np.float32).astype(float)
    planes[0, 3, 3], planes[0, 3, 4], planes[1, :, 0] = np.inf, -np.inf, 0
    step = 2 ** (np.floor(np.log2(magnitude * 0.99)) - 26)
    flow, labels = minimum_cut(np.rint(planes / step).clip(-(2**30), 2**30).astype(np.int64))
    check([planes], [(flow * step, labels)], "f32")


def test_floats_with_no_arcs_keep_their_signs():
    planes = np.zeros((5, 1, 3))
    planes[0] = 1e-30, 0, -1e-30
    check([planes], [(0, np.array([[255, 255, 0]]))], "f32")


@pytest.mark.parametrize(
    ("depth", "junk"), [("s32", -1), ("s32", 2**30), ("f32", np.nan), ("f32", 1e30)]
)
def test_arcs_that_leave_the_frame_are_ignored(depth, junk):
    clean = np.random.default_rng(3).integers(0, 9, (9, 5, 7))
    clean[0] = clean[0] * 9 - 36
    planes = clean.astype(float)
    planes[[1, 5, 7], :, 0] = planes[[2, 6, 8], :, -1] = junk
    planes[[3, 5, 6], 0] = planes[[4, 7, 8], -1] = junk
    check([planes], [minimum_cut(clean)], depth)


@pytest.mark.parametrize(
    ("depth", "channel", "value", "name"),
    [
        ("s32", 2, -1, "right arc"),
        ("s32", 8, MAX_ARC + 1, "bottom-right arc"),
        ("f32", 0, np.nan, "terminal"),
        ("f32", 3, np.nan, "top arc"),
        ("f32", 4, -1e-9, "bottom arc"),
        ("f32", 1, np.inf, "left arc"),
    ],
)
def test_the_first_bad_capacity_is_named(depth, channel, value, name):
    planes = np.ones((9, 40, 70))
    planes[channel, 35, 2] = planes[channel, 6, 66] = value
    with pytest.raises(PipelineError, match=f"{name} .channel {channel}. at column 66, row 6 "):
        cut_networks([planes], depth)


@pytest.mark.parametrize("format", ["NV12", "s32x4", "s32x6p", "u8x5p"])
def test_other_input_is_refused(format):
    with pytest.raises(PipelineError, match='"mode".*5 or 9 channels'):
        cut("mode=network", [random_frame(format)])


def test_time_limit_gives_bounds_on_the_cut():
    planes = np.random.default_rng(4).integers(0, 50, (9, 300, 400))
    planes[0] = np.random.default_rng(5).integers(-100, 100, (300, 400))
    _, [whole] = cut_networks([planes])
    [mask], [part] = cut_networks([planes], settings="time-limit=0.001")
    assert (whole["converged"], part["converged"]) == (1, 0)
    assert part["flow"] < whole["flow"] <= cost_of(planes, mask.channels[0])
    assert part["foreground-fraction"] == np.mean(mask.channels[0] == 255)
