"""Runs the examples of the manual, with NumPy in the place of PyTorch."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from cudavision import Pipeline
from pictures import host

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_examples_run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(from_dlpack=host))
    with Pipeline(
        "videotestsrc pattern=ball num-buffers=12 ! video/x-raw,format=I420,width=128,height=96 ! "
        "jpegenc quality=100 ! qtmux ! filesink location=in.mp4"
    ) as pipeline:
        pipeline.wait()

    names = {"network": lambda picture: picture[0] / picture.max().astype("f4")}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(example, names)
    assert names["tensor"].shape == (3, 640, 640)
    assert names["tensor"].max() == pytest.approx(1, abs=0.02)
    assert len(names["brightness"]) == 12
    assert names["middle"].position == 200_000_000
    assert (names["cutout"] == 255).sum() == pytest.approx(3.14 * 20**2, rel=0.2)
