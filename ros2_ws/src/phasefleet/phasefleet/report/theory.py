"""Theory, to be shown beside a run."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasefleet.arrays import Floats
from phasefleet.control.elementary import TAU
from phasefleet.control.policies import galerkin, nash, rsap
from phasefleet.fleet.fleet import Fleet
from phasefleet.results import measures
from phasefleet.results.forecast import Outlook, mean_field, play
from phasefleet.results.trace import Frames
from phasefleet.theory.game import UnsolvedError

DRAWN_FRAMES = 2000
DRAWN_POINTS = 1500
DRAWN_LEARNERS = 6
DETUNINGS = 48
RUN, THEORY = "C0", "black"


def theory_figure(fleet: Fleet, frames: Frames, predicted: dict[str, Any]) -> Figure | None:
    """The run drawn over what theory expects of it; None where theory has no curve to offer."""
    outlook = Outlook(fleet)
    frames = frames[:: len(frames) // DRAWN_FRAMES + 1]
    policy, late = outlook.stage.policy, frames[frames["time"] >= fleet.settings.duration / 2]
    figure = Figure(figsize=(12, 4), layout="constrained")
    if "robots" in predicted and len(frames):
        _draw_learning(figure, outlook, frames, predicted["robots"])
    elif "mean_cost" in predicted and len(late) and isinstance(policy, galerkin.Settings | nash.Settings):
        try:
            _draw_game(figure, outlook, policy, late)
        except UnsolvedError:
            return None
    elif "mean_potential" in predicted and len(late) and isinstance(policy, rsap.Settings):
        _draw_gibbs(figure.subplots(), outlook, policy, late)
    else:
        return None
    for axes in figure.axes:
        axes.legend(frameon=False)
    return figure


def _draw_game(figure: Figure, outlook: Outlook, policy: mean_field.Player, late: Frames) -> None:
    game, (density, control) = mean_field.game_of(outlook, policy.penalty), figure.subplots(1, 2)
    phasors = np.exp(1j * late["heading"])
    offsets = np.angle(phasors * np.nansum(phasors, axis=1, keepdims=True).conj())
    seen = np.isfinite(offsets)
    density.hist(
        offsets[seen], 72, range=(-np.pi, np.pi), density=bool(seen.any()), color=RUN, alpha=0.5, label="run"
    )
    fleet_wide = mean_field.response(
        game, policy, game.spread * (2 * np.arange(DETUNINGS) + 1 - DETUNINGS) / DETUNINGS
    )
    _draw_around(density, fleet_wide.angles, fleet_wide.density.mean(axis=0), color=THEORY, label="theory")

    bias = outlook.start.bias[0, : offsets.shape[1]]
    shown = np.unique([bias.argmin(), np.abs(bias).argmin(), bias.argmax()])
    single = mean_field.response(game, policy, bias[shown])
    for number, robot in enumerate(shown):
        turns = late["turn_rate"][-DRAWN_POINTS:, robot] - outlook.fleet.settings.omega0
        label = f"{outlook.fleet.roster.names[robot]}, δ = {bias[robot]:.2g} rad/s"
        control.plot(offsets[-DRAWN_POINTS:, robot], turns, ".", color=f"C{number}", alpha=0.5, label=label)
        _draw_around(
            control, single.angles, single.control[number], color=THEORY, label=None if number else "theory"
        )
    for axes, quantity in ((density, "density (1/rad)"), (control, "control u (rad/s)")):
        axes.set(xlabel="heading from the fleet's mean (rad)", ylabel=quantity, xlim=(-np.pi, np.pi))


def _draw_around(axes: Axes, angles: Floats, values: Floats, **style: Any) -> None:
    centred = (angles + np.pi) % TAU - np.pi
    axes.plot(np.sort(centred), values[centred.argsort()], linewidth=1, **style)


def _draw_learning(
    figure: Figure, outlook: Outlook, frames: Frames, limits: dict[str, dict[str, float]]
) -> None:
    amplitude, phase = figure.subplots(1, 2)
    frames = frames[frames["time"] >= outlook.stage.clock.first * outlook.fleet.period]
    names = list(limits)[:DRAWN_LEARNERS]
    for number, name in enumerate(names):
        real, imaginary = frames["state"][:, outlook.fleet.roster.names.index(name)].T
        for axes, values, key in (
            (amplitude, np.hypot(real, imaginary), "A"),
            (phase, np.arctan2(imaginary, real), "phi"),
        ):
            axes.plot(frames["time"], values, color=f"C{number}", label=name)
            axes.axhline(
                limits[name][key], color=f"C{number}", linestyle="--", label=None if number else "theory"
            )
    amplitude.set(xlabel="time (s)", ylabel="A", ylim=(0, 2 * max(limits[name]["A"] for name in names)))
    phase.set(xlabel="time (s)", ylabel="φ (rad)")


def _draw_gibbs(axes: Axes, outlook: Outlook, policy: rsap.Settings, late: Frames) -> None:
    game = play.listed_game(outlook, policy)
    assert game is not None
    visited = measures.potential([outlook.graph], late["state"][:, None, :, 0], policy).ravel()
    # Slightly wider than the range, so that no level of the potential falls on an edge.
    margin = 0.0123 * np.ptp(game.potential)
    edges = np.linspace(game.potential.min() - margin, game.potential.max() + 1.1 * margin, 41)
    expected, _ = np.histogram(game.potential, edges, weights=play.late_law(outlook, policy, game))
    middles, possible = (edges[1:] + edges[:-1]) / 2, np.histogram(game.potential, edges)[0] > 0
    axes.bar(
        middles,
        np.histogram(visited, edges)[0] / len(visited),
        np.diff(edges),
        color=RUN,
        alpha=0.5,
        label="run",
    )
    axes.plot(middles[possible], expected[possible], "o", color=THEORY, label="Gibbs law")
    axes.set(xlabel="potential", ylabel="share of the second half")
