"""One learner among Kuramoto oscillators: the paper's Figure 4."""

import numpy as np

from phasefleet.arrays import Complexes, Floats
from phasefleet.study.reproduce.exhibit import (
    PAPER_ROBOTS,
    Exhibit,
    Row,
    panels,
    paper_game,
    population,
    traced,
)
from phasefleet.theory.galerkin import ClosedLoop

DETUNING = 0.1
# The peers' Kuramoto gain κ, what it makes of them, and how long to run, s.
POPULATIONS = ((1.0, "synchrony", 500), (0.01, "incoherence", 10_000))


def _learned(peer_gain: float, duration: float, parametrization: str = "p2") -> tuple[Floats, Complexes]:
    game = paper_game()
    policy = {
        "kind": "galerkin",
        "penalty": game.penalty,
        "learn": "gradient",
        "parametrization": parametrization,
    }
    others = {"policy": {"gain": peer_gain}, "robots": {"r0": {"omega": 1 + DETUNING, "policy": policy}}}
    frames = traced(population(game, "galerkin", PAPER_ROBOTS, duration, **others))
    return frames["time"], frames["state"][:, 0, 0] + 1j * frames["state"][:, 0, 1]


def descent() -> Exhibit:
    figure, (amplitudes, phases) = panels(f"Paper, Fig. 4: a learner with ω = 1.1 among {PAPER_ROBOTS}", 2)
    best, rows = complex(ClosedLoop(paper_game()).gain(1.0, np.array([DETUNING]))[0]), []
    for peer_gain, regime, duration in POPULATIONS:
        times, gains = _learned(peer_gain, duration)
        amplitudes.semilogx(times[1:], np.abs(gains[1:]))
        phases.semilogx(times[1:], np.angle(gains[1:]), label=f"κ = {peer_gain:g}: {regime}")
        settled = float(times[np.flatnonzero(np.abs(gains / best - 1) > 0.01)[-1]])
        rows += [
            Row(
                "paper Fig. 4",
                f"learned A, {regime}",
                abs(best),
                float(abs(gains[-1])),
                f"within 1% after {settled:,.0f} s",
            ),
            Row("paper Fig. 4", f"learned φ, {regime}", float(np.angle(best)), float(np.angle(gains[-1]))),
        ]
    for axes, name, value in ((amplitudes, "A", abs(best)), (phases, "φ (rad)", np.angle(best))):
        axes.axhline(value, color="black", linestyle="--", linewidth=1, label="Galerkin value, (19)")
        axes.set(xlabel="time (s)", ylabel=name)
    phases.legend(frameon=False, fontsize="small", loc="upper right")
    simple = float(abs(_learned(1.0, 500, "p1")[1][-1]))
    return Exhibit(
        figure, [*rows, Row("paper (29)", "learned A under P1", 0.5 / paper_game().noise ** 2, simple)]
    )
