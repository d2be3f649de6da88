"""Counts the objects in front of several cameras, with one batch for them all.

It prints a line of JSON for each frame, until all files have ended or Ctrl-C is pressed.
"""

import argparse
import contextlib
import json
import sys
import urllib.parse
from collections import Counter
from pathlib import Path

import detector
from cudavision import Frame, Pipeline, PipelineError, Sources

SNAPSHOT = "appsrc name=in ! cudadraw ! cudacvtcolor format=I420 ! jpegenc ! filesink name=file"


def line_for(source: str) -> str:
    """As a URI, the name has nothing left that the line's parser would act on."""
    uri = source if "://" in source else Path(source).absolute().as_uri()
    escaped = urllib.parse.quote(uri, safe="%/:=&?#+$,;@[]")
    return f'uridecodebin uri="{escaped}" ! cudatonemap'


def watch(sources: Sources, network: detector.Network, latest: dict[str, Frame]) -> None:
    for frames in sources:
        all_found = detector.detect(network, list(frames.values()))
        for (camera, frame), found in zip(frames.items(), all_found, strict=True):
            frame.add_regions(found.corners, labels=found.labels, scores=found.scores)
            latest[camera] = frame
            seconds = None if frame.position is None else frame.position / 1e9
            row = {"camera": camera, "seconds": seconds, "counts": Counter(found.labels)}
            print(json.dumps(row), flush=True)


def save_snapshot(frame: Frame, path: Path) -> None:
    pipeline = Pipeline(SNAPSHOT)
    pipeline.set("file", location=path)
    with pipeline:
        pipeline.push("in", frame)


def main(words: list[str]) -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", help="such as rtsp://... or a file's name")
    parser.add_argument("--snapshots", type=Path, help="a folder for each camera's last picture")
    detector.add_arguments(parser, threshold=0.8)
    arguments = parser.parse_args(words)

    # Cameras go by number, since an address may hold a password.
    lines = {f"camera{n}": line_for(source) for n, source in enumerate(arguments.sources, 1)}
    latest: dict[str, Frame] = {}
    try:
        if arguments.snapshots:
            arguments.snapshots.mkdir(parents=True, exist_ok=True)
        network = detector.load_network(arguments.model, arguments.threshold)
        sources = Sources(lines)
        with contextlib.suppress(KeyboardInterrupt), sources:
            watch(sources, network, latest)
        for camera, frame in latest.items() if arguments.snapshots else ():
            save_snapshot(frame, arguments.snapshots / f"{camera}.jpg")
    except (OSError, PipelineError) as error:
        return str(error)
    return f"could not read {', '.join(sources.errors)}" if sources.errors else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
