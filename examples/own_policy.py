"""Turn towards the neighbours' mean heading, at a capped rate.

    u = clip(gain · arg(ψ·e^{−iθ}), ±limit)

Unlike the Laplacian law's sine, the pull is strongest when a robot faces the wrong way.
"""

import cmath

from phasefleet.control.policy import Channels, Memory, Policy, Robots, Tick
from phasefleet.settings import Positive


class Settings(Policy):
    kind: str = "follow"
    gain: Positive = 1.0  # 1/s
    limit: Positive = 0.5  # rad/s


def prepare(settings: Settings, robots: Robots) -> list[float]:
    return [settings.gain, settings.limit]


def steer(tick: Tick, memory: Memory, heard: Channels) -> float:
    if tick.weight == 0:
        return 0.0
    gain, limit = memory[0], memory[1]
    error = cmath.phase(heard[0] * tick.phasor.conjugate())
    return max(-limit, min(limit, gain * error))
