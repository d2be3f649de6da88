"""Compares many streams that reach PyTorch as batches with decoding them alone.

Usage: streams.py CLIP, for an MP4 file of H.264 with some hundreds of frames.
"""

import argparse
import contextlib
import importlib
import json
import math
import time

import cudavision
from cudavision import ops

# A Sources decodes this far ahead, so both measurements get the same head start.
FRAMES_AHEAD = 4
# The last batches are not timed, since their decoders are being destroyed by then.
LAST_BATCHES = 16
DECODER = "nvh264dec ! video/x-raw(memory:CUDAMemory)"


def batch_times(line: str, streams: int) -> list[float]:
    """When each batch was ready on the GPU. The first comes once all decoders have started."""
    torch = importlib.import_module("torch")
    stream, times = torch.cuda.current_stream(), []
    with cudavision.Sources({str(n): line for n in range(streams)}, timeout=math.inf) as sources:
        for frames in sources:
            batch = torch.from_dlpack(
                ops.tensor(list(frames.values()), width=640, height=640, depth="f16")
            )
            stream.synchronize()
            times.append(time.perf_counter())
            assert batch.shape == (streams, 3, 640, 640), sources.errors
    assert len(times) > 2 * LAST_BATCHES, sources.errors or "the clip is too short"
    return times


def seconds_to_decode(line: str, streams: int) -> float:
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
        return time.perf_counter() - start


def measure(clip: str, streams: int, decoder: str) -> dict[str, float]:
    """In frames a second."""
    line = f'filesrc location="{clip}" ! qtdemux ! h264parse ! {decoder}'
    times = batch_times(line, streams)
    timed = times[:-LAST_BATCHES]
    batched = streams * (len(timed) - 1) / (timed[-1] - timed[0])
    alone = streams * (len(times) - 1 - FRAMES_AHEAD) / seconds_to_decode(line, streams)
    return {"streams": streams, "decoding": alone, "batches": batched, "share": batched / alone}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip")
    parser.add_argument("--streams", type=int, default=32)
    parser.add_argument("--decoder", default=DECODER)
    print(json.dumps(measure(**vars(parser.parse_args()))))
