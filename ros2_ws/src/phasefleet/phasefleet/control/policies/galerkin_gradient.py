"""Galerkin control that learns α = A·e^{iφ} by descending the projected Bellman error.

    e = |ψ|² · |αw − ¼|²,    w = D + iδ,        dA/dt = −ε·∂e/∂A,    dφ/dt = −ε·∂e/∂φ

P1 takes δ = 0, so φ stays 0. The descent may end at (−A, φ + π), which is the same α.

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", (25), (26) and section VI.
"""

import math

from phasefleet.arrays import Numbers
from phasefleet.control.elementary import dot, phasor
from phasefleet.control.policies import galerkin
from phasefleet.control.policies.galerkin import (
    ALPHA_IMAG,
    ALPHA_REAL,
    DETUNING,
    LEARNER,
    PENALTY,
    Settings,
    control,
    diffusion_in_use,
)
from phasefleet.control.policy import Channels, Memory, Robots, Tick, mean_heard, say_heading

AMPLITUDE, PHASE, STEP, DECAY, AGE = range(LEARNER, LEARNER + 5)


def prepare(settings: Settings, robots: Robots) -> list[Numbers]:
    amplitude, phase = settings.start
    known = galerkin.prepare(settings, robots)[PENALTY:]
    decay = 1 / settings.step_decay if settings.step_decay else 0.0
    start = [amplitude * math.cos(phase), amplitude * math.sin(phase)]
    return [*start, *known, amplitude, phase, settings.step, decay, 0.0]


speak = say_heading


def steer(tick: Tick, memory: Memory, heard: Channels) -> float:
    psi = mean_heard(tick, heard[0])
    w = complex(diffusion_in_use(memory, psi), memory[DETUNING])
    amplitude, turned = memory[AMPLITUDE], phasor(memory[PHASE]) * w

    step = memory[STEP] / (1 + memory[DECAY] * memory[AGE]) * dot(psi, psi) * tick.period
    # Euler steps diverge beyond min(16, 1/|w|²), so stay at half of that.
    step = min(step, 8.0, 0.5 / dot(w, w))
    memory[AMPLITUDE] -= step * (2 * amplitude * dot(w, w) - turned.real / 2)
    memory[PHASE] -= step * amplitude * turned.imag / 2
    memory[AGE] += tick.period

    lead = phasor(memory[PHASE])
    memory[ALPHA_REAL], memory[ALPHA_IMAG] = memory[AMPLITUDE] * lead.real, memory[AMPLITUDE] * lead.imag
    return control(tick, memory, psi)
