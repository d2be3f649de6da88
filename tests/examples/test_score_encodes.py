"""The Ray example, on a local Ray that can reach nothing but itself."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

import gst
import libvmaf
import score_encodes
from backends import GPU_DEMANDED

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples/cluster"
FRAMES = 5
SOURCE = "the source.mkv"
AWKWARD = '=1+1 "it\'s" ! fakesink; $x_{$,.mkv'
UNSHARE = "unshare", "--net", "--map-root-user"


@pytest.fixture
def on_cluster():
    """Runs a Python program beside the cluster."""
    if subprocess.run([*UNSHARE, "true"]).returncode and not GPU_DEMANDED:
        pytest.skip("this user may not make a network namespace")
    # Ray puts sockets here, whose paths must be short.
    with tempfile.TemporaryDirectory() as home:
        # Without this file, Ray asks the clouds' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Loopback alone, on Linux too.
            "PYTHONPATH": f"{EXAMPLE}:{os.environ['PYTHONPATH']}",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        start = *UNSHARE, sys.executable, HERE / "local_ray.py"
        with subprocess.Popen(start, env=variables, **pipes) as cluster:
            variables["RAY_ADDRESS"] = cluster.stdout.readline().strip()
            assert variables["RAY_ADDRESS"].startswith("127.0.0.1:")
            enter = (
                "nsenter",
                f"--target={cluster.pid}",
                "--net",
                "--user",
                "--preserve-credentials",
            )
            yield lambda *words: subprocess.run(
                [*enter, sys.executable, *words],
                env=variables,
                capture_output=True,
                text=True,
                timeout=300,
            )


def encode(path, quality, frames=FRAMES, size="width=192,height=144"):
    """Writes a clip, and returns its luma as it decodes."""
    line = f"""videotestsrc num-buffers={frames} pattern=pinwheel horizontal-speed=8 !
        video/x-raw,format=I420,width=192,height=144,framerate=10/1 ! videoscale !
        video/x-raw,{size} ! jpegenc quality={quality} ! tee name=t
        t. ! queue ! matroskamux ! filesink location=new.mkv
        t. ! queue ! jpegdec ! appsink name=sink sync=false wait-on-eos=false"""
    with gst.Pipeline(line) as pipeline:
        pipeline.wait()
        lumas = [np.frombuffer(data, np.uint8)[: 192 * 144] for _, data in pipeline.samples("sink")]
    Path("new.mkv").rename(path)
    return lumas


def read_table():
    rows = {}
    with open("out/scores.csv", newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            assert row["source"] == SOURCE
            rows.setdefault(row["encode"], []).append(row)
    return rows


def read_tries():
    tries = [json.loads(line) for line in Path("tries.log").read_text().splitlines()]
    assert {share for _, share in tries} == {0.5}
    return Counter(name for name, _ in tries)


def assert_scores(rows, originals, lumas):
    assert [float(row["seconds"]) for row in rows] == [frame / 10 for frame in range(FRAMES)]
    expected = [cv2.PSNR(a, b) for a, b in zip(originals, lumas, strict=True)]
    assert [float(row["psnr"]) for row in rows] == pytest.approx(expected, abs=0.05)
    assert all(0.5 < float(row["ssim"]) < 1 and not row["error"] for row in rows)
    expected = libvmaf.scores(
        *([[luma.reshape(144, 192)] for luma in clip] for clip in (lumas, originals)),
        model="vmaf_v0.6.1",
    )
    assert [float(row["vmaf"]) for row in rows] == pytest.approx(
        [frame["vmaf"] for frame in expected], abs=0.05
    )


def test_run_and_rerun(on_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips = tmp_path / "my clips"
    clips.mkdir()
    originals = encode(clips / SOURCE, 95)
    awkward = encode(clips / AWKWARD, 20)
    crash = encode(clips / "crash.mkv", 60)
    encode(clips / "small.mkv", 95, size="width=96,height=72")
    encode(clips / "short.mkv", 60, frames=3)
    (clips / "broken.mkv").write_bytes(np.random.default_rng(0).bytes(5000))
    names = [AWKWARD, "crash.mkv", "small.mkv", "short.mkv", "broken.mkv", "missing.mkv"]
    with open(clips / "pairs.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([("Source", "Encode"), *((SOURCE, name) for name in names)])
    command = HERE / "watched_run.py", "my clips/pairs.csv", "out", "--per-gpu=2", "--retries=1"

    first = on_cluster(*command)
    assert (first.returncode, "6/6" in first.stderr) == (1, True), first.stderr
    assert read_tries() == Counter([*names[:5], "crash.mkv", "short.mkv", "broken.mkv"])
    table = read_table()
    assert list(table) == [f"'{AWKWARD}", *names[1:]]
    assert_scores(table[f"'{AWKWARD}"], originals, awkward)
    assert_scores(table["crash.mkv"], originals, crash)
    assert [15 < float(row["psnr"]) < 35 for row in table["small.mkv"]] == [True] * FRAMES
    for name, reason in zip(
        names[3:], ("after 3 frames", "type of stream", "No such"), strict=True
    ):
        [row] = table[name]
        assert reason in row["error"]
        assert f"{name} against {SOURCE}" in first.stderr
    plot = cv2.imread("out/scores.png")
    for colour in ((180, 119, 31), (14, 127, 255), (44, 160, 44)):
        assert (plot == colour).all(axis=2).sum() > 500

    mended = {name: encode(clips / name, 40) for name in names[2:]}
    second = on_cluster(*command)
    assert second.returncode == 0, second.stderr
    assert read_tries() == Counter(names[2:])
    assert read_table()["crash.mkv"] == table["crash.mkv"]
    for name, lumas in mended.items():
        assert_scores(read_table()[name], originals, lumas)


def test_frames_too_small_for_vmaf_get_the_other_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode("tiny.mkv", 60, size="width=12,height=12")
    scores = score_encodes.score(Path("tiny.mkv"), Path("tiny.mkv"))
    assert (scores["psnr"], scores["ssim"]) == ([np.inf] * FRAMES, pytest.approx([1] * FRAMES))
    assert np.isnan(scores["vmaf"]).all()
