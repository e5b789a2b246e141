"""The steady state of a noisy robot under a sinusoidal law.

    dθ = (δ − a·sin θ) dt + σ dW

The moments zₖ = E[e^{−ikθ}] of its FPK equation obey (a/2)(zₖ₋₁ − zₖ₊₁) = (kD + iδ)·zₖ. Their ratios form a
continued fraction, which is stable when summed from the far end.
"""

import math

import numpy as np

from phasefleet.arrays import Complexes, Floats, Numbers
from phasefleet.theory.game import mean_lorentzian
from phasefleet.theory.population import settled_order

# The fraction starts from its asymptotic value, whose error is negligible wherever this depth is too few.
DEEPEST = 300


def moments(diffusion: float, detuning: Floats, amplitude: Numbers, count: int) -> Complexes:
    """z₁ to z_count, as [k − 1, robot]."""
    depth = min(12 + 6 * math.sqrt(np.max(amplitude) / diffusion), DEEPEST) if diffusion else 0
    last = count + int(depth)
    far = (last + 0.5) * diffusion + 1j * detuning
    ratio = amplitude / (far + np.sqrt(far - 1j * amplitude) * np.sqrt(far + 1j * amplitude))
    ratios = np.empty((count, len(detuning)), complex)
    for k in range(last, 0, -1):
        ratio = amplitude / (2 * k * diffusion + 2j * detuning + amplitude * ratio)
        if k <= count:
            ratios[k - 1] = ratio
    return np.asarray(np.cumprod(ratios, axis=0), complex)


def critical_gain(noise: float, spread: float) -> float:
    """The least gain at which the Laplacian law draws an infinite, well-connected fleet together."""
    return 2 / mean_lorentzian(noise**2 / 2, spread) if noise**2 or spread else 0.0


def order(noise: float, spread: float, gain: float) -> float:
    """The order at which that fleet settles."""
    diffusion = noise**2 / 2
    if not diffusion and not spread:
        return 1.0

    def alignment(order: float, detuning: Floats) -> Floats:
        return np.asarray(moments(diffusion, detuning, gain * order, 1)[0].real)

    return settled_order(alignment, spread, 1 - critical_gain(noise, spread) / gain)
