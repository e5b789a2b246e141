"""The game's equilibrium: every robot plays its best response to the order that those responses produce.

The mean heading is taken to turn at omega0, the middle of the spread.

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", (7) and (8).
"""

import math
from functools import lru_cache, partial

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.theory.best_response import alignment, best_response, least_cost
from phasefleet.theory.game import Game
from phasefleet.theory.population import Steady, mean_over_spread, settled_order

# The control is solved at δ = scale·sinh(j / LATTICE_DENSITY) for whole j, a block of j at a time.
LATTICE_DENSITY = 32
LATTICE_BLOCK = 16


@lru_cache(maxsize=256)
def equilibrium(game: Game) -> Steady:
    order = settled_order(partial(alignment, game), game.spread, 1 - game.penalty / game.critical_penalty)
    return Steady(order, mean_least_cost(game, order))


def mean_least_cost(game: Game, order: float) -> float:
    """The best response's cost, averaged over the spread. Any law's regret is its own cost less this."""
    return mean_over_spread(partial(least_cost, game, order), game.spread)


def feedback_table(game: Game, detuning: Floats, points: int) -> Floats:
    """The equilibrium control as [robot, angle], at `points` angles evenly spaced on [0, 2π).

    It is interpolated on a lattice of detunings that depends on the game alone. So a large fleet costs few
    solves, and a robot gets the same row whether it asks alone or with the others.
    """
    order = equilibrium(game).order
    if order == 0:
        return np.zeros((len(detuning), points))
    place = np.arcsinh(np.abs(detuning) / _lattice_scale(game, order)) * LATTICE_DENSITY
    blocks, within = np.divmod(place, LATTICE_BLOCK)
    table = np.empty((len(detuning), points))
    for block in np.unique(blocks):
        members, solved = blocks == block, _solved_block(game, int(block), points)
        below, share = np.divmod(within[members], 1)
        table[members] = (
            solved[below.astype(int)] + share[:, None] * np.diff(solved, axis=0)[below.astype(int)]
        )
    # A slow robot's control is a fast one's, seen in a mirror.
    table[detuning < 0] = -table[detuning < 0][:, -np.arange(points)]
    return table


def _lattice_scale(game: Game, order: float) -> float:
    return max(game.diffusion, math.sqrt(order / (4 * game.penalty)))


@lru_cache(maxsize=256)
def _solved_block(game: Game, block: int, points: int) -> Floats:
    order = equilibrium(game).order
    lattice = float(block * LATTICE_BLOCK) + np.arange(LATTICE_BLOCK + 1)
    found = best_response(game, order, _lattice_scale(game, order) * np.sinh(lattice / LATTICE_DENSITY))
    angles = 2 * np.pi * np.arange(points) / points
    return np.array([np.interp(angles, found.angles, row, period=2 * np.pi) for row in found.control])
