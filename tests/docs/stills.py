"""The drawn scenes that the cookbook inspects and reads."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

SHAPE = 480, 640
GOOD_PARTS = [(90, 90), (250, 110), (420, 80), (560, 170), (130, 260), (480, 330), (240, 400)]
CRACKED_PART, SOLID_PART = (320, 250), (570, 420)
PAGE = [
    "The lamp stands on the left,",
    "so the paper on the right is",
    "darker than the ink is here.",
    "No single level can part the",
    "two. The mean of the window",
    "around each pixel can, since",
    "it follows the light.",
]


def _washer(picture: Any, centre: tuple[int, int]) -> None:
    cv2.circle(picture, centre, 30, 190, 22, cv2.LINE_AA)


def _photograph(scene: Any, light: Any, specks: float) -> Any:
    """Adds a lens's blur, a sensor's noise, and this share of hot pixels."""
    random = np.random.default_rng(0)
    seen = cv2.GaussianBlur(scene, (0, 0), 1) * light + random.normal(0, 3, SHAPE)
    return np.where(random.random(SHAPE) < specks, 255, seen).clip(0, 255).astype(np.uint8)


def furnish(folder: Path) -> None:
    belt, sample = np.full(SHAPE, 50, np.uint8), np.full((96, 96), 50, np.uint8)
    for centre in [*GOOD_PARTS, CRACKED_PART, SOLID_PART]:
        _washer(belt, centre)
    cv2.ellipse(belt, CRACKED_PART, (45, 45), 0, -60, 10, 50, cv2.FILLED)
    cv2.circle(belt, SOLID_PART, 25, 190, cv2.FILLED)
    _washer(sample, (48, 48))
    cv2.imwrite(str(folder / "parts.png"), _photograph(belt, 1, specks=0.02))
    cv2.imwrite(str(folder / "good-part.png"), sample)

    paper = np.full(SHAPE, 245, np.uint8)
    for row, words in enumerate(PAGE):
        cv2.putText(paper, words, (30, 70 + 60 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 90, 2)
    lamp = np.geomspace(1, 0.3, SHAPE[1])
    cv2.imwrite(str(folder / "page.png"), _photograph(paper, lamp, specks=0))
