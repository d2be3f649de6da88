"""ADM against libvmaf. VMAF moves by about 0.02 when ADM moves by 0.0001."""

import functools
import json

import cv2
import numpy as np
import pytest

import gst
import libvmaf
from encodes import POOR_TO_NEAR_LOSSLESS, our_scores, pair
from frames import Frame

TOLERANCE = 2e-5
V1 = {
    "adm_csf_mode": 2,
    "adm_dlm_weight": 0.7,
    "adm_enhn_gain_limit": 1,
    "adm_min_val": 0.5,
    "adm_noise_weight": 0.02,
}
FORMATS = {"I420": 8, "I420_10LE": 10, "P010_10LE": 10, "I420_12LE": 12, "P016_LE": 16}


def display(height, distance):
    return {"adm_ref_display_height": height, "adm_norm_view_dist": distance}


def frame_of(luma, format):
    codes = np.clip(np.rint(luma * 2 ** (FORMATS[format] - 8)), 0, 2 ** FORMATS[format] - 1)
    return Frame(format, [codes, codes[::2, ::2], codes[::2, ::2]])


@pytest.fixture
def measure(tmp_path):
    """Scores frames with a model that has these features in the places of its first ones."""

    def run(features, options, distorted, reference):
        model = json.loads((libvmaf.MODELS / "vmaf_v0.6.1neg.json").read_text())
        for place, feature in enumerate(features):
            model["model_dict"]["feature_names"][place] = f"VMAF_integer_feature_{feature}_score"
            model["model_dict"]["feature_opts_dicts"][place] = options
        path = tmp_path / "model.json"
        path.write_text(json.dumps(model))
        return our_scores(f"metrics=vmaf vmaf-model={path}", distorted, reference)

    return run


@pytest.fixture
def check(measure):
    """Takes pairs of a distorted picture and its reference, in 8-bit code values with fractions."""

    def run(pairs, format="I420", cases=((["adm2"], {}), (["adm2", "adm3"], V1))):
        sides = [[frame_of(luma, format) for luma in side] for side in zip(*pairs, strict=True)]
        lumas = [[frame.channels[:1] for frame in side] for side in sides]
        for features, options in cases:
            ours = measure(features, options, *sides)
            theirs = libvmaf.scores(*lumas, FORMATS[format], features={"adm": options}, plain=True)
            for feature in features:
                [name] = (name for name in theirs[0] if feature in name)
                expected = pytest.approx([row[name] for row in theirs], abs=TOLERANCE)
                assert [row[f"vmaf-{feature}"] for row in ours] == expected

    return run


@functools.cache
def encoded(codec, crf):
    sides = pair("street.mp4", codec, crf, filters="scale=480:270", frames=2)
    return [tuple(frame.channels[0] for frame in both) for both in zip(*sides, strict=True)]


def variants(width=480, height=270):
    """A poor encode, and an identical, a blurred and a sharpened copy."""
    poor, source = (luma[:height, :width] for luma in encoded(*POOR_TO_NEAR_LOSSLESS[0])[0])
    blurred = cv2.GaussianBlur(source, (0, 0), 1.5)
    return [(luma, source) for luma in (poor, source, blurred, 2 * source - blurred)]


def test_encodes_from_poor_to_near_lossless(check):
    check([both for how in POOR_TO_NEAR_LOSSLESS for both in encoded(*how)])


@pytest.mark.parametrize("format", FORMATS)
def test_depths(check, format):
    check([(1.2 * luma - 20, 1.2 * source - 20) for luma, source in variants()], format)


@pytest.mark.parametrize("size", [(64, 64), (65, 67), (70, 113), (176, 144), (225, 226), (431, 99)])
def test_small_frames_are_scored_up_to_their_edges(check, size):
    check(variants(*size))


@pytest.mark.parametrize("format", ["I420", "P010_10LE", "P016_LE"])
def test_flat_frames_keep_the_rounding_of_libvmaf(check, format):
    random = np.random.default_rng(0)
    flat, ramp = np.zeros((270, 480)), np.indices((270, 480))[1] / 2
    speck = flat.copy()
    speck[100, 200] = 1
    pairs = [(flat, flat), (flat + 255, flat + 255), (flat + 16, flat + 235), (ramp, ramp)]
    pairs += [(flat, speck), (speck, flat), (flat, speck / 4), (ramp.round(), ramp)]
    pairs += [random.normal(level, 0.2, (2, 270, 480)) for level in (16, 235)]
    check(pairs, format)


@pytest.mark.parametrize(
    "options",
    [
        {"adm_enhn_gain_limit": 1},
        {"adm_enhn_gain_limit": 1.2, "adm_noise_weight": 0},
        {"adm_noise_weight": 1500, "adm_dlm_weight": 0},
        {"adm_min_val": 0.95, "adm_dlm_weight": 1},
        display(2160, 1.5),
        display(1440, 4.5),
        display(4320, 24),
        *(V1 | display(*it) for it in [(720, 5), (1080, 5), (2160, 1.5), (2160, 3), (2160, 5)]),
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_options(check, options):
    check(variants(320, 180), cases=[(["adm2", "adm3"], options)])


@pytest.mark.parametrize(
    "options", [display(1080, 2.9), display(2160.5, 3), V1 | display(720, 3), V1 | display(1080, 4)]
)
def test_an_unknown_display_is_refused(measure, options):
    frames = [frame_of(np.zeros((64, 64)), "I420")]
    with pytest.raises(gst.PipelineError, match="not defined for a display"):
        measure(["adm2"], options, frames, frames)
