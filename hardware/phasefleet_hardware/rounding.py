"""Fine speeds from coarse wheels: what one command fails to deliver is asked of the next."""

from phasefleet_hardware.codec import Limits, clamp
from phasefleet_hardware.odometry import Step

REPAY_TIME = 0.03  # s, about the life of one write
MEMORY = 0.2  # s of the largest correction that may be owed
TRIM_TIME = 0.2  # s


class Carry:
    """One wheel's account, in counts.

    `owed` is rounding error, known as soon as a command is sent. `behind` is measured, and pushes the request
    through a firmware's deadband. Both are bounded, so a blocked wheel stores up no lunge.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._wanted = 0.0
        self._aim = 0.0
        self._owed = 0.0
        self._behind = 0.0
        self.delivered = 0.0  # counts/s that the last request really gives

    def request(self, wanted: float, held: float) -> float:
        """The rate to ask for now, the last request having been in force for `held` seconds."""
        limits = self._limits
        self._owed = clamp(self._owed + (self._aim - self.delivered) * held, limits.dither * MEMORY)
        self._wanted, self._aim = wanted, wanted + self._behind / TRIM_TIME
        return clamp(self._aim + clamp(self._owed / REPAY_TIME, limits.dither), limits.top_rate)

    def measure(self, step: Step, wheel: int) -> None:
        shortfall = self._wanted * step.duration - step.counts[wheel]
        self._behind = clamp(self._behind + shortfall, self._limits.deadband * TRIM_TIME)
