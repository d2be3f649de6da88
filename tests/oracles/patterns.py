"""Grey pictures for sums over windows: real ones, and shapes that are hard for a mask."""

import cv2
import numpy as np

from frames import MEDIA
from subjects import real_frames

WIDTH, HEIGHT = 203, 131


def spiral():
    """A line one pixel wide, which winds inwards with gaps of one pixel."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    ring = np.minimum(np.minimum(x, WIDTH - 1 - x), np.minimum(y, HEIGHT - 1 - y))
    return (ring % 2 == 0) ^ ((x == ring) & (y == ring + 1))


def grey_pictures():
    nothing = np.zeros((HEIGHT, WIDTH))
    dot = nothing.copy()
    dot[40, 70] = 255
    pictures = {
        "board": cv2.imread(str(MEDIA / "left01.jpg"), cv2.IMREAD_GRAYSCALE),
        "street": cv2.cvtColor(real_frames("street.mp4", WIDTH, HEIGHT)[0], cv2.COLOR_RGB2GRAY),
        "1x1": np.array([[200]]),
        "dot": dot,
        "black": nothing,
        "flat": nothing + 77,
        "white": nothing + 255,
        "noise": 255 * np.random.default_rng(0).integers(0, 2, nothing.shape),
        "spiral": 255 * spiral(),
    }
    return {name: picture.astype(np.uint8) for name, picture in pictures.items()}


PICTURES = grey_pictures()
