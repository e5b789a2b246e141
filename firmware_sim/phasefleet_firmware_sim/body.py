"""Two motors and the body that they move: the truth that a firmware only partly sees."""

import math
from dataclasses import dataclass

from phasefleet.errors import InputError
from phasefleet.plant.body import arc, follow, lag_factors
from phasefleet.plant.makes import Make
from phasefleet_firmware_sim.faults import Fault


@dataclass
class Wheel:
    count_length: float  # m
    target: float = 0.0  # counts/s that the firmware drives it towards
    rate: float = 0.0  # counts/s
    count: float = 0.0  # the firmware's counter, before rounding and wrapping


class Body:
    def __init__(
        self, geometry: Make, position: complex = 0j, heading: float = 0.0, wheel_mismatch: float = 0.0
    ) -> None:
        """The right wheel is larger than the left by `wheel_mismatch` times their mean diameter."""
        for setting in ("track", "wheel_diameter", "counts_per_turn"):
            if not 0 < (value := getattr(geometry, setting)) < math.inf:
                raise InputError(f"an emulated robot needs a positive {setting}, not {value}")
        if not abs(wheel_mismatch) < 1:
            raise InputError(f"wheel_mismatch must lie between -1 and 1, not {wheel_mismatch}")
        self.geometry = geometry
        self.position = complex(position)
        self.heading = heading
        self.left = Wheel(geometry.count_length * (1 - wheel_mismatch / 2))
        self.right = Wheel(geometry.count_length * (1 + wheel_mismatch / 2))
        self.wheels = self.left, self.right
        self.faults: set[Fault] = set()

    def twist(self, left: float, right: float) -> tuple[float, float]:
        """Distance and angle from counts, or their rates from counts per second."""
        left, right = left * self.left.count_length, right * self.right.count_length
        return (left + right) / 2, (right - left) / self.geometry.track

    def advance(self, duration: float, lag: float) -> tuple[float, float]:
        """Move on, with motors of this time constant. Returns the counts that each wheel truly rolled."""
        error_left, mean_error_left = map(float, lag_factors(lag, duration))
        left_target = -self.left.target if Fault.REVERSED_WHEEL in self.faults else self.left.target
        if Fault.BLOCKED_WHEEL in self.faults:
            left_target = self.left.rate = 0.0
        self.left.rate, left = follow(self.left.rate, left_target, error_left, mean_error_left)
        self.right.rate, right = follow(self.right.rate, self.right.target, error_left, mean_error_left)
        distance, angle = self.twist(left * duration, right * duration)
        self.position += arc(self.heading, distance, angle)
        self.heading += angle
        return left * duration, right * duration
