"""The regret of the Nash law against a finite fleet's recorded mean phasor ψ(t).

A robot that knew the whole record in advance would steer by ũ = 2D·v′/v, where

    −∂v/∂t = D·v″ + δ·v′ − v·¼(1 − Re(e^{iθ}·conj ψ(t))) / (2DR)

and any other law u costs E[R(u − ũ)²/2] more. No deviation can beat hindsight, so this bounds what a robot
could gain alone, while the others ignore it as they do in the paper's Theorem 2.1.
"""

import numpy as np

from phasefleet.arrays import Complexes, Floats, Numbers
from phasefleet.errors import InputError
from phasefleet.theory.game import Game, UnsolvedError, cost_rate
from phasefleet.theory.nash import feedback_table

POINTS = 64
ANGLES = 2 * np.pi * np.arange(POINTS) / POINTS
WAVES = 1j * np.arange(POINTS // 2 + 1)
FAINTEST = 1e-9  # of v's peak; below it a Fourier series is rounding error
MARGIN = 8  # this part of the record at each end only starts the two equations


def hindsight_regret(game: Game, field: Complexes, interval: float, detuning: Floats) -> Floats:
    """For each detuning. `field` holds ψ every `interval` seconds, in the frame that turns at omega0."""
    from scipy.linalg import expm

    if len(field) < MARGIN:
        raise InputError(f"regret needs a record of at least {MARGIN} samples, not {len(field)}")
    control = feedback_table(game, detuning, POINTS)
    # Seen from arg ψ the Nash law never changes, so one matrix advances its density.
    slope = _filtered(np.eye(POINTS), WAVES).T
    advance = expm(
        interval * (game.diffusion * slope @ slope - slope * (detuning[:, None] + control)[:, None])
    )
    turns = np.diff(np.angle(field), append=np.angle(field[-1]))
    density, excess = np.full(control.shape, 1 / POINTS), []
    for foreseen, turn in zip(_foreseen_controls(game, field, interval, detuning), turns, strict=True):
        excess.append((density * (control - foreseen) ** 2).sum(axis=1) * game.penalty / 2)
        density = _filtered((advance @ density[..., None])[..., 0], np.exp(WAVES * turn))
    margin = len(field) // MARGIN
    return np.asarray(np.mean(excess[margin:-margin], axis=0))


def _filtered(values: Floats, factors: Numbers) -> Floats:
    return np.fft.irfft(np.fft.rfft(values) * factors)


def _foreseen_controls(game: Game, field: Complexes, interval: float, detuning: Floats) -> list[Floats]:
    """ũ at each sample as [detuning, angle from arg ψ], by Strang splitting backwards in time."""
    drift = np.exp(interval * (game.diffusion * WAVES**2 + detuning[:, None] * WAVES))
    turns = np.diff(np.angle(field), prepend=np.angle(field[0]))
    v, controls = np.ones((len(detuning), POINTS)), []
    for order, turn in zip(np.abs(field)[::-1], turns[::-1], strict=True):
        paid = interval * cost_rate(order * np.cos(ANGLES), 0.0, game.penalty)
        half_step = np.exp(-paid / (4 * game.diffusion * game.penalty))
        v = v * half_step / v.max(axis=1, keepdims=True)
        if not v.min() > FAINTEST:
            raise UnsolvedError(
                f"noise {game.noise:g} is too small to measure regret at penalty {game.penalty:g}"
            )
        controls.append(2 * game.diffusion * _filtered(v, WAVES) / v)
        v = _filtered(v * half_step, drift * np.exp(-WAVES * turn))
    return controls[::-1]
