"""cudaqualityindex's MS-SSIM against libvmaf's."""

import numpy as np
import pytest

import libvmaf
from encodes import POOR_TO_NEAR_LOSSLESS, our_scores, pair, planes
from frames import VIDEO, Frame

CLIP = "street.mp4"


def luma(codec, crf, width=352, height=288, bits=8):
    """Part of the last frame of an encode, and of its source."""
    return [
        frames[-1].channels[0][100 : 100 + height, 200 : 200 + width]
        for frames in pair(CLIP, codec, crf, bits)
    ]


def as_frame(format, codes):
    height, width = codes.shape
    chroma = np.zeros((-(-height // 2), -(-width // 2)))
    return Frame(format, [np.rint(codes), chroma, chroma][: len(VIDEO[format].channels)])


def ours(format, distorted, reference):
    frames = [as_frame(format, distorted)], [as_frame(format, reference)]
    return our_scores("metrics=ms-ssim", *frames)[0]["ms-ssim"]


def check(format, distorted, reference):
    pictures = [planes([as_frame(format, codes)]) for codes in (distorted, reference)]
    [theirs] = libvmaf.scores(*pictures, VIDEO[format].bits, features={"float_ms_ssim": {}})
    assert ours(format, distorted, reference) == pytest.approx(theirs["float_ms_ssim"], abs=2e-5)


@pytest.mark.parametrize(("codec", "crf"), POOR_TO_NEAR_LOSSLESS)
def test_encodes(codec, crf):
    check("I420", *luma(codec, crf))


@pytest.mark.parametrize("format", ["P010_10LE", "I420_10LE", "P012_LE", "GRAY16_LE"])
def test_deep_samples(format):
    gain = 2 ** (VIDEO[format].bits - 10) * 0.99
    check(format, *(codes * gain for codes in luma("libx265", 34, bits=10)))


@pytest.mark.parametrize("size", [(176, 176), (177, 191), (353, 209)])
def test_small_and_odd_sizes(size):
    check("GRAY8", *luma("libx264", 45, *size))


@pytest.mark.parametrize("darkest", [0, 120, 240])
def test_nearly_flat_pictures(darkest):
    check("GRAY8", *(darkest + codes / 17 for codes in luma("libx264", 45)))


def test_black_bars():
    check("GRAY8", *(np.pad(codes, 53, constant_values=16) for codes in luma("libx264", 45)))


def test_halving_overshoots_black_and_white():
    check("GRAY8", *(255.0 * (codes > 128) for codes in luma("libx264", 23)))


def test_equal_pictures_score_1_and_a_negative_0():
    _, source = luma("libx264", 45)
    assert ours("GRAY8", source, source) == 1
    assert ours("GRAY8", 255 - source, source) == 0
