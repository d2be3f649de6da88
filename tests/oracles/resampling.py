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


def pillows_filter(method, distance):
    d = np.abs(distance)
    if method == "bilinear":
        return np.maximum(1 - d, 0)
    if method == "bicubic":
        far = (((d - 5) * d + 8) * d - 4) * -0.5
        return np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, far * (d < 2))
    return np.sinc(d) * np.sinc(d / 3) * (d < 3)


def windows(method, samples, centres, scale):
    """The weight of each of `samples` in the antialiased window around each of `centres`."""
    centres = np.clip(centres, -0.5, samples - 0.5)
    weights = pillows_filter(method, (np.arange(samples) - centres[:, None]) / max(scale, 1))
    return weights / weights.sum(axis=1, keepdims=True)
