import numpy as np
import pytest

from frames import FORMATS, assert_equal, random_frame, run


@pytest.mark.parametrize("format", [*FORMATS, "f64x3"])
@pytest.mark.parametrize("size", [(1, 1), (7, 5), (128, 6)])
def test_up_and_down_changes_nothing(format, size):
    frame = random_frame(format, *size)
    assert_equal(run("cudavisionupload ! cudavisiondownload", frame), frame.channels)


@pytest.mark.parametrize("format", ["GRAY16_BE", "BGR", "ARGB", "BGRx", "RGBP", "Y444"])
@pytest.mark.parametrize("element", ["cudavisionupload", "cudagaussian sigma=0", "cudacvtcolor"])
def test_matrix_of_video_has_the_same_numbers_in_channel_order(format, element):
    frame = random_frame(format)
    result = run(f"{element} ! video/x-mat", frame)
    assert result.video is None
    assert_equal(result, frame.channels)


@pytest.mark.parametrize("size", [(16384, 1), (1, 16384)])
def test_longest_sides(size):
    frame = random_frame("RGB", *size)
    result = run("cudagaussian sigma=0 ! cudamorph kernel-size=1 ! cudawarp angle=180", frame)
    assert_equal(result, [np.flip(channel) for channel in frame.channels])
