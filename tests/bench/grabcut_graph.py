"""The graph of GrabCut's first cut, made apart from the element so that the solver's benchmark does
not move with the element's colour models."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

STEPS = (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)
COMPONENTS, SAMPLES, KMEANS_ROUNDS = 5, 20_000, 10
SMOOTHNESS, UNITS_PER_NAT, LEAST_VARIANCE = 50, 16, 0.01
CERTAIN = 9 * SMOOTHNESS


def costs(examples: Array, colors: Array, random: np.random.Generator) -> Array:
    """Of `colors`, under a Gaussian mixture that is fitted to `examples`."""
    samples = examples[random.integers(len(examples), size=SAMPLES)]
    centres = samples[:COMPONENTS].copy()
    for _ in range(KMEANS_ROUNDS):
        nearest = ((samples[:, None] - centres) ** 2).sum(2).argmin(1)
        for i in np.unique(nearest):
            centres[i] = samples[nearest == i].mean(0)

    likelihood: Array = np.full(len(colors), -np.inf)
    for i in np.unique(nearest):
        members, offsets = samples[nearest == i], colors - centres[i]
        covariance = np.cov(members.T, bias=True) + LEAST_VARIANCE * np.eye(3)
        distance = (offsets @ np.linalg.inv(covariance) * offsets).sum(1)
        weight = np.log(len(members) / SAMPLES) - np.log(np.linalg.det(covariance)) / 2
        likelihood = np.logaddexp(likelihood, weight - distance / 2)
    return -likelihood


def terminals(picture: Array, box: tuple[int, ...]) -> Array:
    random = np.random.default_rng(1)
    x, y, width, height = box
    inside = np.zeros(picture.shape[:2], bool)
    inside[y : y + height, x : x + width] = True
    colors = picture[inside].astype(float)
    preference = costs(picture[~inside].astype(float), colors, random) - costs(
        colors, colors, random
    )
    plane = np.full(inside.shape, -float(CERTAIN))
    plane[inside] = preference.clip(-CERTAIN, CERTAIN)
    return plane


def arcs(picture: Array, neighbours: int) -> Array:
    height, width, _ = picture.shape
    padded = np.pad(picture.astype(np.float32), ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    steps = STEPS[:neighbours]
    differences = (picture - padded[1 + dy :, 1 + dx :][:height, :width] for dx, dy in steps)
    contrast = np.array([np.einsum("yxc,yxc->yx", d, d) for d in differences], float)
    weights = SMOOTHNESS * np.exp(-contrast / (2 * np.nanmean(contrast)))
    return np.asarray(np.nan_to_num(weights / np.linalg.norm(steps, axis=1)[:, None, None]))


def networks(picture: Array, box: tuple[int, ...]) -> dict[int, bytes]:
    """Planar s32 matrices, by the neighbours of a pixel."""
    first = terminals(picture, box)[None]
    return {
        neighbours: np.rint(np.concatenate([first, arcs(picture, neighbours)]) * UNITS_PER_NAT)
        .astype(np.int32)
        .tobytes()
        for neighbours in (4, 8)
    }
