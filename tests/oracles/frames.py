"""Frames as lists of channels in code values, and running them through launch lines."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import gst

MEDIA = Path(__file__).parents[2] / "media"
APPSINK = "appsink name=sink sync=false wait-on-eos=false"


@dataclass
class Video:
    family: str
    channels: list  # for each: plane, first sample, samples to the next pixel
    span: tuple = (1, 1)  # of a chroma sample, across and down
    dtype: str = "u1"
    bits: int = 8
    shift: int = 0
    words: tuple = ()  # of a packed format: the channel in each 10-bit field of each word


def packed(order, **rest):
    return Video("rgb", [(0, order.index(c), len(order)) for c in "RGBA" if c in order], **rest)


PLANES = [(0, 0, 1), (1, 0, 1), (2, 0, 1)]
FOUR_PLANES = [*PLANES, (3, 0, 1)]
GBR = [(2, 0, 1), (0, 0, 1), (1, 0, 1)]
PAIRS = [(0, 0, 1), (1, 0, 2), (1, 1, 2)]
VIDEO = {
    "NV12": Video("yuv", PAIRS, (2, 2)),
    "NV21": Video("yuv", [(0, 0, 1), (1, 1, 2), (1, 0, 2)], (2, 2)),
    "I420": Video("yuv", PLANES, (2, 2)),
    "YV12": Video("yuv", [(0, 0, 1), (2, 0, 1), (1, 0, 1)], (2, 2)),
    "Y42B": Video("yuv", PLANES, (2, 1)),
    "Y444": Video("yuv", PLANES),
    "YUY2": Video("yuv", [(0, 0, 2), (0, 1, 4), (0, 3, 4)], (2, 1)),
    "UYVY": Video("yuv", [(0, 1, 2), (0, 0, 4), (0, 2, 4)], (2, 1)),
    "P010_10LE": Video("yuv", PAIRS, (2, 2), "<u2", 10, 6),
    "I420_10LE": Video("yuv", PLANES, (2, 2), "<u2", 10),
    "P016_LE": Video("yuv", PAIRS, (2, 2), "<u2", 16),
    "Y444_16LE": Video("yuv", PLANES, (1, 1), "<u2", 16),
    "GRAY8": Video("gray", PLANES[:1]),
    "GRAY16_LE": Video("gray", PLANES[:1], (1, 1), "<u2", 16),
    "GRAY16_BE": Video("gray", PLANES[:1], (1, 1), ">u2", 16),
    **{
        name: packed(name)
        for name in ("RGB", "BGR", "RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx")
    },
    "RGBP": Video("rgb", PLANES),
    "RGBA64_LE": packed("RGBA", dtype="<u2", bits=16),
    "NV16": Video("yuv", PAIRS, (2, 1)),
    "NV24": Video("yuv", PAIRS),
    "P012_LE": Video("yuv", PAIRS, (2, 2), "<u2", 12, 4),
    "Y210": Video("yuv", [(0, 0, 2), (0, 1, 4), (0, 3, 4)], (2, 1), "<u2", 10, 6),
    "v210": Video(
        "yuv", PLANES, (2, 1), "<u2", 10, words=((1, 0, 2), (0, 1, 0), (2, 0, 1), (0, 2, 0))
    ),
    "A420": Video("yuv", FOUR_PLANES, (2, 2)),
    "A422_10LE": Video("yuv", FOUR_PLANES, (2, 1), "<u2", 10),
    "AYUV": Video("yuv", [(0, 1, 4), (0, 2, 4), (0, 3, 4), (0, 0, 4)]),
    "xRGB": packed("xRGB"),
    "GBR": Video("rgb", GBR),
    "RGB10A2_LE": Video("rgb", FOUR_PLANES, (1, 1), "<u2", 10, words=((0, 1, 2, 3),)),
}

# The tests of each element walk those. These differ from one of them only in depth or order.
KINDS = list(VIDEO)
VIDEO |= {
    "I420_12LE": Video("yuv", PLANES, (2, 2), "<u2", 12),
    "I422_10LE": Video("yuv", PLANES, (2, 1), "<u2", 10),
    "I422_12LE": Video("yuv", PLANES, (2, 1), "<u2", 12),
    "Y444_10LE": Video("yuv", PLANES, (1, 1), "<u2", 10),
    "Y444_12LE": Video("yuv", PLANES, (1, 1), "<u2", 12),
    "A444_10LE": Video("yuv", FOUR_PLANES, (1, 1), "<u2", 10),
    "VUYA": Video("yuv", [(0, 2, 4), (0, 1, 4), (0, 0, 4), (0, 3, 4)]),
    "xBGR": packed("xBGR"),
}
if gst.knows_format("GBR_16LE"):
    VIDEO["GBR_16LE"] = Video("rgb", GBR, (1, 1), "<u2", 16)

# The two bits of RGB10A2_LE's alpha are the code values 0, 341, 682 and 1023.
ALPHA_STEP = 341
DEPTHS = {"u8": "u1", "u16": "u2", "s16": "i2", "s32": "i4", "f16": "f2", "f32": "f4", "f64": "f8"}

# A matrix is named by its depth, its channels, and a "p" if it is planar.
MATRICES = ["u8x2", "u8x5p", "u16x3", "s16x1", "s32x1", "s32x4", "f32x1", "f32x2", "f32x16p"]
FORMATS = [*KINDS, *MATRICES]

# The types that OpenCV's GPU module took, and what decoders give.
USUAL = ["GRAY8", "RGB", "RGBA", "s32x1", "f32x1", "f32x2", "NV12", "P010_10LE"]


def matrix_type(format):
    depth, channels, planar = re.fullmatch(r"(\w+)x(\d+)(p?)", format).groups()
    return depth, int(channels), bool(planar)


def limits(format):
    """The range of code values, which for floats is that of our test data."""
    if format in VIDEO:
        return 0, 2 ** VIDEO[format].bits - 1
    dtype = np.dtype(DEPTHS[matrix_type(format)[0]])
    return (0, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def is_float(format):
    return format.startswith("f")


def step_of(format, channel):
    """How far apart the code values lie that a channel can hold."""
    return ALPHA_STEP if format == "RGB10A2_LE" and channel == 3 else 1


def bit_fields(format, data, height):
    """For each channel of a packed frame, a view of the words and a shift for each field."""
    video = VIDEO[format]
    groups = np.frombuffer(data, "<u4").reshape(height, -1, len(video.words))
    fields = [[] for _ in video.channels]
    for w, channels in enumerate(video.words):
        for place, c in enumerate(channels):
            fields[c].append((groups[..., w], 10 * place))
    return fields


def views(format, width, height, data=None):
    """A frame's bytes, zeros by default, and a view of each channel in them.

    The channels of a packed format are copies.
    """
    if format not in VIDEO:
        depth, channels, planar = matrix_type(format)
        dtype = np.dtype(DEPTHS[depth])
        data = bytearray(data or width * height * channels * dtype.itemsize)
        flat = np.frombuffer(data, dtype)
        if planar:
            return data, list(flat.reshape(channels, height, width))
        return data, list(flat.reshape(height, width, channels).transpose(2, 0, 1))

    video = VIDEO[format]
    size, offsets, strides = gst.default_layout(format, width, height)
    data = bytearray(data or size)
    assert len(data) == size
    item = np.dtype(video.dtype).itemsize
    result = []
    for c, (plane, first, step) in enumerate(video.channels):
        across, down = video.span if c in (1, 2) else (1, 1)
        shape = -(-height // down), -(-width // across)
        if video.words:
            samples = [
                words >> shift & 1023 for words, shift in bit_fields(format, data, height)[c]
            ]
            result.append(
                np.dstack(samples).reshape(height, -1)[:, : shape[1]] * step_of(format, c)
            )
            continue
        offset = offsets[plane] + first * item
        result.append(np.ndarray(shape, video.dtype, data, offset, (strides[plane], step * item)))
    return data, result


@dataclass
class Frame:
    format: str
    channels: list
    fields: dict = field(default_factory=dict)

    def __post_init__(self):
        self.channels = [np.array(channel, np.float64, ndmin=2) for channel in self.channels]
        self.height, self.width = self.channels[0].shape
        self.video = VIDEO.get(self.format)
        self.is_yuv = bool(self.video) and self.video.family == "yuv"
        self.has_alpha = bool(self.video) and len(self.channels) == 4

    def span(self, channel):
        return self.video.span if self.video and channel in (1, 2) else (1, 1)

    def site(self, channel):
        """How far a sample lies from its first pixel, across and down."""
        cosited = {"jpeg": (0, 0), "mpeg2": (1, 0), "cosited": (1, 1)}
        flags = cosited[self.fields.get("chroma-site", "jpeg")]
        return tuple((s - 1) / 2 * (1 - f) for s, f in zip(self.span(channel), flags, strict=True))

    def caps(self):
        fields = {"width": self.width, "height": self.height, "framerate": "25/1", **self.fields}
        text = ",".join(f"{name}={value}" for name, value in fields.items())
        if self.video:
            return f"video/x-raw,format={self.format},{text}"
        depth, channels, planar = matrix_type(self.format)
        layout = "planar" if planar else "interleaved"
        return f"video/x-mat,depth={depth},channels={channels},layout={layout},{text}"

    def pack(self):
        data, channels = views(self.format, self.width, self.height)
        if self.video and self.video.words:
            for c, fields in enumerate(bit_fields(self.format, data, self.height)):
                for i, (words, shift) in enumerate(fields):
                    codes = np.rint(self.channels[c][:, i :: len(fields)] / step_of(self.format, c))
                    words[:, : codes.shape[1]] |= codes.astype(np.uint32) << shift
            return bytes(data)
        for view, channel in zip(channels, self.channels, strict=True):
            view[...] = channel * 2 ** (self.video.shift if self.video else 0)
        return bytes(data)


def unpack(caps, data):
    fields = dict(re.findall(r"([\w-]+)=\(\w+\)([^,]+)", caps))
    planar = "p" if fields.get("layout") == "planar" else ""
    format = fields.get("format") or f"{fields['depth']}x{fields['channels']}{planar}"
    _, channels = views(format, int(fields["width"]), int(fields["height"]), data)
    unit = 2 ** VIDEO[format].shift if format in VIDEO else 1
    kept = {name: fields[name] for name in ("colorimetry", "chroma-site") if name in fields}
    return Frame(format, [channel.astype(np.float64) / unit for channel in channels], kept)


def random_frame(format, width=67, height=35, seed=0, **fields):
    random = np.random.default_rng(seed)
    low, high = limits(format)
    _, channels = views(format, width, height)
    return Frame(
        format,
        [
            random.random(view.shape, np.float32)
            if is_float(format)
            else random.integers(low, high // step_of(format, c) + 1, view.shape)
            * step_of(format, c)
            for c, view in enumerate(channels)
        ],
        {name.replace("_", "-"): value for name, value in fields.items()},
    )


def play(line, faces=(), **inputs):
    """The frames that come out of `line`. Each input is a list of frames, for the appsrc {name}."""
    sources = {
        name: f'appsrc name={name}_source caps="{frames[0].caps()}"'
        for name, frames in inputs.items()
    }
    with gst.Pipeline(line.format(sink=APPSINK, **sources)) as pipeline:
        for name, frames in inputs.items():
            pipeline.feed(f"{name}_source", [frame.pack() for frame in frames], faces)
        pipeline.wait()
        return [unpack(*sample) for sample in pipeline.samples("sink")] if "{sink}" in line else []


def run(chain, frame):
    [result] = play(f"{{main}} ! {chain} ! {{sink}}", main=[frame])
    return result


def run_with(element, frame, **sides):
    """As run(), with a frame for each of the named side pads."""
    links = " ".join(f"{{{pad}}} ! it.{pad}" for pad in sides)
    line = f"{{main}} ! {element} name=it ! {{sink}} {links}"
    [result] = play(line, main=[frame], **{pad: [side] for pad, side in sides.items()})
    return result


def assert_exact(frame, expected):
    """Integers are float64's, rounded and saturated. Floats are within 1e-5 of their range."""
    if not is_float(frame.format):
        low, high = limits(frame.format)
        assert_equal(frame, [np.clip(np.rint(np.nan_to_num(c)), low, high) for c in expected])
        return
    for actual, exact in zip(frame.channels, expected, strict=True):
        exact = np.where(
            np.abs(exact) > np.finfo(np.float32).max, np.copysign(np.inf, exact), exact
        )
        largest = np.abs(exact[np.isfinite(exact)]).max(initial=0)
        np.testing.assert_allclose(actual, exact, rtol=0, atol=1e-5 * largest)


