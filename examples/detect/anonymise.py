"""Pixelates the people in a video, and keeps its sound."""

import argparse
import contextlib
import os
import sys
import warnings
from pathlib import Path

from tqdm import tqdm

import detector
from cudavision import Pipeline, PipelineError, PipelineWarning

MUXERS = {".mp4": "mp4mux", ".mov": "qtmux", ".mkv": "matroskamux"}
ENCODERS = {"x264enc": "video/x-raw", "nvh264enc": "video/x-raw(memory:CUDAMemory)"}

# The first three filters make any film upright, progressive and SDR, as the network expects.
PICTURE = """filesrc name=picture ! decodebin ! cudadeinterlace ! cudatonemap !
    cudaflip video-direction=auto ! cudatap name=look !
    cudapixelate name=cover roi-margin=0.1 ! {draw} cudacvtcolor !
    {caps},format=NV12,colorimetry=bt709 ! {encoder} ! h264parse !
    {muxer} name=mux ! filesink name=output"""
SOUND = "filesrc name=sound ! parsebin ! queue ! mux.audio_0"

# Lines that try the first packets of the sound, and fail if there are none.
DECODE_SOUND = "decodebin caps=audio/x-raw expose-all-streams=false ! identity eos-after=3 !"
STORE_SOUND = "parsebin ! identity eos-after=3 ! mux.audio_0 {muxer} name=mux !"
SECONDS_FOR_A_TRIAL = 30


def succeeds(trial: str, video: Path) -> bool:
    pipeline = Pipeline(f"filesrc name=video ! {trial} filesink name=nowhere")
    pipeline.set("video", location=video)
    pipeline.set("nowhere", location=os.devnull)
    with warnings.catch_warnings(), contextlib.closing(pipeline):
        warnings.simplefilter("ignore", PipelineWarning)
        try:
            pipeline.wait(timeout=SECONDS_FOR_A_TRIAL)
        except (PipelineError, TimeoutError):
            return False
    return True


def build_pipeline(arguments: argparse.Namespace) -> Pipeline:
    """Names are set as properties, so they never pass through the line's parser."""
    muxer = MUXERS[arguments.output.suffix.lower()]
    draw = "cudadraw !" if arguments.draw else ""
    encoder = arguments.encoder
    line = PICTURE.format(draw=draw, caps=ENCODERS[encoder], encoder=encoder, muxer=muxer)
    has_sound = succeeds(DECODE_SOUND, arguments.video)
    if not has_sound:
        print("Found no sound that GStreamer can decode, so none is kept.", file=sys.stderr)
    elif not succeeds(STORE_SOUND.format(muxer=muxer), arguments.video):
        raise ValueError(f"a {arguments.output.suffix} file cannot hold this sound; write an .mkv")

    pipeline = Pipeline(f"{SOUND} {line}" if has_sound else line)
    pipeline.set("picture", location=arguments.video)
    pipeline.set("output", location=arguments.output)
    pipeline.set("cover", roi_type=",".join(arguments.cover), block_size=arguments.block_size)
    if has_sound:
        pipeline.set("sound", location=arguments.video)
    return pipeline


def anonymise(pipeline: Pipeline, network: detector.Network) -> None:
    with pipeline, tqdm(unit="s", unit_scale=True, desc="Video done") as progress:
        for frame in pipeline.tap("look"):
            [found] = detector.detect(network, [frame])
            frame.add_regions(found.corners, labels=found.labels, scores=found.scores)
            progress.total = (pipeline.duration or 0) / 1e9
            end = ((frame.position or 0) + (frame.duration or 0)) / 1e9
            progress.update(min(end, progress.total or end) - progress.n)
        progress.total = progress.n  # the sound may be longer


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("output", type=Path, help=f"ends in {', '.join(MUXERS)}")
    parser.add_argument("--cover", nargs="+", default=["person"], metavar="LABEL", help="(person)")
    parser.add_argument("--block-size", type=int, default=16, help="in pixels (16)")
    parser.add_argument("--draw", action="store_true", help="also outline all that was found")
    parser.add_argument("--encoder", choices=ENCODERS, default="x264enc")
    detector.add_arguments(parser, threshold=0.3)
    arguments = parser.parse_args(words)
    if not arguments.video.is_file():
        parser.error(f"there is no file {arguments.video}")
    if arguments.output.suffix.lower() not in MUXERS:
        parser.error(f"expected an output that ends in {', '.join(MUXERS)}")
    if arguments.output.exists() and arguments.output.samefile(arguments.video):
        parser.error("the output would overwrite the video")
    return arguments


def main(words: list[str]) -> str | None:
    arguments = parse_arguments(words)
    try:
        pipeline = build_pipeline(arguments)
        network = detector.load_network(arguments.model, arguments.threshold)
        if unknown := set(arguments.cover) - network.labels:
            return f"the model cannot find {sorted(unknown)}, only {sorted(network.labels)}"
        anonymise(pipeline, network)
    except (OSError, PipelineError, ValueError) as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
