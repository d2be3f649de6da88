import numpy as np
import pytest

from frames import FORMATS, assert_equal, assert_exact, random_frame, run


def pixelate(frame, size):
    result = []
    for c, channel in enumerate(frame.channels):
        across, down = frame.span(c)
        rows, columns = np.indices(channel.shape)
        blocks = (rows * down // size) * frame.width + columns * across // size
        sums, counts = np.bincount(blocks.ravel(), channel.ravel()), np.bincount(blocks.ravel())
        result.append(sums[blocks] / counts[blocks])
    return result


@pytest.mark.parametrize("size", [1, 2, 7, 16, 512])
@pytest.mark.parametrize("format", FORMATS)
def test_blocks_become_their_means(format, size):
    frame = random_frame(format)
    assert_exact(run(f"cudapixelate block-size={size}", frame), pixelate(frame, size))


@pytest.mark.parametrize("size", [5, 16, 23])
@pytest.mark.parametrize("format", ["GRAY8", "NV12", "RGB"])
def test_a_box_keeps_the_grid_of_the_frame(format, size):
    frame = random_frame(format, 300, 200)
    expected = [channel.copy() for channel in frame.channels]
    for c, means in enumerate(pixelate(frame, size)):
        across, down = frame.span(c)
        box = np.s_[90 // down : 140 // down, 130 // across : 200 // across]
        expected[c][box] = np.rint(means[box])
    assert_equal(run(f"cudapixelate block-size={size} roi=130,90,70,50", frame), expected)
