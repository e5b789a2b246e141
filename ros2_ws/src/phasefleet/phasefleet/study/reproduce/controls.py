"""The shape of the optimal control and of its approximations: the paper's Figures 2, 5 and 6."""

from typing import Any

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.study.reproduce.exhibit import Exhibit, Row, panels, paper_game
from phasefleet.theory.best_response import Response, best_response
from phasefleet.theory.galerkin import ClosedLoop, bellman_residual, steady
from phasefleet.theory.game import Game
from phasefleet.theory.nash import equilibrium

DETUNINGS = np.array([-0.1, 0.0, 0.1])
VARIANCES = (0.1, 0.2)


def _optimal(game: Game, detunings: Floats) -> Response:
    return best_response(game, equilibrium(game).order, detunings)


def _galerkin(game: Game, detunings: Floats) -> Response:
    return ClosedLoop(game).response(steady(ClosedLoop(game)).order, detunings)


def _mean_at_pi(values: Floats) -> Floats:
    """The paper draws the wave at the moment when its mean is π."""
    return np.roll(values, values.shape[-1] // 2, axis=-1)


def _draw_controls(axes: Any, response: Response, style: str, name: str) -> None:
    for number, (detuning, control) in enumerate(zip(DETUNINGS, _mean_at_pi(response.control), strict=True)):
        axes.plot(response.angles, control, f"C{number}{style}", label=f"{name}, ω = {1 + detuning:g}")
    axes.axhline(0, color="lightgrey", linewidth=0.8, zorder=0)
    axes.set(xlabel="θ (the mean heading is π)", ylabel="control u", xlim=(0, 2 * np.pi))


def beside_kuramoto() -> Exhibit:
    figure, (axes, densities) = panels(
        "Paper, Fig. 2: the optimal control and Kuramoto's, σ² = 0.1, R = 9", 2
    )
    optimal = _optimal(paper_game(), DETUNINGS)
    amplitude = float(optimal.first_harmonic()[0][1])
    _draw_controls(axes, optimal, "", "optimal")
    gain = amplitude / equilibrium(paper_game()).order
    axes.plot(optimal.angles, amplitude * np.sin(optimal.angles), "k--", label=f"Kuramoto, κ = {gain:.2f}")
    for detuning, density in zip(DETUNINGS, _mean_at_pi(optimal.density), strict=True):
        densities.plot(optimal.angles, density, "--" if detuning > 0 else "-", label=f"ω = {1 + detuning:g}")
    densities.set(xlabel=axes.get_xlabel(), ylabel="density p", xlim=axes.get_xlim())
    axes.legend(frameon=False, fontsize="small", loc=(0.15, 0.01))
    densities.legend(frameon=False, fontsize="small")
    share = amplitude**2 / 2 / float((optimal.control[1] ** 2).mean())
    return Exhibit(
        figure, [Row("paper Fig. 2", "share of u*² in its first harmonic", None, share, "close to Kuramoto")]
    )


def beside_galerkin() -> Exhibit:
    figure, both = panels("Paper, Fig. 5: the optimal and the Galerkin control, R = 9", 2)
    for axes, sigma2 in zip(both, VARIANCES, strict=True):
        _draw_controls(axes, _optimal(paper_game(sigma2), DETUNINGS), "", "optimal")
        _draw_controls(axes, _galerkin(paper_game(sigma2), DETUNINGS), "--", "Galerkin")
        axes.set_title(f"σ² = {sigma2}")
    both[0].legend(frameon=False, fontsize="small")
    game = paper_game()
    stated = 1 / (64 * game.penalty * game.diffusion**2)
    gain = complex(ClosedLoop(game).gain(1.0, np.zeros(1))[0])
    residual = float(bellman_residual(game, 1.0, 0.0, gain, np.zeros(1))[0])
    paid = float(_galerkin(game, DETUNINGS).cost[1])
    return Exhibit(
        figure,
        [
            Row(
                "paper Fig. 5",
                "u* at the mean, ω = 1",
                0.0,
                round(float(_optimal(game, DETUNINGS).control[1, 0]), 6) + 0.0,
            ),
            Row("paper Thm 5.1", "Bellman error ε, ω = 1", stated, residual),
            Row(
                "paper Thm 5.1",
                "Galerkin cost, ω = 1",
                0.25 - stated,
                paid,
                "erratum: ¼ − ε is not the cost paid",
            ),
        ],
    )


def first_harmonics() -> Exhibit:
    figure, (magnitudes, phases) = panels("Paper, Fig. 6: the control's first harmonic, R = 9", 2)
    detunings, rows = np.linspace(-0.1, 0.1, 41), []
    for number, sigma2 in enumerate(VARIANCES):
        peaks = []
        for name, solve, style in (("optimal", _optimal, ""), ("Galerkin", _galerkin, "--")):
            amplitude, phase = solve(paper_game(sigma2), detunings).first_harmonic()
            magnitudes.plot(1 + detunings, amplitude / 2, f"C{number}{style}")
            phases.plot(1 + detunings, phase, f"C{number}{style}", label=f"{name}, σ² = {sigma2}")
            peaks.append(float(amplitude.max()))
        quantity = f"Galerkin / optimal magnitude, σ² = {sigma2}"
        rows.append(Row("paper Fig. 6", quantity, None, peaks[1] / peaks[0], "Galerkin is more aggressive"))
    magnitudes.set(xlabel="ω", ylabel="magnitude", ylim=(0, None))
    phases.set(xlabel="ω", ylabel="phase (rad)")
    phases.legend(frameon=False)
    return Exhibit(figure, rows)
