"""Where learning robots end, and whether they have the time."""

import math

import numpy as np

from phasefleet.control.policies import galerkin
from phasefleet.results.forecast.mean_field import closed_loop, game_of
from phasefleet.results.forecast.outlook import Forecast, Outlook
from phasefleet.results.trace import SHOWN_ROBOTS


def foresee(outlook: Outlook, found: Forecast) -> None:
    if found.critical_penalty is None:
        return
    order, slowest = found.predicted.get("order"), math.inf
    for policy, first, stop, _ in outlook.stage.groups:
        if not isinstance(policy, galerkin.Settings) or policy.learn == "none":
            continue
        if first >= SHOWN_ROBOTS or (policy.damped and order is None):
            continue
        shown = slice(first, min(stop, SHOWN_ROBOTS))
        loop = closed_loop(game_of(outlook, policy.penalty), policy)
        gain = loop.gain(order or 0.0, outlook.start.bias[0, shown])
        for name, value in zip(outlook.fleet.roster.names[shown], gain, strict=True):
            found.predicted.setdefault("robots", {})[name] = {
                "A": float(abs(value)),
                "phi": float(np.angle(value)),
            }
        if policy.learn == "gradient" and order is not None and not policy.step_decay:
            # The error's curvature is 2|w|² along A and 1/8 along φ, times |ψ|², which never falls below 1/N.
            curvature = min(1 / 8, float(1 / (8 * np.abs(gain).max() ** 2)))
            step = min(policy.step * max(order**2, 1 / outlook.fleet.size), 8 / outlook.fleet.period)
            slowest = min(slowest, step * curvature)
    if slowest < math.inf:
        found.theory["learning_time"] = needed = math.log(100) / slowest
        outlook.advise_duration(
            found, needed, f"at this `step` the slowest learner takes {needed:.3g} s to 1%"
        )