def assert_close(frame, expected):
    """The accuracy that we promise against unrounded float64 channels."""
    assert len(frame.channels) == len(expected)
    low, high = (-np.inf, np.inf) if is_float(frame.format) else limits(frame.format)
    for c, (actual, exact) in enumerate(zip(frame.channels, expected, strict=True)):
        assert actual.shape == exact.shape
        error = actual - np.clip(exact, low, high)
        if step_of(frame.format, c) > 1:
            assert np.abs(error).max() <= ALPHA_STEP // 2 + 1
            continue
        assert np.abs(error).max() <= (1e-5 if is_float(frame.format) else 1)
        # The mean means something only over many different values.
        if error.size > 500 and exact.std() > 2:
            assert abs(error.mean()) <= 0.15


def assert_equal(frame, expected):
    assert len(frame.channels) == len(expected)
    for c, (actual, exact) in enumerate(zip(frame.channels, expected, strict=True)):
        step = step_of(frame.format, c)
        np.testing.assert_array_equal(actual, exact if step == 1 else np.rint(exact / step) * step)


PAD_MODES = {"reflect101": "reflect", "replicate": "edge", "reflect": "symmetric", "wrap": "wrap"}
BORDERS = [*PAD_MODES, "constant"]


def pad(channel, across, down, border, value=0):
    widths = (down, down), (across, across)
    if border == "constant":
        return np.pad(channel, widths, constant_values=value)
    return np.pad(channel, widths, PAD_MODES[border])


def black(frame, channel):
    return (128 if channel else 16) << (frame.video.bits - 8) if frame.is_yuv and channel < 3 else 0
