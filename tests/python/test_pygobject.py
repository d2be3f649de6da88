"""Samples from pipelines that PyGObject runs."""

import subprocess

import pytest

import cudavision
from pictures import counter

# PyGObject comes with the distribution's Python, which the stable ABI lets load our extension.
PYTHON = "/usr/bin/python3"

SCRIPT = """
import sys, gi, cudavision
gi.require_version("Gst", "1.0")
from gi.repository import Gst

cudavision.init()
Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1] + " ! cudastats name=stats ! appsink name=sink")
sink = pipeline.get_by_name("sink")
sink.props.caps = Gst.Caps.from_string("video/x-raw(memory:CUDAMemory); video/x-raw")
pipeline.set_state(Gst.State.PLAYING)
frames = [cudavision.from_sample(sink.emit("pull-sample")) for _ in range(3)]
pipeline.set_state(Gst.State.NULL)

with cudavision.Pipeline("appsrc name=in ! cudastats name=again") as other:
    for frame in frames:
        other.push("in", frame)
        print(frame.__dlpack_device__()[0], frame.timestamp // frame.duration,
              frame.reports["stats"]["mean"], other.pull().reports["again"]["mean"])
try:
    cudavision.from_sample(Gst.Sample.new(None, None, None, None))
except ValueError as error:
    print(error)
"""


def test_a_sample_becomes_a_frame(backend, monkeypatch):
    monkeypatch.delenv("GST_PLUGIN_PATH", raising=False)
    monkeypatch.delenv("GST_REGISTRY", raising=False)
    command = [PYTHON, "-c", SCRIPT, counter(3)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    device = 2 if backend == "cuda" else 1
    assert result.stdout.splitlines() == [
        *(f"{device} {n} {n + 1}.0 {n + 1}.0" for n in range(3)),
        "expected a sample with a buffer and caps",
    ], result.stderr


TAP_SCRIPT = """
import sys, gi, cudavision
gi.require_version("Gst", "1.0")
from gi.repository import Gst

cudavision.init()
Gst.init(None)
pipeline = Gst.parse_launch(sys.argv[1] + " ! cudatap name=tap ! appsink name=sink")
kind = Gst.Caps.from_string("timestamp/x-test")
mark = lambda tap, buffer: buffer.add_reference_timestamp_meta(kind, 7, 0)
pipeline.get_by_name("tap").connect("frame", mark)
pipeline.set_state(Gst.State.PLAYING)
sample = pipeline.get_by_name("sink").emit("pull-sample")
print(sample.get_buffer().get_reference_timestamp_meta(kind).timestamp)
pipeline.set_state(Gst.State.NULL)
"""


def test_a_tap_gives_writable_buffers():
    command = [PYTHON, "-c", TAP_SCRIPT, counter(3)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout == "7\n", result.stderr


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="expected a Gst.Sample, not int"):
        cudavision.from_sample(1)
