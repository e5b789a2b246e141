"""How near a finite fleet under `nash` comes to an equilibrium: the paper's Theorem 2.1."""

import numpy as np

from phasefleet.study.reproduce.exhibit import (
    Exhibit,
    Row,
    panels,
    paper_game,
    population,
    traced,
)
from phasefleet.theory.game import Game
from phasefleet.theory.hindsight import hindsight_regret

SIZES = (4, 10, 30, 100, 300, 1000)
RUNS = 4
SETTLING_FRAMES = 150


def measured_regret(game: Game, size: int, run: int) -> float:
    """Of one more robot, averaged over the spread, in a simulated fleet that has settled."""
    fleet = population(game, "nash", size, 1000, run=run)
    frames = traced(fleet)[SETTLING_FRAMES:]
    field = np.exp(1j * (frames["heading"] - fleet.settings.omega0 * frames["time"][:, None])).mean(axis=1)
    interval = float(frames["time"][1] - frames["time"][0])
    return float(hindsight_regret(game, field, interval, game.spread * np.linspace(-0.8, 0.8, 5)).mean())


def by_fleet_size() -> Exhibit:
    figure, axes = panels("Paper, Theorem 2.1: regret under the Nash law, σ² = 0.1, γ = 0.1, R = 9")
    sizes = np.array(SIZES)
    regrets = np.array([[measured_regret(paper_game(), size, run) for run in range(RUNS)] for size in SIZES])
    means, errors = regrets.mean(axis=1), regrets.std(axis=1, ddof=1) / np.sqrt(RUNS)
    axes.errorbar(sizes, means, 2 * errors, fmt="o", label=f"mean of {RUNS} runs, ± 2 standard errors")
    axes.loglog(sizes, means[0] * (sizes / sizes[0]) ** -0.5, "k--", label="slope of the bound, 1/√N")
    axes.loglog(sizes, means[0] * sizes[0] / sizes, "k:", label="1/N")
    axes.set(xlabel="robots N", ylabel="regret against hindsight", xticks=sizes, xticklabels=sizes)
    axes.tick_params("x", which="minor", bottom=False, labelbottom=False)
    axes.legend(frameon=False)
    slope = float(np.polyfit(np.log(sizes), np.log(means), 1)[0])
    remark = f"{means[0]:.2g} at N = {sizes[0]}, {means[-1]:.2g} at {sizes[-1]}; published is a bound"
    return Exhibit(figure, [Row("paper Thm 2.1", "regret falls as N to the power", -0.5, slope, remark)])
