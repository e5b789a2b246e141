"""How far a fleet is from a formation."""

import numpy as np

from phasefleet.arrays import Complexes, Floats, Numbers


def pattern_error(headings: Floats, clusters: int) -> Floats:
    """The largest angle between a heading and its place among equal, evenly spaced clusters.

    Robots are along the last axis. The pattern may have any rotation, and the robots any order in it.
    """
    size = headings.shape[-1]
    # Cutting the circle in its widest gap splits no cluster.
    around = np.sort(headings % (2 * np.pi), axis=-1)
    gaps = np.diff(around, axis=-1, prepend=around[..., -1:] - 2 * np.pi)
    start = np.take_along_axis(around, gaps.argmax(axis=-1)[..., None], axis=-1)
    places = 2 * np.pi / clusters * (np.arange(size) * clusters // size)
    offsets = np.sort((around - start) % (2 * np.pi), axis=-1) - places
    return np.asarray(np.abs(offsets - offsets.mean(axis=-1, keepdims=True)).max(axis=-1))


def circle_error(positions: Complexes, headings: Floats, radius: Numbers) -> Floats:
    """How far the worst robot's circle strays from the fleet's mean circle, as a share of its radius.

    `radius` is speed / omega0 for each robot, so it is negative when they turn clockwise.
    """
    centres = positions + 1j * radius * np.exp(1j * headings)
    strays = np.abs(centres - centres.mean(axis=-1, keepdims=True)) + np.abs(radius - np.mean(radius))
    return np.asarray(strays.max(axis=-1) / abs(np.mean(radius)))
