"""The mean-field oscillator game.

    dθ = (δ + u) dt + σ dW,        cost rate  ¼(1 − r cos θ) + ½Ru²

θ is measured from the fleet's mean heading, r is the fleet's order, and the detuning δ = ω − ω0 is
uniform on ±γ.

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", (1) to (3) and (23).
"""

import math
from dataclasses import dataclass

from phasefleet.arrays import Numbers
from phasefleet.errors import InputError

INCOHERENT_COST = 0.25
LEAST_NOISE = 1e-6


class UnsolvedError(InputError):
    """Theory cannot give an answer that it can vouch for."""


@dataclass(frozen=True)
class Game:
    noise: float  # σ
    spread: float  # γ
    penalty: float  # R

    def __post_init__(self) -> None:
        if not LEAST_NOISE <= self.noise < math.inf:
            raise InputError(f"the game needs a finite noise of {LEAST_NOISE:g} or more, not {self.noise:g}")
        if not 0 < self.penalty < math.inf:
            raise InputError(f"the game needs a finite penalty above 0, not {self.penalty:g}")
        if not 0 <= self.spread < math.inf:
            raise InputError(f"the game needs a finite spread of 0 or more, not {self.spread:g}")

    @property
    def diffusion(self) -> float:
        """D = σ²/2."""
        return self.noise**2 / 2

    @property
    def critical_penalty(self) -> float:
        """R_c = atan(γ/D) / (8Dγ). With a dearer penalty an incoherent fleet stays incoherent."""
        return mean_lorentzian(self.diffusion, self.spread) / (8 * self.diffusion)


def mean_lorentzian(width: float, spread: float) -> float:
    """The mean of 1 / (width + iδ) over δ uniform on ±spread."""
    return math.atan2(spread, width) / spread if spread else 1 / width


def cost_rate(alignment: Numbers, control_squared: Numbers, penalty: Numbers) -> Numbers:
    """The running cost, where the alignment is r cos θ."""
    return INCOHERENT_COST * (1 - alignment) + penalty / 2 * control_squared
