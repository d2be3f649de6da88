"""The words, files and exit status of `cudavision score`."""

import csv
import json
import os
import pty
import signal
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import libvmaf
from clips import FRAMES, converted, planes, psnr, read, street, write
from cudavision.__main__ import main
from cudavision.scoring import _libvmaf_log, _outputs
from cudavision.scoring._scores import Scores

AWKWARD = '=1+1 "it\'s" ! fakesink; $x_{$,\n\udcff.mp4'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("source.y4m")
    write("a.mp4")


def score(*words):
    return main(["score", "source.y4m", *words])


@pytest.mark.parametrize("model", ["vmaf_v0.6.1", "vmaf_v0.6.1neg"])
def test_the_log_is_libvmafs(model):
    words = "--metrics", "vmaf,psnr,ssim,ms-ssim,cambi", "--model", model
    assert score("a.mp4", *words, "--json", "log.json") == 0
    ours = json.loads(Path("log.json").read_text())
    features = {"psnr": {}, "float_ssim": {"scale": 1}, "float_ms_ssim": {}, "cambi": {}}
    theirs = libvmaf.log(map(planes, read("a.mp4")), map(planes, street()), 8, model, features)

    assert list(ours) == list(theirs)
    assert len(ours["pooled_metrics"]) == 13
    for name, pooled in ours["pooled_metrics"].items():
        near = {"abs": 0.05 if name == "vmaf" else 0.002}
        assert pooled == pytest.approx(theirs["pooled_metrics"][name], **near), name
        for frame, expected in zip(ours["frames"], theirs["frames"], strict=True):
            assert frame["frameNum"] == expected["frameNum"]
            assert frame["metrics"][name] == pytest.approx(expected["metrics"][name], **near), name


def test_features_have_libvmafs_names():
    fields = {
        "v0": ["vmaf-adm2", "vmaf-motion2", "vmaf-vif-scale3"],
        "v1": ["vmaf-adm3", "vmaf-motion3", "vmaf-cambi", "vmaf-speed-chroma-uv"],
    }
    frames = [planes(frame) for frame in converted(street()[:1], 480, 360)]
    for model in libvmaf.MODELS.glob("*.json"):
        names = {
            _libvmaf_log.name_of(f, model.stem)
            for f in fields["v1" if "v1" in model.stem else "v0"]
        }
        assert names <= libvmaf.scores(frames, frames, model=model)[0].keys()


def test_a_ladder(capsys):
    Path("other").mkdir()
    Path("empty.mp4").touch()
    Path("log.4.empty.json").write_text("of an earlier run")
    write("other/a.mp4", converted(street()[:7], 144, 108))
    Path(AWKWARD).write_bytes(Path("a.mp4").read_bytes())
    outputs = "--json", "log.json", "--csv", "all.csv", "--plot", "plot.png"
    assert (
        score("a.mp4", "other/a.mp4", "--metrics", "psnr,ssim", AWKWARD, "empty.mp4", *outputs) == 1
    )

    out, errors = capsys.readouterr()
    titles, first, second, third, fourth = (line.split() for line in out.splitlines())
    expected = psnr(read("a.mp4"), street())
    cells = dict(zip(titles, first, strict=False))
    assert (cells["Size"], cells["Frames"]) == ("288x216", str(FRAMES))
    assert [float(cells[title]) for title in ("PSNR", "5%", "1%", "Worst", "At")] == pytest.approx(
        [np.mean(expected), *np.percentile(expected, [5, 1, 0]), np.argmin(expected) / 10],
        abs=0.006,
    )
    assert (second[:3], third[-10:]) == (["other/a.mp4", "*", "144x108"], first[-10:])
    assert fourth == ["empty.mp4", "failed"]
    assert errors.splitlines()[-1] == "error: empty.mp4: the file is empty"
    assert "warning: other/a.mp4: it has 7 frames and the source 12" in errors
    assert "\r" not in errors

    logs = sorted(Path().glob("log*"))
    assert [log.name for log in logs[:2]] == ["log.1.a.json", "log.2.a.json"]
    assert [len(json.loads(log.read_text())["frames"]) for log in logs] == [FRAMES, 7, FRAMES]
    with open("all.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["psnr"]) for row in rows[:FRAMES]] == pytest.approx(expected)
    assert rows[-2]["encode"] == "'" + AWKWARD.replace("\udcff", r"\udcff")
    assert (len(rows), rows[-1]["error"]) == (2 * FRAMES + 8, "the file is empty")
    plot = np.asarray(Image.open("plot.png").convert("RGB"), int)
    for colour in (255, 127, 14), (44, 160, 44):
        assert (abs(plot - colour).max(axis=2) < 40).sum() > 200


def test_logs_are_named_after_their_encodes():
    assert score("a.mp4", "source.y4m", "--metrics=psnr", "--json=log.json") == 0
    pooled = json.loads(Path("log.source.json").read_text())["pooled_metrics"]
    assert pooled["psnr_y"] == {"min": 60, "max": 60, "mean": 60, "harmonic_mean": 60}
    assert Path("log.a.json").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--csv nowhere/a.csv", "cannot write nowhere/a.csv: No such file"),
        ("--json .", "Is a directory"),
        ("--csv a.mp4", "also an input"),
        ("--json link", "also an input"),
        ("--csv new --json ./new", "another output"),
        ("--plot plot.doc", "ends in one of png"),
        ("--metrics vmaf,beauty", "expected some of vmaf"),
        ("--csv new --model best", "--model"),
        ("--model vmaf_v0.6.1 --metrics psnr", "needs vmaf"),
    ],
)
def test_mistakes_are_found_before_the_work(words, cause, capsys):
    os.link("source.y4m", "link")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match="2"):
        score("a.mp4", *words.split())
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_broken_source(capsys):
    assert main(["score", "missing.mp4", "a.mp4"]) == 1
    assert capsys.readouterr() == ("", "error: missing.mp4: No such file or directory\n")


def test_the_plot_of_a_film_keeps_its_one_bad_frame():
    scores = Scores()
    for frame in range(20_000):
        scores.append({"seconds": frame, "vmaf": 0 if frame == 12_345 else 90 + frame % 7})
    points = list(_outputs._outline(scores, "vmaf"))
    assert (12_345, 0) in points
    assert len(points) <= 2000


def test_progress_and_ctrl_c():
    with open("long.y4m", "wb") as file:
        file.write(b"YUV4MPEG2 W1920 H1080 F25:1\nFRAME\n")
        step = 1920 * 1080 * 3 // 2 + 6
        file.seek(4999 * step - 6, os.SEEK_CUR)  # The frames between are a hole in the file.
        file.write(b"FRAME\n".ljust(step))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    words = "score", "long.y4m", "long.y4m", "--metrics=psnr", "--csv=all.csv"
    # A shell's background jobs inherit an ignored SIGINT.
    python = "env", "--default-signal=INT", sys.executable
    with subprocess.Popen([*python, "-m", "cudavision", *words], stderr=theirs) as command:
        os.close(theirs)
        shown = b""
        while b"/5000" not in shown:
            shown += os.read(ours, 4096)
        command.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(ours, 4096)
        assert command.wait(timeout=60) == 130
    os.close(ours)
    assert b"Traceback" not in shown
    assert not Path("all.csv").exists()
