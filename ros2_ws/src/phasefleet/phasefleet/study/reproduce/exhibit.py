"""What the exhibits share: the paper's population, and the shape of a figure and of a table row."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from phasefleet.batch.simulation import Hooks, simulate
from phasefleet.fleet.fleet import Fleet
from phasefleet.fleet.load import load
from phasefleet.results.trace import Frames
from phasefleet.theory.game import Game

PAPER_ROBOTS = 200


class Row(NamedTuple):
    source: str
    quantity: str
    published: float | None  # None where the source makes a claim without a number
    computed: float
    remark: str = ""


class Exhibit(NamedTuple):
    figure: Figure
    rows: list[Row]


def paper_game(sigma2: float = 0.1, spread: float = 0.1, penalty: float = 9.0) -> Game:
    return Game(math.sqrt(sigma2), spread, penalty)


def population(game: Game, kind: str, size: int, duration: float, **others: Any) -> Fleet:
    """Oscillators that all hear each other. Their gains are a few tenths of 1/s, so slow ticks suffice."""
    settings = {
        "graph": {"kind": "complete", "size": size},
        "defaults": {"type": "oscillator"},
        "policy": {"kind": kind, "penalty": game.penalty},
        "omega0": 1,
        "spread": game.spread,
        "noise": game.noise,
        "rate": 5,
        "duration": duration,
    }
    return load(settings | others)


def evenly_detuned(size: int, spread: float) -> Mapping[str, Any]:
    """A `robots` section whose turn rates fill the spread with no sampling error."""
    return {f"r{k}": {"omega": 1 + spread * (2 * k + 1 - size) / size} for k in range(size)}


def traced(fleet: Fleet) -> Frames:
    parts: list[Frames] = []
    simulate(fleet, hooks=Hooks(record=parts.append))
    return np.concatenate(parts)


def panels(title: str, columns: int = 1) -> tuple[Figure, Any]:
    figure = Figure(figsize=(max(7.5, 5 * columns), 4.6), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(1, columns)
