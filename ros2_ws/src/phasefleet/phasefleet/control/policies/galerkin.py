"""Galerkin control: the first harmonic of the mean-field game's optimal control.

    u = −Im(e^{iθ} · conj(αψ)) / R,    α = A·e^{iφ} = 1 / (4(D + iδ))

ψ is the neighbours' mean phasor, D = σ²/2 and δ = ω − ω0. P1 takes δ = 0.
`damped` replaces D by √max(D², |ψ|²/(4R) − δ²), which keeps the gain finite as the noise vanishes.

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", (18), (19) and (29).
"""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from phasefleet.arrays import Floats, Numbers
from phasefleet.control.elementary import dot
from phasefleet.control.policy import Channels, Memory, Policy, Robots, Tick, mean_heard
from phasefleet.errors import SettingError
from phasefleet.settings import Positive

ALPHA_REAL, ALPHA_IMAG, PENALTY, DIFFUSION, DETUNING, DAMPED = range(6)

LEAST_NOISE = 1e-6


class Settings(Policy):
    kind: Literal["galerkin"] = "galerkin"
    penalty: Positive = Field(9.0, description="R, the price of turning.")
    parametrization: Literal["p2", "p1"] = Field(
        "p2", description="P2 uses the robot's own omega; P1 does not."
    )
    learn: Literal["none"] = Field("none", description="α is computed from omega and the noise.")
    damped: bool = Field(False, description="Bound the gain, for robots with little noise.")

    stiffness_key: ClassVar[str] = "penalty"
    stiffness_mend: ClassVar[str] = "raise the penalty, set damped: true"

    @property
    def control_penalty(self) -> float:
        return self.penalty

    def detuning(self, robots: Robots) -> Floats:
        return (robots.omega - robots.omega0) * (self.parametrization == "p2")

    def coupling(self, robots: Robots) -> Numbers:
        diffusion, detuning = robots.noise**2 / 2, self.detuning(robots)
        if self.damped:
            diffusion = np.sqrt(damped_square(diffusion, detuning, 1.0, self.penalty))
        return alpha(diffusion, detuning)[0] / self.penalty / np.where(robots.degree > 0, robots.degree, 1)

    def check(self, robots: Robots) -> None:
        if robots.noise < LEAST_NOISE:
            raise SettingError(
                ("kind",),
                f"galerkin needs noise, since its gain is 1/(2·noise²), and `noise` is {robots.noise:g}; set "
                "`noise` above 0 (for real robots try noise: 0.05 with damped: true)",
            )

    def describe(self, first: Floats, second: Floats) -> dict[str, Floats]:
        return {"A": np.hypot(first, second), "phi": np.arctan2(second, first)}


def alpha(diffusion: Numbers, detuning: Numbers) -> tuple[Numbers, Numbers]:
    """The real and imaginary parts of 1 / (4(D + iδ))."""
    scale = 0.25 / (diffusion * diffusion + detuning * detuning)
    return diffusion * scale, -detuning * scale


def damped_square(diffusion: Numbers, detuning: Numbers, order_squared: float, penalty: float) -> Numbers:
    return np.maximum(diffusion * diffusion, order_squared / (4 * penalty) - detuning * detuning)


def prepare(settings: Settings, robots: Robots) -> list[Numbers]:
    diffusion, detuning = robots.noise**2 / 2, settings.detuning(robots)
    return [*alpha(diffusion, detuning), settings.penalty, diffusion, detuning, settings.damped]


def speak(tick: Tick, memory: Memory, say: Channels) -> None:
    say[0] = tick.phasor


def steer(tick: Tick, memory: Memory, heard: Channels) -> float:
    psi = mean_heard(tick, heard[0])
    if memory[DAMPED]:
        square = damped_square(memory[DIFFUSION], memory[DETUNING], dot(psi, psi), memory[PENALTY])
        memory[ALPHA_REAL], memory[ALPHA_IMAG] = alpha(math.sqrt(square), memory[DETUNING])
    pull = complex(memory[ALPHA_REAL], memory[ALPHA_IMAG]) * psi
    return -(tick.phasor * pull.conjugate()).imag / memory[PENALTY]
