"""An Operation whose reports wait for later frames, and the summary of them."""

import numpy as np
import pytest

from cudavision import ops

LEVELS = [100, 105, 108, 115]
NOISE = np.random.default_rng(0).integers(0, 60, (96, 128), np.uint8)


def test_reports_come_a_frame_late():
    scorer = ops.Operation("qualityindex", metrics="vmaf+psnr")
    pairs = [(NOISE // (n + 2) + level, NOISE + level) for n, level in enumerate(LEVELS)]

    first, *reports = [scorer(frame, reference=source) for frame, source in pairs]
    summary = scorer.finish()
    reports += summary["last-reports"]

    assert first is None
    assert [report["vmaf-motion2"] for report in reports] == pytest.approx([0, 3, 3, 7])
    for report, (frame, source) in zip(reports, pairs, strict=True):
        alone = ops.qualityindex(frame, reference=source, metrics="vmaf+psnr")
        assert (alone["psnr"], alone["vmaf-adm2"]) == (report["psnr"], report["vmaf-adm2"])
        assert alone["vmaf-motion2"] == 0

    vmaf, mse = (np.array([report[name] for report in reports]) for name in ("vmaf", "mse"))
    assert summary["frames"] == len(LEVELS)
    assert summary["vmaf-mean"] == pytest.approx(vmaf.mean())
    assert summary["vmaf-harmonic-mean"] == pytest.approx(1 / np.mean(1 / (vmaf + 1)) - 1)
    assert [summary["vmaf-p1"], summary["vmaf-p5"]] == pytest.approx(np.percentile(vmaf, [1, 5]))
    assert [summary["mse-p99"], summary["mse-p95"]] == pytest.approx(np.percentile(mse, [99, 95]))
    assert summary["vmaf-worst-frame"] == vmaf.argmin()


def test_refused_frame_takes_no_place():
    scorer = ops.Operation("qualityindex", metrics="vmaf")
    scorer(NOISE, reference=NOISE)

    with pytest.raises(ValueError, match="reference"):
        scorer(NOISE, reference=NOISE[:80])
    with pytest.raises(ValueError, match="one frame at a time"):
        scorer(NOISE[None, ..., None], reference=NOISE)

    assert scorer(NOISE + 4, reference=NOISE + 4)["vmaf-motion2"] == 0
    assert scorer.finish()["last-reports"][0]["vmaf-motion2"] == pytest.approx(4)
