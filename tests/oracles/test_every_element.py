"""What must hold of every element."""

import re
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import gst
from frames import Frame, play, random_frame, views
from reports import read_rows

ROOT = Path(__file__).parents[2]
SECTIONS = {
    section.split()[0]: section
    for section in (ROOT / "docs/elements.md").read_text().split("\n## ")
    if section.startswith("cuda")
}
PROPERTIES = {name: re.findall(r"^\| `([\w-]+)`", text, re.M) for name, text in SECTIONS.items()}
MEASURES = [name for name, text in SECTIONS.items() if "Frames pass untouched" in text]

# Each element's example, and the side pads to feed.
EXAMPLES = {
    line.replace("'", '"'): [pad] if pad else []
    for text in SECTIONS.values()
    for line, pad in re.findall(r"\[Example\]\S+ `(.+?)`(?:, with a stream on `(\w+)`)?", text)
}

# These feed other pads or run other kernels than the examples do.
LINES = EXAMPLES | {
    "cudacvtcolor colorspace=lab": [],
    "cudaconvertto normalize=minmax": [],
    "cudalut location={curves}": [],
    "cudachannels order=1,0": ["sink_0"],
    "cudaarith operation=subtract": ["operand"],
    "cudabitwise operation=xor": ["operand"],
    "cudacompare": ["operand"],
    "cudamath operation=log": [],
    "cudapolar": ["operand"],
    "cudacopy": ["operand"],
    "cudacopy value=1 mask-mode=blend": ["mask"],
    "cudaaccumulate operation=sum frames=1": [],
    "cudagaussian mask-mode=blend": ["mask"],
    "cudaguided radius=2": ["guide"],
    "cudathreshold method=range lower=0.2 upper=200": [],
    "cudafilter2d kernel=1/4,1/4,1/2": [],
    "cudamedian": [],
    "cudamatch output=map": ["template"],
    "cudamorph operation=close kernel-size=5": [],
    "cudawarp angle=30 method=bicubic": [],
    "cudaresize width=20 height=20 method=area": [],
    "cudaflip video-direction=90r": [],
    "cudacomponents output=labels": ["mask"],
    "cudagraphcut mode=refine": ["seeds"],
    "cudagraphcut temporal=false iterations=2": [],
    "cudagraphcut temporal=false iterations=2 start=contrast": [],
}
TAKE_NO_FLOATS = ["cudachromakey", "cudaequalize"]


def name_of(line):
    return line.split()[0]


def lines_with(property):
    """A line that has boxes of its own would not show what the property does."""
    return [line for line in LINES if property in PROPERTIES[name_of(line)] and "roi=" not in line]


def outcomes(line, frames, sides, settings="", through=lambda pad: "identity", faces=()):
    """For each frame, the channels that come out, or a measure's fields."""
    with tempfile.TemporaryDirectory() as folder:
        curves, report = Path(folder, "curves.cube"), Path(folder, "report.csv")
        curves.write_text("LUT_1D_SIZE 2\n1 1 0\n0 0.5 1\n")
        element = line.format(curves=curves).replace("=media/", f"={ROOT}/media/")
        measures = name_of(line) in MEASURES
        results = play(
            f"{{main}} ! {through('sink')} ! {element} {settings} name=it "
            + (f"location={report} " if measures else "")
            + "! {sink} "
            + " ".join(f"{{{pad}}} ! {through(pad)} ! it.{pad}" for pad in LINES[line]),
            faces,
            main=frames,
            **dict.fromkeys(LINES[line], sides),
        )
        assert len(results) == len(frames)
        if not measures:
            return [result.channels for result in results]
        counters = "frame", "timestamp", "running-time"
        return [{k: v for k, v in row.items() if k not in counters} for row in read_rows(report)]


@cache
def format_for(line, format):
    """Y444 instead, if the element says that it takes no subsampled chroma, or no grey."""
    frames = [random_frame(format, 33, 23)]
    try:
        outcomes(line, frames, frames)
    except gst.PipelineError as error:
        subsampled = format in ("NV12", "I420", "P010_10LE")
        if (subsampled and "expected" in str(error)) or "grey has none" in str(error):
            return "Y444"
        raise
    return format


@cache
def remembers(line):
    """Whether an ordinary frame has an effect on the next one's result."""
    if "may keep data" not in SECTIONS[name_of(line)]:
        return False
    first, second = (random_frame("f32x3", 37, 21, seed) for seed in (0, 1))
    *_, last = outcomes(line, [first, second], [second, first])
    try:
        np.testing.assert_equal([last], outcomes(line, [second], [first]))
    except AssertionError:
        return True
    return False


def test_lines_are_complete():
    assert set(map(name_of, EXAMPLES)) == set(PROPERTIES)


