"""Pictures whose true mask is known: textured shapes, pasted on frames of the bundled clips."""

import tempfile
from functools import cache

import cv2
import numpy as np

from frames import MEDIA, Frame, play
from reports import read_rows


@cache
def real_frames(name, width, height):
    """Every tenth frame of a clip, in RGB."""
    clip, frames = cv2.VideoCapture(str(MEDIA / name)), []
    while clip.grab():
        if clip.get(cv2.CAP_PROP_POS_FRAMES) % 10 == 1:
            frame = cv2.resize(clip.retrieve()[1], (width, height), interpolation=cv2.INTER_AREA)
            frames.append(frame[..., ::-1])
    return frames


def blob(random, width, height):
    """A wavy shape near the middle."""
    y, x = np.mgrid[:height, :width]
    place = (x - width * random.uniform(0.4, 0.6)) + 1j * (y - height * random.uniform(0.45, 0.55))
    waves = sum(
        random.uniform(0, 0.5 / k) * np.cos(k * np.angle(place) + random.uniform(0, 7))
        for k in (2, 3, 5, 9)
    )
    return np.abs(place) < min(width, height) * 0.26 * (1 + waves)


def pasted(seed, width=160, height=120):
    """A picture and its mask. The shape is cut from the other clip, and tinted."""
    random = np.random.default_rng(seed)
    behind, cloth = (
        real_frames(name, width, height)[random.integers(7)]
        for name in random.permutation(["street.mp4", "cockatoo.mp4"])
    )
    mask = blob(random, width, height)
    cloth = cloth[::-1] * random.uniform(0.6, 1.2, 3) + random.uniform(0, 40, 3)
    cover = cv2.GaussianBlur(mask.astype(float), (3, 3), 0.5)[..., None]
    picture = cover * cloth + (1 - cover) * behind + random.normal(0, 2, behind.shape)
    return picture.clip(0, 255).round().astype(np.uint8), mask


def box_around(mask, margin=6):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return max(x - margin, 0), max(y - margin, 0), width + 2 * margin, height + 2 * margin


def coarse(mask, seed, size=48):
    """The mask as a neural network might give it: small, soft, a bit off and never quite sure."""
    random = np.random.default_rng(seed)
    small = cv2.resize(mask.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    error = cv2.resize(random.normal(0, 0.2, (8, 8)), (size, size), interpolation=cv2.INTER_CUBIC)
    soft = cv2.GaussianBlur(small, (0, 0), 1.2)
    return 0.02 + 0.96 * (soft + 4 * soft * (1 - soft) * error).clip(0, 1)


def as_frame(picture):
    return Frame("RGB", list(picture.transpose(2, 0, 1)))


def overlap(a, b):
    """Intersection over union."""
    return np.logical_and(a, b).sum() / max(np.logical_or(a, b).sum(), 1)


def cut(settings, frames, seeds=None):
    """The frames that come out of cudagraphcut, and its reports."""
    link, inputs = ("{seeds} ! it.seeds", {"seeds": seeds}) if seeds else ("", {})
    with tempfile.NamedTemporaryFile() as file:
        line = f"{{main}} ! cudagraphcut name=it {settings} location={file.name} ! {{sink}} {link}"
        return play(line, main=frames, **inputs), read_rows(file.name)
