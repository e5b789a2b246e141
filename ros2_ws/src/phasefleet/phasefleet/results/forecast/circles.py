"""Forecasts for formations."""

import math

import numpy as np

from phasefleet.control.policies.formation import CIRCLE_TOLERANCE, HEADING_TOLERANCE, Settings
from phasefleet.control.safety import APPROACH_RATE, reach
from phasefleet.results.forecast.outlook import Forecast, Outlook, rounded_up
from phasefleet.theory.laplacian import convergence_rate

# Settling takes about this many time constants of the heading terms and of the estimator, in simulation.
HEADING_CONSTANTS = 15
CIRCLE_CONSTANTS = 15
ESTIMATOR_CONSTANTS = 12


def foresee(outlook: Outlook, policy: Settings, found: Forecast) -> None:
    if not outlook.communicates:
        return
    clusters, gains = policy.cluster_count(outlook.fleet.size), np.abs(policy.gains(outlook.robots))
    if policy.circle:
        _check_circle(outlook, clusters, found)
    # A robot's heading wanders by about σ/√(2K), and the worst of a fleet by three times that.
    if (wander := 3 * outlook.fleet.settings.noise / math.sqrt(2 * gains.min())) > HEADING_TOLERANCE:
        say = found.rule_out if wander > 3 * HEADING_TOLERANCE else found.advise
        say(
            f"noise moves headings by about {wander:.2g} rad, and a formation allows {HEADING_TOLERANCE:g}",
            f"set gain: {rounded_up(gains.max() * (wander / HEADING_TOLERANCE) ** 2)}, or lower the noise",
        )
    if found.goal_ruled_out:
        return
    needed = HEADING_CONSTANTS / gains.min() + policy.circle * CIRCLE_CONSTANTS / (
        abs(outlook.robots.omega0) or 1
    )
    exchange = 0.5 * (1 - outlook.fleet.radio.loss) / (outlook.robots.period + outlook.robots.delay)
    if (modes := outlook.modes(exchange / outlook.robots.divisor)) is not None:
        needed += ESTIMATOR_CONSTANTS / convergence_rate(modes)
    found.theory["settling_time"] = float(needed)
    if outlook.advise_duration(found, needed, f"this formation takes about {needed:.0f} s"):
        found.predicted |= {"order": float(clusters == 1), "clusters": clusters}


def _check_circle(outlook: Outlook, clusters: int, found: Forecast) -> None:
    fleet, chassis = outlook.fleet, outlook.fleet.chassis
    speed = float(chassis.speed.mean())
    found.theory["circle_radius"] = radius = speed / abs(fleet.settings.omega0)
    if np.abs(chassis.speed - speed).max() > CIRCLE_TOLERANCE * speed:
        found.rule_out("robots of unequal speed drive circles of unequal size", "give them one speed")
    if clusters < fleet.size and (chassis.size > 0).sum() > clusters:
        found.rule_out(
            "robots in one cluster would stand on the same spot of the circle",
            f"set circle: false, or clusters: {fleet.size}, or in simulation radius: 0",
        )
    elif outlook.has_radii:
        seen = reach(chassis, outlook.robots.delay + 2 * fleet.period).max()
        bearing = math.pi / fleet.size
        room = (
            seen
            + (chassis.clearance + chassis.speed * (math.cos(bearing) + chassis.doubt) / APPROACH_RATE).max()
        )
        if (chord := 2 * radius * math.sin(bearing)) < room:
            say = found.rule_out if chord < (chassis.clearance.max() + seen) else found.advise
            say(
                f"on a circle of radius {radius:.3g} m neighbours are {chord:.3g} m apart, "
                f"and safety slows them within {room:.3g} m",
                f"widen the circle with an omega0 of at most {0.8 * abs(fleet.settings.omega0) * chord / room:.2g}",
            )
    left, right, bottom, top = fleet.settings.walls
    span = 2 * (radius + float(chassis.clearance.max()))
    if outlook.has_radii and span > min(right - left, top - bottom):
        found.rule_out(
            f"the circle needs {span:.3g} m of floor", "widen the arena, lower the speed or raise omega0"
        )
