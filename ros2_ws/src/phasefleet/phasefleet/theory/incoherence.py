"""The spectrum of the incoherent state under the Galerkin law, in the frame that turns at omega0.

A small first harmonic of the density grows as e^{λt} where

    1 = (1/2R) · E[conj(α) / (λ + D + iδ)]

For a uniform spread that λ is real, and zero exactly at the critical penalty. Seen from the floor it is the
pair λ ± i·omega0, which crosses the axis as a Hopf bifurcation.

Source: Yin, Mehta, Meyn and Shanbhag, "Learning in Mean-Field Oscillator Games", Theorem 5.2.
"""

import numpy as np

from phasefleet.arrays import Complexes
from phasefleet.theory.game import Game, mean_lorentzian
from phasefleet.theory.roots import find_root


def growth_rate(game: Game, knows_detuning: bool = True) -> float | None:
    """The discrete eigenvalue, or None once it has merged into the continuous spectrum at −D."""
    diffusion, spread, pull = game.diffusion, game.spread, 1 / (8 * game.penalty)
    if spread == 0:
        return pull / diffusion - diffusion

    def shortfall(width: float) -> float:  # width = λ + D
        response = mean_lorentzian(width, spread)
        if knows_detuning:
            return (width + diffusion) / (pull * (response + mean_lorentzian(diffusion, spread))) - 1
        return diffusion / (pull * response) - 1

    if shortfall(0.0) >= 0:
        return None
    widest = 2 * pull / diffusion
    return find_root(shortfall, (0.0, shortfall(0.0)), (widest, shortfall(widest)), 1e-13) - diffusion


def continuous_spectrum(game: Game, harmonics: int) -> Complexes:
    """The two ends of the segment −Dk² − ikδ, for each harmonic k from 1. All of it decays."""
    k = np.arange(1, harmonics + 1)[:, None]
    return np.asarray(-game.diffusion * k**2 + 1j * k * game.spread * np.array([-1, 1]))
