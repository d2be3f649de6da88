"""Interpolation in float64, as the manual defines it."""

import numpy as np

from frames import black, pad

MARGIN = 200


def cubic(distance):
    d = np.abs(distance)
    return np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, ((-0.75 * d + 3.75) * d - 6) * d + 3)


def taps(position, method):
    if method == "nearest":
        return [(np.floor(position + 0.5 + 1e-9).astype(int), 1)]
    whole = np.floor(position).astype(int)
    if method == "bilinear":
        return [(whole + i, 1 - np.abs(position - whole - i)) for i in (0, 1)]
    return [(whole + i, cubic(position - whole - i)) for i in (-1, 0, 1, 2)]


def resample(frame, source, size, method="bilinear", border="constant", values=None):
    """`source` takes the x and y of places in an output of `size` to those in the frame."""
    width, height = size
    result = []
    for c, channel in enumerate(frame.channels):
        (across, down), (left, top) = frame.span(c), frame.site(c)
        y, x = np.mgrid[0:height:down, 0:width:across]
        u, v = source(x + left, y + top)
        padded = pad(channel, MARGIN, MARGIN, border, values[c] if values else black(frame, c))
        columns, rows = taps((u - left) / across, method), taps((v - top) / down, method)
        result.append(
            sum(a * b * padded[j + MARGIN, i + MARGIN] for j, b in rows for i, a in columns)
        )
    return result
