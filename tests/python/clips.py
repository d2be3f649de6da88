"""Small videos that PyAV's FFmpeg writes and reads, for the tests of scoring."""

import functools
import itertools
import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

MEDIA = Path(__file__).parents[2] / "media"
WIDTH, HEIGHT, RATE, FRAMES = 288, 216, 10, 12
X264 = {"preset": "veryfast", "crf": "26", "x264-params": "bframes=2:b-adapt=0:keyint=4"}
CODECS = {
    "h264": ("libx264", X264),
    # Give it at least three frames. With fewer, x265 leaves their decoding times uninitialised.
    "h265": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"}),
    "y4m": ("rawvideo", {}),
    "png": ("png", {}),
}


@functools.cache
def street(width=WIDTH, height=HEIGHT):
    """Frames within the limited range, so that a change of range loses none of their values."""
    with av.open(MEDIA / "street.mp4") as file:
        frames = itertools.islice(file.decode(video=0), FRAMES)
        pixels = [frame.reformat(width, height).to_ndarray().clip(16, 235) for frame in frames]
    return tuple(av.VideoFrame.from_ndarray(one, format="yuv420p") for one in pixels)


def converted(frames, *size, **how):
    return [frame.reformat(*size, interpolation="BICUBIC", **how) for frame in frames]


def write(path, frames=None, codec="h264", rate=RATE, ticks=None, sound=False, mux=None, **tags):
    """`ticks` are the frames' times, in periods of the rate. `tags` are the codec's attributes."""
    frames = frames or street()
    name, options = CODECS["y4m" if str(path).endswith(".y4m") else codec]
    with av.open(str(path), "w", options={"strict": "-1", **(mux or {})}) as file:
        audio = file.add_stream("aac", 8000, layout="mono") if sound else None
        video = file.add_stream(name, rate, options=dict(options))
        video.width, video.height = frames[0].width, frames[0].height
        video.pix_fmt = frames[0].format.name
        for tag, value in tags.items():
            setattr(video.codec_context, tag, value)
        for frame, tick in zip(frames, ticks or itertools.count(), strict=False):
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            file.mux(video.encode(frame))
        file.mux(video.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            file.mux([*audio.encode(silence), *audio.encode()])
    return Path(path)


def turn(path):
    """Tags an MP4 file as one that a player turns a quarter clockwise."""
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, 0, 65536, 0, -65536, 0)
    path.write_bytes(data)


def read(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def planes(frame):
    sample = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [
        np.frombuffer(plane, sample).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def psnr(frames, originals, plane=0):
    """Limited as libvmaf's is."""
    bits = originals[0].format.components[0].bits
    errors = [
        np.mean((planes(a)[plane].astype(float) - planes(b)[plane]) ** 2)
        for a, b in zip(frames, originals, strict=True)
    ]
    return [min(10 * np.log10((2**bits - 1) ** 2 / max(e, 1e-9)), 6 * bits + 12) for e in errors]
