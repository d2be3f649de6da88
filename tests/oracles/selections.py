"""Masks, and their weights on the planes of a frame."""

import numpy as np

from frames import Frame


def blobs(frame, soft=False):
    """A mask of the frame's size, with large areas and single pixels."""
    random = np.random.default_rng(5)
    y, x = np.mgrid[: frame.height, : frame.width]
    chosen = (np.sin(x / 7) * np.cos(y / 5) > 0.2) ^ (random.random(x.shape) < 0.03)
    return Frame("GRAY8", [chosen * random.integers(1 if soft else 255, 256, x.shape)])


def on_channel(weights, frame, channel):
    """A chroma sample takes the largest weight of its pixels."""
    across, down = frame.span(channel)
    padded = np.pad(weights, ((0, -frame.height % down), (0, -frame.width % across)))
    return padded.reshape(padded.shape[0] // down, down, -1, across).max((1, 3))
