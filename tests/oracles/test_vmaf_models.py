"""Reading a model of VMAF, by its name or from a user's file."""

import json

import numpy as np
import pytest

import gst
import libvmaf
from encodes import our_scores, planes
from frames import Frame

NOISE = np.random.default_rng(0).integers(100, 140, (2, 96, 128))
REFERENCE = [Frame("GRAY8", [picture]) for picture in NOISE]
DISTORTED = [Frame("GRAY8", [picture // 16 * 16]) for picture in NOISE]
NEG = libvmaf.MODELS / "vmaf_v0.6.1neg.json"


def scores(model):
    rows = our_scores(f'metrics=vmaf vmaf-model="{model}"', DISTORTED, REFERENCE)
    return [row["vmaf"] for row in rows]


def edited(folder, edit):
    model = json.loads(NEG.read_text())
    edit(model["model_dict"])
    (folder / "own.json").write_text(json.dumps(model, indent=1))
    return folder / "own.json"


@pytest.mark.parametrize("name", ["vmaf_v0.6.1neg", "vmaf_v0.6.1neg.json", "VMAF_v0.6.1NEG"])
def test_name_is_that_of_the_file(name):
    assert scores(name) == scores(NEG) != scores("vmaf_4k_v0.6.1")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: json.dumps(json.loads(text), indent="\t"),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")),
        lambda text: f"\n# Trained on our own clips\n{text}\n\n",
    ],
    ids=["windows", "tabs", "one-line", "comment"],
)
def test_as_people_save_it(save, tmp_path):
    (tmp_path / "saved.json").write_bytes(save(NEG.read_text()).encode())
    assert scores(tmp_path / "saved.json") == scores(NEG)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model["score_transform"].update(enabled=True),
        lambda model: model["score_transform"].update(enabled=True, p0=0, p1=0.5),
        lambda model: model.update(score_clip=[0, 40]),
        lambda model: model["feature_opts_dicts"][1].update(motion_max_val=1.5),
    ],
    ids=["phone", "never-lower", "clip", "motion"],
)
def test_own_model_is_followed(edit, tmp_path):
    path = edited(tmp_path, edit)

    theirs = libvmaf.scores(planes(DISTORTED), planes(REFERENCE), model=path, plain=True)

    assert scores(path) == pytest.approx([frame["vmaf"] for frame in theirs], abs=0.05)


def option(feature, **values):
    return lambda model: model["feature_opts_dicts"][feature].update(values)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda model: model["feature_names"].insert(0, "VMAF_feature_ansnr_score"),
            r'line \d+: the feature "VMAF_feature_ansnr_score" is unknown',
        ),
        (option(0, adm_skip_scale0=True), 'the option "adm_skip_scale0" is not supported'),
        (option(0, adm_csf_mode=1), 'expected one of "0 2" as adm_csf_mode'),
        (option(0, adm_enhn_gain_limit=0), "expected 1 to 100 as adm_enhn_gain_limit"),
        (option(3, vif_enhn_gain_limit=2), "expected the same vif_enhn_gain_limit"),
        (lambda model: model["slopes"].pop(), "expected 7 numbers in slopes, not 6"),
        (lambda model: model.pop("model"), "expected model in model_dict"),
        (lambda model: model.update(model=model["model"].rsplit("\n", 9)[0]), "total_sv states"),
        (lambda model: model.update(model=model["model"].replace("rbf", "linear")), "rbf"),
        (lambda model: model.update(model_type="RANDOMFOREST"), "expected LIBSVMNUSVR"),
    ],
)
def test_what_we_cannot_follow_is_refused(edit, message, tmp_path):
    with pytest.raises(gst.PipelineError, match=f'"vmaf-model": file .*{message}'):
        scores(edited(tmp_path, edit))


def test_unknown_name_lists_the_known():
    with pytest.raises(gst.PipelineError, match="the built-in names are vmaf_v0.6.1, .*hfr_5d0h"):
        scores("vmaf_v2")
