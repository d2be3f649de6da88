"""Times the host's share of calls of cudavision.ops on tiny inputs, in microseconds."""

import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import cudavision
import pipelines
from cudavision import ops

CALLS = 2000
RUNS = 7


def per_call(function: Callable[[Any], object], argument: object) -> float:
    def run() -> float:
        start = time.perf_counter()
        for _ in range(CALLS):
            function(argument)
        return (time.perf_counter() - start) * 1e6 / CALLS

    return statistics.median(run() for _ in range(RUNS))


def measure() -> dict[str, dict[str, float]]:
    line = f"{pipelines.still(pipelines.TINY, 'RGBA')} ! cudavisionupload backend=cuda"
    with cudavision.Pipeline(line) as pipeline:
        inputs: dict[str, object] = {"A `Frame`": pipeline.pull()}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        inputs["A PyTorch tensor"] = torch.from_dlpack(inputs["A `Frame`"]).clone()
    functions: dict[str, Callable[[Any], object]] = {
        "ops.gaussian": lambda frame: ops.gaussian(frame, sigma=1),
        "ops.tensor": lambda frame: ops.tensor(frame, width=32, height=32),
    }
    return {
        kind: {name: per_call(function, argument) for name, function in functions.items()}
        for kind, argument in inputs.items()
    }
