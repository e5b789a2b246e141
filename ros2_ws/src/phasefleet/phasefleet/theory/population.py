"""From one robot to an infinite fleet: means over the detuning, and the order that reproduces itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.theory.game import UnsolvedError
from phasefleet.theory.roots import find_root

PANEL_NODES = 16
PANEL_PARTS = 3
TOLERANCE = 1e-7  # on a panel's last Legendre terms, relative to the mean; its Gauss sum is far better
ROUNDING = 1e-13
MOST_PANELS = 100
TOO_WIDE = "the noise is too small beside the spread for the mean over turn rates to converge"

NODES, WEIGHTS = np.polynomial.legendre.leggauss(PANEL_NODES)
LAST_TERMS = np.polynomial.legendre.legvander(NODES, PANEL_NODES - 1)[:, -2:] * WEIGHTS[:, None]


class Steady(NamedTuple):
    """The stationary state of an infinite fleet."""

    order: float
    cost: float  # per robot


def mean_over_spread(values: Callable[[Floats], Floats], spread: float) -> float:
    """The mean of an even function of δ over ±spread, by Gauss panels that split where it is not smooth."""
    if spread == 0:
        return float(values(np.zeros(1))[0])
    starts, width, total = np.zeros(1), 1.0, 0.0
    while len(starts) <= MOST_PANELS:
        nodes = starts[:, None] + width * (NODES + 1) / 2
        found = values(spread * nodes.ravel()).reshape(nodes.shape)
        sums = found @ WEIGHTS * width / 2
        rough = (
            np.abs(found @ LAST_TERMS).max(axis=1) * width > TOLERANCE * abs(total + sums.sum()) + ROUNDING
        )
        total += float(sums[~rough].sum())
        if not rough.any():
            return total
        width /= PANEL_PARTS
        starts = (starts[rough, None] + width * np.arange(PANEL_PARTS)).ravel()
    raise UnsolvedError(TOO_WIDE)


def settled_order(alignment: Callable[[float, Floats], Floats], spread: float, excess: float) -> float:
    """The r > 0 for which r = E[cos θ], or 0 if incoherence is stable.

    `alignment(r, δ)` is E[cos θ] for robots of detuning δ in a fleet of order r. `excess` is the limit of
    1 − r / E[cos θ] as r → 0, which is positive exactly when incoherence is unstable.
    """

    def gain(order: float) -> float:
        produced = mean_over_spread(lambda detuning: alignment(order, detuning), spread)
        if not produced > 0:
            raise UnsolvedError(TOO_WIDE)
        return 1 - order / produced

    return find_root(gain, (0.0, excess), (1.0, gain(1.0)), 1e-10) if excess > 1e-9 else 0.0
