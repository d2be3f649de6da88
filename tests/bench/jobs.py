"""Times whole jobs from a file, in frames a second, beside decoding it alone."""

import contextlib
import importlib
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudavision
import gst
from cudavision import ops
from peers import cvcuda, installed, torch

STREAMS = 1, 8
FRAMES = 600  # of each stream, at least
SIDE = 640
RUNGS = (1280, 720), (854, 480), (640, 360)
CUDA = "video/x-raw(memory:CUDAMemory)"
# A Sources decodes this far ahead, so all measurements get the same head start.
FRAMES_AHEAD = 4
# The first batches warm the libraries up. By the last, decoders are being destroyed.
UNTIMED_BATCHES = 16

Preprocess = Callable[[list[cudavision.Frame]], Any]


def decoding(path: Path) -> str:
    return f'filesrc location="{path}" ! h264parse ! nvh264dec ! {CUDA}'


def lengthen(clip: Path, path: Path) -> int:
    """Writes the clip's H.264 to `path` as often as it takes, and returns the count of frames."""
    line = f'filesrc location="{clip}" ! parsebin ! h264parse config-interval=-1 ! '
    line += f'video/x-h264,stream-format=byte-stream ! filesink location="{path}"'
    with cudavision.Pipeline(line) as pipeline:
        pipeline.wait()
    with cudavision.Pipeline(decoding(path)) as pipeline:
        frames = sum(1 for _ in pipeline)
    copies = math.ceil(FRAMES / frames)
    path.write_bytes(path.read_bytes() * copies)
    return frames * copies


def rate_of_line(line: str, streams: int, frames: int) -> float:
    """Each decoder starts and waits behind a full appsink. Then all sinks drop their frames."""
    line += f" ! appsink name=sink sync=false wait-on-eos=false max-buffers={FRAMES_AHEAD}"
    with contextlib.ExitStack() as stack:
        pipelines = [stack.enter_context(cudavision.Pipeline(line)) for _ in range(streams)]
        for pipeline in pipelines:
            pipeline.pull(timeout=60)
        start = time.perf_counter()
        for pipeline in pipelines:
            pipeline.set("sink", drop=True)
        for pipeline in pipelines:
            pipeline.wait()
        return streams * (frames - 1 - FRAMES_AHEAD) / (time.perf_counter() - start)


def ladder(source: str, scaler: str) -> str:
    rungs = (
        f"t. ! queue ! {scaler} ! {CUDA},width={width},height={height} ! fakesink async=false"
        for width, height in RUNGS
    )
    return f"{source} ! tee name=t {' '.join(rungs)} t."


def rate_of_batches(line: str, streams: int, preprocess: Preprocess) -> float:
    stream, times = torch.cuda.current_stream(), []
    with cudavision.Sources({str(n): line for n in range(streams)}, timeout=math.inf) as sources:
        for frames in sources:
            batch = preprocess(list(frames.values()))
            stream.synchronize()
            times.append(time.perf_counter())
            assert batch.shape == (streams, 3, SIDE, SIDE), sources.errors
    timed = times[UNTIMED_BATCHES:-UNTIMED_BATCHES]
    return streams * (len(timed) - 1) / (timed[-1] - timed[0])


def by_ops(frames: list[cudavision.Frame]) -> Any:
    return torch.from_dlpack(ops.tensor(frames, width=SIDE, height=SIDE))


def planes_of(frames: list[cudavision.Frame]) -> list[list[Any]]:
    return [[torch.from_dlpack(plane) for plane in frame.planes] for frame in frames]


def by_cvcuda(frames: list[cudavision.Frame]) -> Any:
    """Its fastest way, which does not antialias."""
    count, width, height = len(frames), frames[0].width, frames[0].height
    stream = cvcuda.as_stream(torch.cuda.current_stream())
    rows = [plane.reshape(-1, width) for planes in planes_of(frames) for plane in planes]
    nv12 = cvcuda.as_tensor(torch.cat(rows).view(count, height * 3 // 2, width, 1), "NHWC")
    code, spec = cvcuda.ColorConversion.YUV2RGB_NV12, cvcuda.ColorSpec.BT709
    batch = torch.empty((count, 3, SIDE, SIDE), device="cuda")
    cvcuda.resize_crop_convert_reformat_into(
        cvcuda.as_tensor(batch, "NCHW"),
        cvcuda.advcvtcolor(nv12, code, spec, stream=stream),
        (SIDE, SIDE),
        cvcuda.Interp.LINEAR,
        (0, 0),
        scale=1 / 255,
        stream=stream,
    )
    return batch


def by_torchvision(frames: list[cudavision.Frame]) -> Any:
    """It has no call for NV12, so this resizes each plane and then applies BT.709's matrix."""
    resize = importlib.import_module("torchvision.transforms.v2.functional").resize
    lumas, chromas = zip(*planes_of(frames), strict=True)
    luma = torch.stack(lumas).view(len(frames), 1, frames[0].height, -1)
    y = (resize(luma.float(), [SIDE, SIDE])[:, 0] - 16) / 219
    chroma = resize(torch.stack(chromas).permute(0, 3, 1, 2).float(), [SIDE, SIDE])
    u, v = ((chroma - 128) / 224).unbind(1)
    return torch.stack([y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u], 1).clamp(0, 1)


def measure(clip: Path) -> dict[str, list[float]]:
    """For each job, its rate with each number of STREAMS. Peers count if they are installed."""
    with tempfile.NamedTemporaryFile(suffix=".h264") as file:
        frames, source = lengthen(clip, Path(file.name)), decoding(Path(file.name))
        lines = {
            "Decoding alone": source,
            "Ladder by `cudaresize`, Lanczos": ladder(source, "cudaresize method=lanczos"),
            "Ladder by `cudaresize`, bilinear": ladder(source, "cudaresize"),
        }
        if gst.has_element("cudaconvertscale"):
            lines["Ladder by `cudaconvertscale`, bilinear"] = ladder(source, "cudaconvertscale")
        ways = [
            ("Tensors by `ops.tensor`", by_ops, torch),
            ("Tensors by CV-CUDA", by_cvcuda, torch and cvcuda),
            ("Tensors by torchvision", by_torchvision, installed("torchvision")),
        ]
        return {
            name: [rate_of_line(line, streams, frames) for streams in STREAMS]
            for name, line in lines.items()
        } | {
            name: [rate_of_batches(source, streams, way) for streams in STREAMS]
            for name, way, available in ways
            if available
        }
