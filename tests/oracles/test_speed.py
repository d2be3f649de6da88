"""VMAF's SpEED on chroma against libvmaf's."""

import json

import numpy as np
import pytest

import libvmaf
from encodes import POOR_TO_NEAR_LOSSLESS, our_scores, pair, planes
from frames import VIDEO, Frame

CLIP = "street.mp4"
MODEL = libvmaf.MODELS / "vmaf_v1.0.16_3d0h.json"


def options_in(model):
    [options] = [o for o in model["model_dict"]["feature_opts_dicts"] if "speed_max_val" in o]
    return options


def check(distorted, reference, model=MODEL):
    """Returns our scores, which are all of libvmaf's six places."""
    features = {"speed_chroma": options_in(json.loads(model.read_text()))}
    bits = reference[0].video.bits
    theirs = libvmaf.scores(planes(distorted), planes(reference), bits, features=features)
    rows = our_scores(f"metrics=vmaf vmaf-model={model}", distorted, reference)
    ours = [row["vmaf-speed-chroma-uv"] for row in rows]
    wanted = [score for frame in theirs for name, score in frame.items() if "chroma_uv" in name]
    assert ours == pytest.approx(wanted, rel=1e-6, abs=1e-6)
    return ours


def short_pair(codec="libx264", crf=45, bits=8):
    return [frames[-2:] for frames in pair(CLIP, codec, crf, bits)]


def with_chroma(frames, u=None, v=None):
    """`u` and `v` make a new channel of the old one."""
    changes = None, u, v
    return [
        Frame(f.format, [how(c) if how else c for how, c in zip(changes, f.channels, strict=True)])
        for f in frames
    ]


def flat(code):
    return lambda channel: np.full_like(channel, code)


def reshaped(frames, format, width, height):
    across, down = VIDEO[format].span
    gain = 2 ** (VIDEO[format].bits - 8) * 0.99

    def channels(y, *chroma):
        full = [c.repeat(2, 0).repeat(2, 1)[:height:down, :width:across] for c in chroma]
        return [np.rint(gain * c) for c in (y[:height, :width], *full)]

    return [Frame(format, channels(*frame.channels)) for frame in frames]


@pytest.mark.parametrize(("codec", "crf"), POOR_TO_NEAR_LOSSLESS)
def test_encodes(codec, crf):
    assert min(check(*short_pair(codec, crf))) > 0


@pytest.mark.parametrize("name", ["3d0h_2160", "5d0h"])
def test_models_that_resize(name):
    pictures = [reshaped(frames, "Y444", 479, 351) for frames in short_pair()]
    assert min(check(*pictures, libvmaf.MODELS / f"vmaf_v1.0.16_{name}.json")) > 0


@pytest.mark.parametrize("weighting", range(7))
def test_other_options(weighting, tmp_path):
    model = json.loads(MODEL.read_text())
    options_in(model).update(
        speed_weight_var_mode=weighting,
        speed_sigma_nn=0.1 + weighting / 4,
        speed_nn_floor=weighting / 6,
        speed_prescale=[1, 0.9995, 0.97, 0.9, 0.83, 0.75, 0.61][weighting],
        speed_prescale_method="bilinear",
        speed_max_val=1000,
    )
    (tmp_path / "model.json").write_text(json.dumps(model))
    assert min(check(*short_pair(), tmp_path / "model.json")) > 0


@pytest.mark.parametrize(
    "format", ["NV21", "YV12", "YUY2", "NV24", "P010_10LE", "I422_12LE", "Y444_16LE"]
)
def test_formats_at_an_odd_size(format):
    assert min(check(*(reshaped(frames, format, 479, 351) for frames in short_pair()))) > 0


def test_too_few_windows_are_singular():
    assert check(*(reshaped(frames, "I420", 352, 288) for frames in short_pair())) == [0, 0]


def test_a_flat_channel_leaves_the_score_to_the_other():
    distorted, reference = short_pair()
    only_v = check(with_chroma(distorted, u=flat(128)), reference)
    assert check(distorted, with_chroma(reference, u=flat(77))) == only_v
    assert min(only_v) > 0
    assert check(with_chroma(distorted, v=flat(200)), reference) != only_v
    assert check(with_chroma(distorted, u=flat(128)), with_chroma(reference, v=flat(9))) == [0, 0]


def test_stripes_are_singular():
    def stripes(channel):
        return np.broadcast_to(channel[100], channel.shape)

    assert check(*(with_chroma(frames, stripes, stripes) for frames in short_pair())) == [0, 0]


def test_nearly_flat_chroma_turns_singular_where_libvmaf_has_it():
    def faded(frames):
        [frame] = reshaped(frames[:1], "Y444_16LE", 320, 240)
        y, *chroma = frame.channels
        return [
            Frame(frame.format, [y, *(np.rint(40000 + c * gain) for c in chroma)])
            for gain in np.geomspace(1e-4, 1e-2, 12)
        ]

    distorted, reference = short_pair()
    scores = check(reshaped(distorted[:1], "Y444_16LE", 320, 240) * 12, faded(reference))
    assert scores[0] == 0 < scores[-1]


def test_equal_chroma_is_exactly_0_where_libvmaf_has_it(tmp_path):
    """Rounding decides. libvmaf's log hides which frames have 0, but only their VMAF depends on
    what the model puts in its place."""

    def part(frame, left):
        y, *chroma = (c[:, left // s :] for c, s in zip(frame.channels, (1, 2, 2), strict=True))
        return Frame("I420", [y[:320, :320], *(c[:160, :160] for c in chroma)])

    def their_vmaf(correction):
        model = json.loads(MODEL.read_text())
        model["model_dict"].update(chroma_correction_parameter=correction, score_clip=[0, 1000])
        (tmp_path / "model.json").write_text(json.dumps(model))
        frames = libvmaf.scores(planes(distorted), planes(reference), model=tmp_path / "model.json")
        return np.array([frame["vmaf"] for frame in frames])

    reference = [part(frame, left) for frame in short_pair()[1] for left in range(0, 440, 44)]
    reference = with_chroma(reference, u=flat(128))
    distorted = [Frame("I420", [f.channels[0] // 8 * 8, *f.channels[1:]]) for f in reference]
    was_replaced = their_vmaf(120) != their_vmaf(60)
    assert 0 < was_replaced.sum() < len(reference)
    np.testing.assert_array_equal(np.equal(check(distorted, reference), 0), was_replaced)
