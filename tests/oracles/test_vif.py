"""VMAF's VIF and motion, against libvmaf."""

import numpy as np
import pytest

import libvmaf
from encodes import our_scores, pair
from frames import VIDEO, Frame

# libvmaf prints six decimals. An error in one of the last two scales moves VMAF by about 100 times
# as much, and the first two count for far less.
VIF_TOLERANCES = [2e-4, 2e-4, 2e-5, 2e-5]
MOTION_TOLERANCE = 2e-6


def assert_as_libvmaf(distorted, reference, format="GRAY8", gain_limit=100):
    """The pictures are in code values of 8 bits, which may have fractions."""
    bits = VIDEO[format].bits

    def frame_of(picture):
        luma = np.rint(picture * 2 ** (bits - 8)).clip(0, 2**bits - 1)
        return Frame(format, [luma, *[luma[::2, ::2]] * (len(VIDEO[format].channels) - 1)])

    clips = [[frame_of(picture) for picture in clip] for clip in (distorted, reference)]
    expected = libvmaf.scores(
        *[[frame.channels[:1] for frame in clip] for clip in clips],
        bits,
        features={"vif": {"vif_enhn_gain_limit": gain_limit}, "motion": {}},
    )
    model = "vmaf_v0.6.1neg" if gain_limit == 1 else "vmaf_v0.6.1"
    rows = our_scores(f"metrics=vmaf vmaf-model={model}", *clips)

    for row, theirs in zip(rows, expected, strict=True):
        for scale, tolerance in enumerate(VIF_TOLERANCES):
            [score] = [value for name, value in theirs.items() if f"vif_scale{scale}" in name]
            assert float(row[f"vmaf-vif-scale{scale}"]) == pytest.approx(score, abs=tolerance)
        motion = pytest.approx(theirs["integer_motion2"], abs=MOTION_TOLERANCE)
        assert float(row["vmaf-motion2"]) == motion
    return rows


def lumas(crf=30):
    """An encode and its source, just large enough for two scales on the tensor cores."""
    clips = pair("cockatoo.mp4", "libx264", crf, filters="scale=704:396", frames=3)
    return [np.array([frame.channels[0] for frame in clip]) for clip in clips]


@pytest.mark.parametrize("crf", [45, 30, 2])
def test_encodes(backend, crf):
    assert_as_libvmaf(*lumas(crf))


def test_identical_frames(backend):
    _, reference = lumas()
    assert_as_libvmaf(reference, reference)


@pytest.mark.parametrize("format", ["I420_10LE", "P010_10LE", "I420_12LE", "GRAY16_LE"])
def test_deep_samples(backend, format):
    assert_as_libvmaf(*[0.93 * clip[:2] + 9.1 for clip in lumas()], format)


@pytest.mark.parametrize(("width", "height"), [(176, 144), (64, 64), (241, 65), (67, 395)])
def test_small_and_odd_sizes(backend, width, height):
    assert_as_libvmaf(*[clip[:, :height, 300 : 300 + width] for clip in lumas()])


@pytest.mark.parametrize(("contrast", "level"), [(0.15, 215), (0.15, 2), (0, 235), (5, -500)])
def test_bright_dark_flat_and_clipped_pictures(backend, contrast, level):
    assert_as_libvmaf(*[contrast * clip[:2] + level for clip in lumas()])


def test_a_picture_that_has_become_flat(backend):
    reference = np.random.default_rng(0).normal(240, 1.8, (1, 396, 704))
    assert_as_libvmaf(np.full_like(reference, 240), reference)


@pytest.mark.parametrize("slope", [0.4, 0.75, 1])
def test_ramps(backend, slope):
    reference = np.tile(np.arange(256.0) * slope, (1, 144, 1))
    assert_as_libvmaf(0.8 * reference, reference, "GRAY16_LE")


def test_black_against_white(backend):
    reference = np.stack([np.zeros((396, 704)), np.full((396, 704), 256)])
    assert_as_libvmaf(reference[::-1], reference, "GRAY16_LE")


@pytest.mark.parametrize("gain_limit", [1, 100])
def test_added_contrast_counts_up_to_the_gain_limit(backend, gain_limit):
    reference = lumas()[1][:1] / 2 + 64
    [row] = assert_as_libvmaf(1.3 * reference - 40, reference, gain_limit=gain_limit)
    assert (float(row["vmaf-vif-scale3"]) > 1) == (gain_limit > 1)
