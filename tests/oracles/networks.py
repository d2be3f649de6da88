"""Grid graphs as planes of capacities, and their minimum cuts by SciPy."""

import numpy as np
from scipy.sparse import csgraph, csr_array

STEPS = (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)
MAX_ARC = 2**27 - 1
INT32 = np.iinfo(np.int32)


def arcs_of(planes):
    """The tails, heads and capacities of the arcs that stay within the grid."""
    _, height, width = planes.shape
    y, x = np.mgrid[:height, :width]
    arcs = []
    for (dx, dy), plane in zip(STEPS, planes[1:], strict=False):
        inside = (x + dx >= 0) & (x + dx < width) & (y + dy >= 0) & (y + dy < height)
        tails = (y * width + x)[inside]
        arcs.append([tails, tails + dy * width + dx, plane[inside]])
    return np.hstack(arcs)


def minimum_cut(planes):
    """The flow, and 255 for each pixel that then cannot reach the sink."""
    terminals = planes[0].ravel().clip(-INT32.max, INT32.max)
    pixels, source, sink = np.arange(terminals.size), terminals.size, terminals.size + 1
    feeds = terminals > 0
    ends = np.where(feeds, source, pixels), np.where(feeds, pixels, sink), np.abs(terminals)
    tails, heads, capacities = np.hstack([arcs_of(planes), ends]).astype(np.int32)
    graph = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    flows = csgraph.maximum_flow(graph, source, sink).flow.astype(np.int64)

    labels = np.full(sink + 1, 255)
    labels[csgraph.breadth_first_order((graph - flows > 0).T, sink, return_predecessors=False)] = 0
    return flows[[source]].sum(), labels[:source].reshape(planes[0].shape)


def cost_of(planes, labels):
    """The capacity of the cut that `labels` make."""
    chosen, terminals = labels.ravel() > 0, planes[0].ravel()
    tails, heads, capacities = arcs_of(planes)
    parted = capacities[chosen[tails] & ~chosen[heads]].sum()
    return parted + np.where(chosen, -terminals, terminals).clip(0).sum()


def random_network(random, width, height, neighbours):
    """Small capacities make ties, and the largest make flows past 32 bits."""
    shape = height, width
    strongest = random.choice([1, 3, 100, 10**6, MAX_ARC])
    arcs = random.integers(0, strongest, (neighbours, *shape), endpoint=True)
    arcs *= random.random(arcs.shape) < random.choice([0.4, 0.8, 1])
    reach = min(strongest * random.choice([1, 4, 100]), INT32.max)
    terminals = random.integers(-reach - (reach == INT32.max), reach, shape, endpoint=True)
    if random.random() < 0.3:
        # Sources on one side and sinks on the other make long paths.
        terminals = np.abs(terminals + 1) * np.where(np.arange(width) < width / 2, 1, -1)
    terminals *= random.random(shape) < random.choice([0.01, 0.3, 1])
    return np.concatenate([[terminals.clip(INT32.min, INT32.max)], arcs])


def snake(width, height):
    """One path, which winds through every pixel."""
    planes = np.zeros((5, height, width), np.int64)
    planes[1:3] = planes[4, 0::2, -1] = planes[4, 1::2, 0] = 7
    planes[0, 0, 0] = 5
    planes[0, -1, -(height % 2)] = -9
    return planes
