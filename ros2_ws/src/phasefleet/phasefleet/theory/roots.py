"""Root finding for many equations at once, without SciPy."""

from collections.abc import Callable

import numpy as np

from phasefleet.arrays import Floats, Ints, Numbers
from phasefleet.theory.game import UnsolvedError

MOST_STEPS = 200

Equations = Callable[[Floats, Ints], Floats]
Point = tuple[Numbers, Numbers]


def find_roots(equations: Equations, one: Point, other: Point, tolerance: float) -> Floats:
    """The roots between two (x, value) points of opposite sign, by Anderson and Björck's false position.

    `equations(x, which)` gives the values of the equations numbered `which`. Each stops on its own, when
    its value or its bracket is negligible, so a root does not depend on the others solved with it.
    """
    kept, kept_value, last, last_value = np.array(np.broadcast_arrays(*one, *other), float).reshape(4, -1)
    open_ = np.arange(len(last))
    for _ in range(MOST_STEPS):
        wide = np.abs(last - kept)[open_] > 1e-15 * np.abs(last[open_])
        open_ = open_[wide & ~(np.abs(last_value[open_]) <= tolerance)]
        if not len(open_):
            return np.asarray(last)
        a, at_a, b, at_b = kept[open_], kept_value[open_], last[open_], last_value[open_]
        x = b - at_b * (b - a) / (at_b - at_a)
        value = equations(x, open_)
        crossed, shrink = value * at_b < 0, 1 - value / at_b
        kept[open_] = np.where(crossed, b, a)
        kept_value[open_] = np.where(crossed, at_b, at_a * np.where(shrink > 0.01, shrink, 0.5))
        last[open_], last_value[open_] = x, value
    raise UnsolvedError(f"a root was not found in {MOST_STEPS} steps")


def find_root(equation: Callable[[float], float], one: Point, other: Point, tolerance: float) -> float:
    return float(find_roots(lambda x, _: np.array([equation(float(x[0]))]), one, other, tolerance)[0])
