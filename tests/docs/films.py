"""The films that the cookbook transcodes, made from the sample clips with a tone as their sound."""

from pathlib import Path

import cv2
import numpy as np

import gst

SUBTITLES = "1\n00:00:00,000 --> 00:01:00,000\nThe walkers cross the square.\n\n"


def run(line: str) -> None:
    with gst.Pipeline(line) as pipeline:
        pipeline.wait()


def _samples(film: Path, chain: str) -> list[tuple[str, bytes]]:
    sink = "appsink name=sink sync=false wait-on-eos=false"
    with gst.Pipeline(f'filesrc location="{film}" ! qtdemux name=in {chain} ! {sink}') as pipeline:
        pipeline.wait()
        return list(pipeline.samples("sink"))


def frames(film: Path) -> list[tuple[str, bytes]]:
    return _samples(film, "in.video_0 ! decodebin ! videoconvert ! video/x-raw,format=BGRx")


def sound(film: Path) -> list[bytes]:
    return [packet for _, packet in _samples(film, "in.audio_0")]


def _draw_logo(path: Path) -> None:
    """A ring around a triangle, whose transparent pixels are green to show any fringe."""
    logo = np.full((256, 256, 4), (0, 255, 0, 0), np.uint8)
    cv2.circle(logo, (128, 128), 108, (255, 255, 255, 255), 24)
    cv2.fillConvexPoly(logo, np.array([(96, 68), (196, 128), (96, 188)]), (30, 60, 240, 255))
    cv2.imwrite(str(path), logo)


def furnish(folder: Path, length: int, encoder: str) -> None:
    """Reads the clips in the folder's media/, which have about so many frames."""
    # qtdemux leaves out a track that is much shorter than the film.
    tone = f"audiotestsrc num-buffers={3 * length} ! opusenc ! queue ! mux."

    def make(name: str, clip: str, chain: str, others: str = tone) -> None:
        source = f'filesrc location="{folder}/media/{clip}"'
        run(f'{source} ! {chain} ! qtmux name=mux ! filesink location="{folder / name}" {others}')

    small = "decodebin ! cudaresize method=area height=360"
    weave = "cudavisiondownload ! interlace field-pattern=1:1 top-field-first=true"
    woven = "x264enc interlaced=true" if encoder == "x264enc" else encoder
    screen = "tee name=t ! queue ! cudacopy name=screen color=#00b140 mask-invert=true"
    cut = "t. ! queue ! cudagraphcut roi=380,0,560,720 downscale=4 ! screen.mask"

    make("film.mp4", "street.mp4", "qtdemux ! h264parse")
    make("hdr.mp4", "cockatoo-hdr10.mp4", "qtdemux ! h265parse")
    make("interlaced.mp4", "cockatoo.mp4", f"{small} ! {weave} ! {woven}")
    make("green.mp4", "cockatoo.mp4", f"decodebin ! {screen} ! {encoder}", cut)
    (folder / "film.srt").write_text(SUBTITLES)
    _draw_logo(folder / "logo.png")