class Padded(Frame):
    """Has `lead` bytes before each plane and an odd stride, with 255 in all the gaps."""

    def __init__(self, frame, lead):
        super().__init__(frame.format, frame.channels, frame.fields)
        size, offsets, strides = gst.default_layout(self.format, self.width, self.height)
        data, channels = views(self.format, self.width, self.height, b"\xff" * size)
        for view, channel in zip(channels, self.channels, strict=True):
            view[...] = channel * 2**self.video.shift

        self.data, self.offsets = b"", []
        self.strides = [stride + 24 + lead for stride in strides if stride]
        planes = np.split(np.frombuffer(data, np.uint8), offsets[1 : len(self.strides)])
        for plane, before, after in zip(planes, strides, self.strides, strict=False):
            self.data += b"\xff" * lead
            self.offsets.append(len(self.data))
            rows = plane.reshape(-1, before)
            self.data += np.pad(rows, ((0, 0), (0, after - before)), constant_values=255).tobytes()

    def pack(self):
        return self.data

    def parser(self):
        """The element that describes these bytes in a video meta."""
        offsets, strides = (",".join(map(str, each)) for each in (self.offsets, self.strides))
        return (
            f"rawvideoparse format={self.format.lower().replace('_', '-')} width={self.width} "
            f"height={self.height} frame-size={len(self.data)} "
            f'plane-offsets="<{offsets}>" plane-strides="<{strides}>"'
        )


@pytest.mark.parametrize("format", ["GRAY8", "RGB", "NV12", "I420", "P010_10LE"])
@pytest.mark.parametrize("line", LINES)
def test_strides_and_offsets_of_every_pad_and_plane(line, format):
    frame, side = (random_frame(format_for(line, format), 33, 23, seed) for seed in (0, 1))
    padded, padded_side = Padded(frame, 1), Padded(side, 3)

    def through(pad):
        return (padded if pad == "sink" else padded_side).parser()

    np.testing.assert_equal(
        outcomes(line, [padded] * 2, [padded_side] * 2, through=through),
        outcomes(line, [frame] * 2, [side] * 2),
    )


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (37, 21)])
@pytest.mark.parametrize("line", [line for line in LINES if name_of(line) not in TAKE_NO_FLOATS])
def test_frame_after_nan_and_infinity_is_unharmed(line, size):
    frame, side, wild = (random_frame("f32x3", *size, seed) for seed in range(3))
    for c, channel in enumerate(wild.channels):
        strange = np.roll([np.nan, np.inf, -np.inf, 1e30, -1e30, 3e38], c)
        channel.flat[::3] = np.resize(strange, channel.flat[::3].shape)
    stream = [wild, frame, wild, frame], [side, wild, wild, side]
    *_, last = outcomes(line, *stream)
    # What is meant to depend on earlier frames can only be asked to come out the same again.
    fresh = stream if line in EXAMPLES and remembers(line) else ([frame], [side])
    np.testing.assert_equal(last, outcomes(line, *fresh)[-1])


# A cube has no alpha, and test_lut.py has a table's. Colours guide alpha, as in test_guided.py.
@pytest.mark.parametrize(
    "line",
    [
        line
        for line in lines_with("process-alpha")
        if name_of(line) not in ("cudalut", "cudaguided")
    ],
)
def test_alpha_is_processed_on_request_only(line):
    frames = [random_frame("ARGB", seed=seed) for seed in (0, 1)]
    [kept] = outcomes(line, frames[:1], frames[1:])
    [changed] = outcomes(line, frames[:1], frames[1:], "process-alpha=true")
    greys = [Frame("GRAY8", frame.channels[3:]) for frame in frames]
    [[alone]] = outcomes(line, greys[:1], greys[1:])
    np.testing.assert_equal(kept, [*changed[:3], frames[0].channels[3]])
    np.testing.assert_allclose(changed[3], alone, rtol=1e-6)


# Boxes change no pixel of cudacomponents, and test_components.py has what they do.
@pytest.mark.parametrize(
    "line", [line for line in lines_with("roi-shape") if name_of(line) != "cudacomponents"]
)
def test_region_metas_select_as_boxes_do(line):
    frame, side = (random_frame("NV12", 64, 48, seed) for seed in (0, 1))
    [result] = outcomes(
        line, [frame], [side], "roi-type=face", faces=[(11, 7, 33, 21), (50, 40, 100, 100)]
    )
    np.testing.assert_equal(
        [result], outcomes(line, [frame], [side], 'roi="11,7,33,21;50,40,14,8"')
    )

    inside = np.zeros((48, 64), bool)
    inside[7:28, 11:44] = inside[40:, 50:] = True
    if name_of(line) in MEASURES:
        assert [result] != outcomes(line, [frame], [side])
    else:
        blank = name_of(line) in ("cudaaccumulate", "cudagraphcut")
        before = 0 * frame.channels[0] if blank else frame.channels[0]
        np.testing.assert_equal(result[0][~inside], before[~inside])
        assert (result[0] != before).any() or name_of(line) == "cudagraphcut"
