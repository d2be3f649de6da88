"""Times cudagraphcut at 1080p, from a resident frame's entering the element to its leaving."""

import argparse
import statistics
import time
from pathlib import Path

import cv2
import numpy as np

import gst
import report
from grabcut_graph import Array, networks

WIDTH, HEIGHT = 1920, 1080
SIZE = f"width={WIDTH},height={HEIGHT},framerate=25/1"
CLIP = Path(__file__).parents[2] / "media/cockatoo.mp4"
MIDDLE = 192, 108, 1536, 864
MASK_SIDE = 256
REPEATS = 9
SOLVING_SECONDS = 0.2

# cudastats waits for the upload, which is then not counted.
ON_GPU = (
    "cudavisionupload ! cudastats ! cudagraphcut name=it backend=cuda {} ! "
    "video/x-raw(memory:CUDAMemory) ! fakesink"
)
ON_CPU = "cudagraphcut name=it backend=cpu {} ! fakesink"
VIDEO = f'appsrc name=main caps="video/x-raw,format=I420,{SIZE}"'
MASK = f"video/x-raw,format=GRAY8,width={MASK_SIDE},height={MASK_SIDE},framerate=25/1"
SEEDS = f'appsrc name=seeds caps="{MASK}" ! it.seeds'
APPSINK = "appsink name=sink sync=false wait-on-eos=false"

# Milliseconds on an H200, at most, for the bundled clip. The CPU's are those of Boost's
# Boykov-Kolmogorov on one core of that host.
TARGETS = {
    "One cut, 4 neighbours": 4.5,
    "One cut, 8 neighbours": 7.5,
    "One cut on the CPU, 4 neighbours": 1556,
    "One cut on the CPU, 8 neighbours": 6745,
    "`grabcut`, the first frame": 50,
    "`grabcut`, the mean of later frames": 10,
    f"`refine` from a {MASK_SIDE}x{MASK_SIDE} mask, the mean": 4,
    "Stopping a long solve": 100,
    "Stopping a long solve on the CPU": 100,
}


def read_pictures(path: Path) -> list[Array]:
    clip, pictures = cv2.VideoCapture(str(path)), []
    while clip.grab():
        pictures.append(cv2.resize(clip.retrieve()[1], (WIDTH, HEIGHT)))
    if not pictures:
        raise SystemExit(f"{path}: expected a clip or a picture")
    return pictures


def milliseconds(line: str, **inputs: list[bytes]) -> list[float]:
    """For each frame."""
    entered: list[float] = []
    left: list[float] = []
    with gst.Pipeline(line) as pipeline:
        pipeline.watch("it", "sink", lambda: entered.append(time.perf_counter()))
        pipeline.watch("it", "src", lambda: left.append(time.perf_counter()))
        for name, frames in inputs.items():
            pipeline.feed(name, frames)
        pipeline.wait()
    return [1000 * (end - start) for start, end in zip(entered, left, strict=True)]


def time_cut(network: bytes, neighbours: int, chain: str, repeats: int) -> float:
    caps = f"video/x-mat,depth=s32,channels={neighbours + 1},layout=planar,{SIZE}"
    line = f'appsrc name=main caps="{caps}" ! {chain.format("mode=network")}'
    return statistics.median(milliseconds(line, main=[network] * repeats))


def soft_masks(frames: list[bytes], roi: str) -> list[bytes]:
    """What grabcut finds, made as small and soft as a neural network's mask."""
    line = f"{VIDEO} ! cudagraphcut {roi} ! cudagaussian sigma=8 ! {APPSINK}"
    with gst.Pipeline(line) as pipeline:
        pipeline.feed("main", frames)
        pipeline.wait()
        masks = (
            np.frombuffer(data, np.uint8).reshape(HEIGHT, WIDTH)
            for _, data in pipeline.samples("sink")
        )
        return [cv2.resize(mask, (MASK_SIDE, MASK_SIDE)).tobytes() for mask in masks]


def time_stop(frame: bytes, chain: str) -> float:
    with gst.Pipeline(f"{VIDEO} ! {chain.format('iterations=1000')}") as pipeline:
        pipeline.feed("main", [frame])
        time.sleep(SOLVING_SECONDS * (5 if chain == ON_CPU else 1))
        start = time.perf_counter()
    return 1000 * (time.perf_counter() - start)


def measure(clip: Path = CLIP, box: tuple[int, ...] = MIDDLE) -> list[report.Figures]:
    pictures = read_pictures(clip)
    frames = [cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes() for picture in pictures]
    frames *= 1 + REPEATS // len(frames)
    graphs = networks(pictures[0], box).items()
    roi = "roi=" + ",".join(map(str, box))

    # An idle element holds the CUDA context, so that no row pays for making or ending it.
    with gst.Pipeline(f"{VIDEO} ! {ON_GPU.format('')}"):
        seeds = soft_masks(frames, roi)
        first, *later = milliseconds(f"{VIDEO} ! {ON_GPU.format(roi)}", main=frames)
        _, *refined = milliseconds(
            f"{VIDEO} ! {ON_GPU.format('mode=refine')} {SEEDS}", seeds=seeds, main=frames
        )
        figures = [
            *(time_cut(graph, neighbours, ON_GPU, REPEATS) for neighbours, graph in graphs),
            *(time_cut(graph, neighbours, ON_CPU, 1) for neighbours, graph in graphs),
            first,
            statistics.mean(later),
            statistics.mean(refined),
            time_stop(frames[0], ON_GPU),
            time_stop(frames[0], ON_CPU),
        ]
    return [
        {"name": name, "ours": ours, "target": target}
        for (name, target), ours in zip(TARGETS.items(), figures, strict=True)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", nargs="?", type=Path, default=CLIP, help="or a picture")
    parser.add_argument("box", nargs="*", type=int, default=MIDDLE, help="x y w h, at 1080p")
    options = parser.parse_args()
    print(report.segmentation_table(measure(options.clip, tuple(options.box))))
