"""Galerkin control for a robot that is told neither its ω nor σ, and measures both from its own motion.

    y = Δθ − command·Δt,        δ = mean(y) / Δt,        σ² = (var y + 2·cov(y, previous y)) / Δt

Error in a measured heading enters two successive y with opposite signs, so the covariance removes it.
"""

import math

from phasefleet.arrays import Numbers
from phasefleet.control.elementary import wrap
from phasefleet.control.policies.galerkin import (
    ALPHA_IMAG,
    ALPHA_REAL,
    DETUNING,
    DIFFUSION,
    LEARNER,
    PENALTY,
    STIFFEST_ESTIMATE,
    Settings,
    control,
    diffusion_in_use,
)
from phasefleet.control.policy import Channels, Memory, Robots, Tick, mean_heard, say_heading
from phasefleet.theory.galerkin import alpha, raised

USES_DETUNING, LAST_TICK, RUN, LAST_HEADING, LAST_SLIP = range(LEARNER, LEARNER + 5)
SLIPS, SUM, SQUARES, PAIRS, PRODUCTS = range(LAST_SLIP + 1, LAST_SLIP + 6)

FEWEST_SLIPS = 20  # with fewer, the robot keeps its course


def prepare(settings: Settings, robots: Robots) -> list[Numbers]:
    known = [0.0, 0.0, settings.penalty, 0.0, 0.0, settings.damped, settings.parametrization == "p2"]
    return [*known, -math.inf, *[0.0] * (PRODUCTS - LAST_TICK)]


speak = say_heading


def observe(tick: Tick, memory: Memory) -> None:
    """Add this tick's y to the sums. RUN counts the ticks since a gap, across which y means nothing."""
    run = memory[RUN] + 1 if tick.number == memory[LAST_TICK] + 1 else 0.0
    slip = min(run, 1.0) * wrap(tick.heading - memory[LAST_HEADING] - tick.turn_rate * tick.period)
    memory[SLIPS] += min(run, 1.0)
    memory[SUM] += slip
    memory[SQUARES] += slip * slip
    memory[PAIRS] += min(run, 2.0) - min(run, 1.0)
    memory[PRODUCTS] += slip * memory[LAST_SLIP]
    memory[LAST_TICK] = tick.number
    memory[RUN] = run
    memory[LAST_HEADING] = tick.heading
    memory[LAST_SLIP] = slip


def infer(tick: Tick, memory: Memory) -> None:
    slips = max(memory[SLIPS], 1.0)
    mean = memory[SUM] / slips
    variance = max(memory[SQUARES] / slips - mean * mean, 0.0)
    covariance = (memory[PRODUCTS] - memory[PAIRS] * mean * mean) / max(memory[PAIRS], 1.0)
    # A σ² below its own standard error cannot be told from that error.
    memory[DIFFUSION] = max(variance + 2 * covariance, variance / math.sqrt(slips)) / (2 * tick.period)
    memory[DETUNING] = memory[USES_DETUNING] * mean / tick.period


def steer(tick: Tick, memory: Memory, heard: Channels) -> float:
    observe(tick, memory)
    infer(tick, memory)
    psi = mean_heard(tick, heard[0])
    least = tick.period / (4 * STIFFEST_ESTIMATE * memory[PENALTY])
    real, imaginary = alpha(
        raised(diffusion_in_use(memory, psi), memory[DETUNING], least**2), memory[DETUNING]
    )
    trust = 1.0 if memory[SLIPS] >= FEWEST_SLIPS else 0.0
    memory[ALPHA_REAL], memory[ALPHA_IMAG] = trust * real, trust * imaginary
    return control(tick, memory, psi)
