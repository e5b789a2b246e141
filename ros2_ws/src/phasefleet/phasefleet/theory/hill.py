"""Solutions of Hill's equation y″ = Q(θ)·y that may grow by any number of orders of magnitude.

A transfer is a 2×2 matrix that advances (y, y′). Arrays of them are [part, step, equation], where the parts
are the four entries and the logarithm of a common factor, which keeps the entries near 1.
"""

import math
from collections.abc import Callable

import numpy as np

from phasefleet.arrays import Floats


def steps(coefficient: Callable[[Floats], Floats], length: float, count: int) -> Floats:
    """The transfers across `count` equal steps from 0, by the fourth-order Magnus method.

    `coefficient` takes a column of angles and gives Q as [angle, equation].
    """
    step = length / count
    middle, reach = (np.arange(count)[:, None] + 0.5) * step, step / math.sqrt(12)
    early, late = coefficient(middle - reach), coefficient(middle + reach)
    diagonal, lower = (early - late) * (step * reach / 2), (early + late) * (step / 2)
    # The exponential of [[diagonal, step], [lower, −diagonal]], whose eigenvalues are ±√square.
    square = diagonal * diagonal + step * lower
    size, waves = np.sqrt(np.abs(square)) + 1e-150, square < 0
    odd = np.expm1(-2 * size) / -2
    even = 1 - odd
    odd[waves], even[waves] = np.sin(size[waves]), np.cos(size[waves])
    odd /= size
    growth = np.where(waves, 0, size)
    return np.array([even + odd * diagonal, odd * step, odd * lower, even - odd * diagonal, growth])


def _then(first: Floats, second: Floats) -> Floats:
    both = np.empty_like(first)
    both[:2] = second[0] * first[:2] + second[1] * first[2:4]
    both[2:4] = second[2] * first[:2] + second[3] * first[2:4]
    size = np.abs(both[:4]).max(axis=0)
    both[:4] /= size
    both[4] = first[4] + second[4] + np.log(size)
    return both


def across(transfers: Floats) -> Floats:
    """The one transfer across all the steps, whose number is a power of two."""
    while transfers.shape[1] > 1:
        transfers = _then(transfers[:, 0::2], transfers[:, 1::2])
    return transfers[:, 0]


def running(transfers: Floats) -> Floats:
    """The transfers from the start to the end of each step, whose number is a power of two."""
    if transfers.shape[1] == 1:
        return transfers
    so_far = transfers.copy()
    so_far[:, 1::2] = running(_then(transfers[:, 0::2], transfers[:, 1::2]))
    so_far[:, 2::2] = _then(so_far[:, 1:-1:2], transfers[:, 2::2])
    return so_far
