"""Runs the manual's detector in the loop, and its examples of ops."""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gst
from cudavision import Pipeline
from pictures import host, noise
from programs import load

ROOT = Path(__file__).parents[2]
STREET, FRAMES, LUMA_BYTES = ROOT / "media/street.mp4", 100, 768 * 576
ENCODER = "videoconvert ! x264enc ! mp4mux"

# The lawn of the street, in the letterboxed item and in the frame.
IN_ITEM, IN_FRAME = [80, 400, 240, 520], (96, 384, 288, 528)


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_the_loop(encoder, detect):
    Path("in.mp4").symlink_to(STREET)
    names = {"detect": detect}
    example = examples("detections.md")[0]
    assert ENCODER in example
    exec(example.replace(ENCODER, encoder), names)
    assert (names["batch"].batch, np.asarray(names["crops"]).shape) == (1, (1, 3, 224, 224))

    with Pipeline("filesrc location=out.mp4 ! decodebin ! cudacvtcolor format=RGB") as frames:
        pictures = [np.array(frame) for frame in frames]
    assert len(pictures) == FRAMES
    x0, y0, x1, y1 = IN_FRAME
    for picture in pictures:
        blocks = picture[y0 + 16 : y1 - 16, x0 + 16 : x1 - 16].reshape(7, 16, 10, 16, 3)
        assert blocks.std(axis=(1, 3)).mean() < 1.5, "the box is pixelated"
        outline, inside = (picture[y0 + 16 : y1, x].mean(axis=0) for x in (x0, x0 + 8))
        assert np.abs(outline - inside).max() > 40, "and outlined"


def test_the_loop(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(from_dlpack=host))
    encoder = ENCODER if gst.has_element("x264enc") else "videoconvert ! jpegenc ! qtmux"
    run_the_loop(encoder, lambda tensor: ([IN_ITEM], ["person"], [0.9]))


@pytest.mark.parametrize("backend", ["cuda"], indirect=True)
def test_no_frame_is_copied_to_the_host(monkeypatch, tmp_path):
    """PyTorch's profiler sees all copies of the process, the codecs' too."""
    monkeypatch.chdir(tmp_path)
    torch = load("torch")
    profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    seen = []

    def detect(tensor):
        seen.append(tensor.device.type)
        if len(seen) in (10, FRAMES):
            profile.start() if len(seen) == 10 else profile.stop()
        return tensor.new_tensor([IN_ITEM]), ["person"], tensor.mean().reshape(1)

    run_the_loop("nvjpegenc ! qtmux", detect)
    profile.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    copies = [
        (one["name"], one["args"]["bytes"]) for one in events if one.get("cat") == "gpu_memcpy"
    ]
    assert set(seen) == {"cuda"}
    # What does come is the JPEG picture and the boxes.
    assert 0 < max(size for name, size in copies if "DtoH" in name) < LUMA_BYTES / 2


def test_the_examples_of_ops(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(from_dlpack=host))
    names = {"picture": noise((240, 320, 3))}
    for example in examples("ops.md"):
        exec(example, names)
    assert 8 < names["score"] < 14
    assert names["tensor"].shape == (48, 64, 3)
    assert names["corners"] == [(0, 0, 160, 120)]
    assert np.asarray(names["crops"]).shape == (1, 3, 224, 224)
    halfway = (names["picture"].astype(float) + np.asarray(names["blurred"])) / 2
    np.testing.assert_allclose(names["mean"], halfway, atol=0.5)
