"""Pictures and masks for the elements that look for objects: real ones, and the hard shapes."""

from functools import cache

import cv2
import numpy as np

from frames import MEDIA, Frame

SHAPE = HEIGHT, WIDTH = 131, 523


@cache
def photograph(name):
    """The first frame of a bundled file, in RGB."""
    return cv2.VideoCapture(str(MEDIA / name)).read()[1][..., ::-1].copy()


def grey(name):
    return cv2.cvtColor(photograph(name), cv2.COLOR_RGB2GRAY)


def spiral(height=HEIGHT, width=WIDTH):
    """One path, a pixel wide, that starts in the corner and fills the frame."""
    y, x = np.mgrid[:height, :width]
    ring = np.minimum.reduce([x, y, width - 1 - x, height - 1 - y])
    return (ring % 2 == 0) != ((x == ring) & (y == ring + 1))


def noise(share, shape=SHAPE):
    return np.random.default_rng(0).random(shape) < share


def one_pixel():
    mask = np.zeros(SHAPE, bool)
    mask[-1, 256] = True
    return mask


MASKS = {
    "street": lambda: grey("street.mp4") > 127,
    "board": lambda: grey("left01.jpg") > 100,
    "one pixel": one_pixel,
    "all but one pixel": lambda: ~one_pixel(),
    "all set": lambda: noise(1),
    "none set": lambda: noise(0),
    "noise": lambda: noise(0.5),
    "spiral": spiral,
    "checkers": lambda: np.indices((40, 270)).sum(axis=0) % 2 == 0,
    "1x1": lambda: noise(1, (1, 1)),
    "widest row": lambda: noise(0.9, (1, 16384)),
    "highest column": lambda: noise(0.9, (16384, 1)),
}


def as_grey(mask):
    return Frame("GRAY8", [255 * mask])


def as_limited(mask, format="NV12"):
    """In limited range, where black is 16 of 255. What is set is barely above that."""
    black = 64 if format == "P010_10LE" else 16
    chroma = np.full([-(-side // 2) for side in mask.shape], 200)
    below = noise(0.1, mask.shape) & ~mask
    return Frame(format, [black + 1 * mask - below, chroma, chroma], {"colorimetry": "bt709"})
