"""Running a measure, and reading its CSV file."""

import csv
import tempfile

from frames import assert_equal, play


def read_rows(path):
    with open(path, newline="") as file:
        return [
            {name: float(text or "nan") for name, text in row.items() if name != "element"}
            for row in csv.DictReader(file)
        ]


def report(element, frame, **sides):
    """The fields for one frame, which must come out untouched. A side is a frame for that pad."""
    links = " ".join(f"{{{pad}}} ! it.{pad}" for pad in sides)
    with tempfile.NamedTemporaryFile() as file:
        line = f"{{main}} ! {element} name=it location={file.name} ! {{sink}} {links}"
        [result] = play(line, main=[frame], **{pad: [side] for pad, side in sides.items()})
        assert_equal(result, frame.channels)
        [row] = read_rows(file.name)
    return row


def suffixes(frame):
    """For each channel's own fields."""
    count = len(frame.channels)
    names = "yuva" if frame.is_yuv else "rgba" if frame.video else [f"c{c}" for c in range(count)]
    return [f"-{name}" for name in names[:count]] if count > 1 else []


def overall(frame):
    """How many channels the fields with no suffix are about."""
    return 1 if frame.is_yuv else len(frame.channels) - frame.has_alpha
