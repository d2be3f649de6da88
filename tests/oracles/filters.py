"""Morphology and the Gaussian in float64."""

import math

import cv2
import numpy as np

from frames import black, is_float, limits, pad

OPERATIONS = ["dilate", "erode", "open", "close", "gradient", "tophat", "blackhat"]


def morph(frame, operation, kernel, anchor=(-1, -1), iterations=1, process_alpha=False):
    code = getattr(cv2, f"MORPH_{operation.upper()}")
    result = list(frame.channels)
    count = 1 if frame.is_yuv else 3 if frame.has_alpha and not process_alpha else len(result)
    for c in range(count):
        exact = cv2.morphologyEx(result[c], code, kernel, anchor=anchor, iterations=iterations)
        result[c] = (
            exact.astype(np.float32)
            if is_float(frame.format)
            else np.clip(exact, *limits(frame.format))
        )
    return result[:1] if frame.is_yuv and operation in OPERATIONS[4:] else result


def element(shape, width, height, anchor=(-1, -1)):
    return cv2.getStructuringElement(
        getattr(cv2, f"MORPH_{shape.upper()}"), (width, height), anchor
    )


def taps(sigma, radius):
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return weights / weights.sum()


def blur(frame, sigmas, radii, border="reflect101", values=None):
    result = []
    for c, channel in enumerate(frame.channels):
        axes = [
            (s / span, math.ceil(r / span))
            for s, r, span in zip(sigmas, radii, frame.span(c), strict=True)
        ]
        padded = pad(
            channel, axes[0][1], axes[1][1], border, values[c] if values else black(frame, c)
        )
        for axis, (sigma, radius) in zip((1, 0), axes, strict=True):
            padded = np.apply_along_axis(np.convolve, axis, padded, taps(sigma, radius), "valid")
        result.append(padded)
    return result
