"""The Galerkin law: its gain, its Bellman error, and a fleet that all use it.

    h = −A·r·cos(θ − φ),        u = −(A·r/R)·sin(θ − φ),        α = A·e^{iφ} = 1 / (4(D + iδ))

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", (18) to (21).
"""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from phasefleet.arrays import Complexes, Floats, Numbers
from phasefleet.theory.best_response import MOST_POINTS, Response
from phasefleet.theory.game import Game, UnsolvedError, cost_rate
from phasefleet.theory.kuramoto import moments
from phasefleet.theory.population import Steady, mean_over_spread, settled_order


def alpha(diffusion: Numbers, detuning: Numbers) -> tuple[Numbers, Numbers]:
    """The real and imaginary parts of 1 / (4(D + iδ))."""
    scale = 0.25 / (diffusion * diffusion + detuning * detuning)
    return diffusion * scale, -detuning * scale


def raised(diffusion: Numbers, detuning: Numbers, least_square: Numbers) -> Numbers:
    """D, raised where needed so that D² + δ² is at least `least_square`."""
    return np.sqrt(np.maximum(diffusion * diffusion, least_square - detuning * detuning))


def damped(diffusion: Numbers, detuning: Numbers, order_squared: float, penalty: float) -> Numbers:
    """The D that keeps the control's amplitude within 1/(2√R), the optimal stiffness without noise."""
    return raised(diffusion, detuning, order_squared / (4 * penalty))


def bellman_residual(game: Game, order: float, detuning: float, gain: complex, angles: Floats) -> Floats:
    """How far the HJB equation is from constant at each angle, for α = `gain`."""
    first, second = _residual_harmonics(game, order, detuning, gain)
    return np.asarray((first * np.exp(-1j * angles) + second * np.exp(-2j * angles)).real)


def bellman_error(game: Game, order: float, detuning: float, gain: complex) -> float:
    """Half the integral of that residual's square over a turn."""
    return math.pi / 2 * sum(abs(part) ** 2 for part in _residual_harmonics(game, order, detuning, gain))


def _residual_harmonics(game: Game, order: float, detuning: float, gain: complex) -> tuple[complex, complex]:
    return order * (gain * complex(game.diffusion, detuning) - 0.25), (order * gain) ** 2 / (4 * game.penalty)


@dataclass(frozen=True)
class ClosedLoop:
    """An infinite fleet in which every robot uses the Galerkin law."""

    game: Game
    knows_detuning: bool = True  # P2; P1 takes δ = 0
    damped: bool = False

    def gain(self, order: float, detuning: Floats) -> Complexes:
        """α for each detuning."""
        diffusion, believed = self.game.diffusion, detuning * self.knows_detuning
        if self.damped:
            diffusion = damped(diffusion, believed, order**2, self.game.penalty)
        real, imaginary = alpha(diffusion, believed)
        return np.asarray(real + 1j * imaginary)

    def _state(self, order: float, detuning: Floats, count: int) -> tuple[Floats, Complexes, Complexes]:
        """The control's amplitude, e^{iφ}, and the moments of θ − φ."""
        gain = self.gain(order, detuning)
        amplitude = np.abs(gain) * order / self.game.penalty
        return amplitude, gain / np.abs(gain), moments(self.game.diffusion, detuning, amplitude, count)

    def alignment(self, order: float, detuning: Floats) -> Floats:
        """E[cos θ] for each detuning."""
        _, lead, (first,) = self._state(order, detuning, 1)
        return np.asarray((first / lead).real)

    def cost(self, order: float, detuning: Floats) -> Floats:
        """η for each detuning."""
        amplitude, lead, (first,) = self._state(order, detuning, 1)
        # E[u²] = a²(1 − Re z₂)/2, with z₂ taken from the recurrence so that nothing cancels.
        effort = amplitude * ((self.game.diffusion + 1j * detuning) * first).real
        return np.asarray(cost_rate(order * (first / lead).real, effort, self.game.penalty))

    def response(self, order: float, detuning: Numbers) -> Response:
        """The control, density and cost for each detuning."""
        detuning = np.atleast_1d(np.asarray(detuning, float))
        sharpness = np.abs(self.gain(order, detuning)).max() * order / self.game.penalty / self.game.diffusion
        count = max(128, math.ceil(8 * math.sqrt(sharpness)))
        if 2 * count > MOST_POINTS:
            raise UnsolvedError(f"at noise {self.game.noise:g} the density is too narrow to resolve")
        amplitude, lead, series = self._state(order, detuning, count)
        series = series / lead ** np.arange(1, count + 1)[:, None]
        density = np.fft.irfft(np.vstack([np.ones(len(detuning)), series]).T) * count / np.pi
        angles = np.pi * np.arange(2 * count) / count
        control = -amplitude[:, None] * np.sin(angles - np.angle(lead)[:, None])
        return Response(angles, self.cost(order, detuning), control, np.maximum(density, 0))


@lru_cache(maxsize=256)
def steady(loop: ClosedLoop) -> Steady:
    """Where the fleet settles when it starts incoherent."""
    game = loop.game
    order = settled_order(loop.alignment, game.spread, 1 - game.penalty / game.critical_penalty)
    return Steady(order, mean_over_spread(partial(loop.cost, order), game.spread))
