"""The faults that no single sample shows: a flat battery, and a wheel that disobeys."""

import math

from phasefleet_hardware.codec import Limits, Pair, Sample
from phasefleet_hardware.odometry import Step

SAG_TIME = 1.0  # s; starting motors pull the voltage down for less
REVERSAL_TIME = 0.6  # s in which a wheel must have changed direction
CREEP = 0.02  # m/s the wrong way that is put down to noise
OVERSHOOT = 0.3  # of a recent command, by which a braking wheel may swing backwards
STALL_DISTANCE = 0.05  # m commanded without a count
STALL_COUNTS = 60  # the same, for a coarse encoder
STALL_TIME = 0.3  # s


class WheelWatch:
    def __init__(self, side: str, limits: Limits, count_length: float) -> None:
        self._side = side
        self._creep = CREEP / count_length + limits.deadband
        self._stall_counts = max(STALL_DISTANCE / count_length, STALL_COUNTS)
        self._since = {1: math.inf, -1: math.inf}  # s since it was last sent each way
        self._peak = 0.0
        self._unanswered_counts = 0.0
        self._unanswered_time = 0.0

    def forgive(self) -> None:
        self._since = dict.fromkeys(self._since, 0.0)

    def check(self, wanted: float, moved: int, rate: float, duration: float) -> str | None:
        for direction in self._since:
            self._since[direction] = 0.0 if wanted * direction > 0 else self._since[direction] + duration
        self._peak = max(abs(wanted), self._peak * math.exp(-duration / REVERSAL_TIME))
        if moved or not wanted:
            self._unanswered_counts = self._unanswered_time = 0.0
        else:
            self._unanswered_counts += wanted * duration
            self._unanswered_time += duration

        uncalled_for = self._since[1 if rate > 0 else -1] > REVERSAL_TIME
        if uncalled_for and abs(rate) > self._creep + OVERSHOOT * self._peak:
            return f"reversed wheel: the {self._side} wheel runs against its command; check its wiring"
        if abs(self._unanswered_counts) > self._stall_counts and self._unanswered_time > STALL_TIME:
            return (
                f"stalled wheel: the {self._side} wheel does not count; it is blocked or its encoder is loose"
            )
        return None


class Lookout:
    """Names the hazard that holds now. Latching it is the link's job."""

    def __init__(self, limits: Limits, count_length: float) -> None:
        self._wheels = [WheelWatch(side, limits, count_length) for side in ("left", "right")]
        self._flat_for = 0.0

    def forgive(self) -> None:
        """Allow for commands that have only just reached the robot."""
        for watch in self._wheels:
            watch.forgive()

    def check(self, sample: Sample, step: Step, wanted: Pair) -> str | None:
        self._flat_for = self._flat_for + step.duration if sample.flat else 0.0
        faults = [
            watch.check(wanted[wheel], step.counts[wheel], step.rates[wheel], step.duration)
            for wheel, watch in enumerate(self._wheels)
        ]
        if sample.hazard:
            return sample.hazard
        if self._flat_for > SAG_TIME:
            return "flat battery" + (f": {sample.battery:.1f} V" if sample.battery is not None else "")
        return faults[0] or faults[1] if any(wanted) else None  # a robot at rest may be pushed by hand
