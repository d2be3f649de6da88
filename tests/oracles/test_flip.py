import numpy as np
import pytest

import gst
from frames import FORMATS, KINDS, VIDEO, assert_close, assert_equal, random_frame, run
from resampling import resample

DIRECTIONS = {
    "identity": lambda c: c,
    "90r": lambda c: np.rot90(c, -1),
    "180": lambda c: np.rot90(c, 2),
    "90l": np.rot90,
    "horiz": np.fliplr,
    "vert": np.flipud,
    "ul-lr": np.transpose,
    "ur-ll": lambda c: np.rot90(c, 2).T,
}
TAGS = [f"{flip}rotate-{angle}" for flip in ("", "flip-") for angle in (0, 90, 180, 270)]
HALF_WIDTH_CHROMA = [format for format in KINDS if VIDEO[format].span == (2, 1)]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_and_direction(format):
    frame = random_frame(format, 131, 70)
    for direction, turn in DIRECTIONS.items():
        result = run(f"cudaflip video-direction={direction}", frame)
        assert result.format == format
        if format in HALF_WIDTH_CHROMA and result.width != frame.width:
            np.testing.assert_array_equal(result.channels[0], turn(frame.channels[0]))
        else:
            assert_equal(result, [turn(channel) for channel in frame.channels])


@pytest.mark.parametrize("format", HALF_WIDTH_CHROMA)
@pytest.mark.parametrize("site", ["jpeg", "mpeg2"])
def test_turning_422_interpolates_chroma(format, site):
    frame = random_frame(format, 66, 35, chroma_site=site)
    expected = resample(frame, lambda x, y: (y, 34 - x), (35, 66), border="replicate")
    assert_close(run("cudaflip video-direction=90r", frame), expected)


@pytest.mark.parametrize("tag", TAGS)
def test_auto_does_as_videoflip(tag):
    frame = random_frame("GRAY8", 12, 8)
    inject = f"taginject tags=image-orientation={tag}"
    expected = run(f"{inject} ! videoflip video-direction=auto", frame)
    assert_equal(run(f"{inject} ! cudaflip video-direction=auto", frame), expected.channels)


def test_custom_is_refused():
    with pytest.raises(gst.PipelineError, match='"video-direction": expected one of the eight'):
        run("cudaflip video-direction=custom", random_frame("GRAY8"))
