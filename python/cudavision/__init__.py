"""Runs GStreamer pipelines with the elements of gst-cudavision, and trades frames as tensors."""

from . import ops
from ._frame import Frame, Plane, Report, from_sample
from ._native import PipelineError
from ._pipeline import Pipeline
from ._playback import PipelineWarning
from ._plugin import init
from ._regions import Region
from ._sources import Sources

__all__ = [
    "Frame",
    "Pipeline",
    "PipelineError",
    "PipelineWarning",
    "Plane",
    "Region",
    "Report",
    "Sources",
    "from_sample",
    "init",
    "ops",
]
