"""Masks, and their weights on the planes of a frame."""

import numpy as np

from frames import Frame, play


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


def masked(chain, frame, mask):
    [result] = play(
        f"{{main}} ! {chain} name=it ! {{sink}} {{mask}} ! it.mask", main=[frame], mask=[mask]
    )
    return result


def mix(frame, results, weights):
    shares = [on_channel(weights, frame, c) / 255 for c in range(len(results))]
    return [
        np.where(w > 0, a + (b - a) * w, a)
        for a, b, w in zip(frame.channels, results, shares, strict=False)
    ]


def weights_of(frame, boxes):
    weights = np.zeros((frame.height, frame.width))
    for x, y, w, h in boxes:
        weights[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = 255
    return weights
