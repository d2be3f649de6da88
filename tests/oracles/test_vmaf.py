"""Whole scores against libvmaf's, and what surrounds them. Each feature has a file of its own."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import gst
import libvmaf
from encodes import POOR_TO_NEAR_LOSSLESS, our_scores, pair, planes
from frames import Frame, play

SMALL = "scale=640:360"
MODELS = sorted(path.stem for path in libvmaf.MODELS.glob("*.json"))
BOTH_GENERATIONS = ["vmaf_v0.6.1", "vmaf_v1.0.16_3d0h"]


def clips(codec, crf, bits):
    return pair("cockatoo.mp4", codec, crf, bits, SMALL)


@cache
def their_scores(model, codec, crf, bits):
    frames = libvmaf.scores(*map(planes, clips(codec, crf, bits)), bits, model)
    return [frame["vmaf"] for frame in frames]


def check(model, codec, crf, bits):
    rows = our_scores(f"metrics=vmaf vmaf-model={model}", *clips(codec, crf, bits))

    errors = np.subtract([row["vmaf"] for row in rows], their_scores(model, codec, crf, bits))
    assert np.abs(errors).max() <= 0.05
    assert abs(errors.mean()) <= 0.02


@pytest.mark.parametrize("model", BOTH_GENERATIONS)
@pytest.mark.parametrize(("codec", "crf"), POOR_TO_NEAR_LOSSLESS)
def test_from_poor_to_near_lossless(model, codec, crf):
    check(model, codec, crf, 8)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_at_10_bits(model):
    check(model, "libx265", 34, 10)


@pytest.mark.parametrize("model", BOTH_GENERATIONS)
def test_layout_changes_no_score(model):
    distorted, reference = clips("libx265", 34, 10)
    settings = f"metrics=vmaf+ms-ssim+cambi vmaf-model={model}"

    from_decoder = [Frame("P010_10LE", frame.channels) for frame in distorted]

    for ours, theirs in zip(
        our_scores(settings, from_decoder, reference),
        our_scores(settings, distorted, reference),
        strict=True,
    ):
        assert ours == pytest.approx(theirs, rel=1e-6)


@pytest.mark.parametrize("model", BOTH_GENERATIONS)
def test_many_at_once_give_the_same(model):
    frames = clips("libx265", 34, 8)
    settings = f"metrics=vmaf+ms-ssim+cambi vmaf-model={model}"

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: our_scores(settings, *frames), range(4))

    assert others == [first] * 3


def test_cambi_is_told_of_the_encode():
    distorted, reference = clips("libx265", 34, 10)
    encode = {"enc_width": 480, "enc_height": 270, "enc_bitdepth": 8}
    settings = "vmaf-model=vmaf_v1.0.16_3d0h encode-width=480 encode-height=270 encode-depth=8"

    ours = our_scores(f"metrics=vmaf {settings}", distorted, reference)

    theirs = libvmaf.scores(
        planes(distorted), planes(reference), 10, "vmaf_v1.0.16_3d0h", cambi=encode
    )
    assert [row["vmaf"] for row in ours] == pytest.approx([row["vmaf"] for row in theirs], abs=0.05)


def flat(format, width, height):
    chroma = [np.full((height // 2, width // 2), 128)] * 2 if format == "I420" else []
    return Frame(format, [np.full((height, width), 99)] * (3 if format == "RGB" else 1) + chroma)


@pytest.mark.parametrize(
    ("settings", "frame", "message"),
    [
        ("metrics=vmaf", flat("I420", 320, 16), "the scales of vmaf need a frame of at least"),
        ("metrics=ms-ssim", flat("I420", 320, 174), "the scales of ms-ssim need"),
        ("metrics=cambi", flat("I420", 200, 200), "the scales of cambi need .* not 200x200"),
        ("metrics=cambi encode-width=160 encode-height=90", flat("I420", 320, 240), "not 160x90"),
        ("metrics=cambi encode-width=320", flat("I420", 320, 240), "and encode-height"),
        ("metrics=vmaf", flat("RGB", 320, 240), "vmaf needs YUV or grey"),
        ("metrics=vmaf vmaf-model=vmaf_v1.0.16_3d0h", flat("GRAY8", 320, 240), "needs YUV and not"),
        ("metrics=vmaf vmaf-model=vmaf_v1.0.16_5d0h", flat("I420", 320, 180), "need chroma of"),
        ("metrics=vmaf roi=0,0,99,99", flat("I420", 320, 240), "take no roi and no mask"),
        ("metrics=psnr+ms-ssim roi-type=face", flat("I420", 320, 240), "take no roi and no mask"),
    ],
)
def test_refusals(settings, frame, message):
    with pytest.raises(gst.PipelineError, match=message):
        our_scores(settings, [frame], [frame])


def test_mask_is_refused():
    line = "{main} ! cudaqualityindex name=it metrics=cambi ! fakesink {mask} ! it.mask"
    with pytest.raises(gst.PipelineError, match="take no roi and no mask"):
        play(line, main=[flat("I420", 320, 240)], mask=[flat("GRAY8", 8, 8)])
